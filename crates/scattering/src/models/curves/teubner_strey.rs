use super::terms::lorentzian;
use crate::models::prelude::*;

model! {
    /// A microemulsion: two phases that alternate with a period, over a limited distance.
    ///
    /// `I = 8π φ(1 − φ) Δρ² ξ³ / ((1 + (q − k)²ξ²)(1 + (q + k)²ξ²))`, with `k = 2π/d`.
    ///
    /// Teubner and Strey, *J. Chem. Phys.* 87, 3195 (1987).
    TeubnerStrey("teubner_strey") {
        /// φ, the volume fraction of phase a
        volfraction_a: Real = number(0.5).within(0.0, 1.0),
        /// Of phase a
        sld_a: Real = sld(0.3),
        /// Of phase b
        sld_b: Real = sld(6.3),
        /// The period
        d: Real = length(100.0),
        /// ξ, the correlation length
        xi: Real = length(30.0),
    }
}

impl Physics for TeubnerStrey {
    fn intensity(&self, q: Q) -> Real {
        let variance =
            self.volfraction_a * (1.0 - self.volfraction_a) * (self.sld_a - self.sld_b).squared();
        let (k, peak) = (2.0 * PI / self.d, |offset: Real| lorentzian(offset * self.xi, 2.0));
        PER_CM * 8.0 * PI * variance * self.xi.powi(3) * peak(q.norm - k) * peak(q.norm + k)
    }

    fn extent(&self) -> Extent {
        Extent::ball(6.0 * self.xi)
    }

    fn conditions(&self) -> Vec<Condition> {
        vec![Condition::above(self.d, 0.0, "d > 0")]
    }
}
