use super::baxter::liquid_extent;
use crate::models::prelude::*;

model! {
    /// Hard spheres that attract each other through a square well.
    ///
    /// `1/S = 1 − 24φ ∫ c(r) sinc(2qRr) r² dr`, with `r` in diameters. In the well, `c(r)` is its
    /// depth. In the core it is `−(α + βr + φαr³/2)`, with `α = [(1 + 2φ)² + φ³(φ − 4)]/(1 − φ)⁴`
    /// and `β = −φ(18 + 20φ − 12φ² + φ⁴)/[3(1 − φ)⁴]`. Without a well that has the
    /// Carnahan-Starling compressibility, and differs from `hardsphere` by about `4φ³`. The well is
    /// a perturbation, which holds for depths below 1.5 kT and volume fractions below 0.08.
    ///
    /// Sharma and Sharma, *Physica A* 89, 213 (1977).
    SquareWell("squarewell") {
        /// The radius of the hard core
        radius_effective: Real = length(50.0),
        /// The fraction of the volume that the cores fill
        volfraction: Real = number(0.04).within(0.0, 0.08),
        /// The depth of the well
        welldepth: Real = number(1.5).within(0.0, 1.5).unit("kT"),
        /// The distance between centres at which the well ends
        wellwidth: Real = number(1.2).within(1.0, INF).unit("diameters"),
    }
}

impl SquareWell {
    /// `1/S` at `k = 2qR`.
    fn inverse(&self, k: Real) -> Real {
        let eta = self.volfraction;
        let alpha = eta.polynomial(&[1.0, 4.0, 4.0, -4.0, 1.0]);
        let beta = -eta / 3.0 * eta.polynomial(&[18.0, 20.0, -12.0, 0.0, 1.0]);
        let within = |reach: Real| reach.powi(3) / 3.0 * spherical_j1c(reach * k);
        let (level, [linear, cubic]) = (within(1.0.into()), odd_moments(k));
        let core = alpha * (level + 0.5 * eta * cubic) + beta * linear;
        let well = self.welldepth * (within(self.wellwidth) - level);
        1.0 + 24.0 * eta * (core * (1.0 - eta).powi(-4) - well)
    }
}

/// `∫₀¹ rⁿ sinc(kr) r² dr` for `n` = 1 and 3.
fn odd_moments(k: Real) -> [Real; 2] {
    let inverse = k.squared().recip();
    let linear = (2.0 * (k * k.sin() + k.cos() - 1.0) * inverse - k.cos()) * inverse;
    let cubic = (4.0 * sinc(k) - k.cos() - 12.0 * linear) * inverse;
    // The closed forms cancel as k⁴ and k⁶.
    [(1.0, linear), (3.0, cubic)].map(|(n, closed)| {
        let mut term = 1.0;
        let series: [f64; 11] = std::array::from_fn(|j| {
            let power = 2.0 * j as f64;
            let coefficient = term / (power + n + 3.0);
            term /= -(power + 2.0) * (power + 3.0);
            coefficient
        });
        branch(k.lt(1.5), k.squared().polynomial(&series), closed)
    })
}

impl Physics for SquareWell {
    fn intensity(&self, q: Q) -> Real {
        self.inverse(q.norm * (2.0 * self.radius_effective)).recip()
    }

    fn extent(&self) -> Extent {
        liquid_extent(self.radius_effective * self.wellwidth)
    }

    fn conditions(&self) -> Vec<Condition> {
        let text = "a smaller welldepth, wellwidth or volfraction, or S(0) is negative";
        vec![Condition::above(self.inverse(0.0.into()), 0.0, text)]
    }
}
