use super::baxter::{hard_spheres, liquid_extent};
use crate::models::prelude::*;

model! {
    /// Hard spheres that attract each other through a square well.
    ///
    /// `1/S = 1/S_hard − 8φε [λ³ Φ(2qRλ) − Φ(2qR)]`, where `Φ(x) = 3j₁(x)/x`, `S_hard` is
    /// `hardsphere`, `ε` is the depth and `λ` the width. The well is a perturbation, which holds
    /// for depths below 1.5 kT and volume fractions below 0.08.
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
    /// `1/S` at `x = qR`.
    fn inverse(&self, x: Real) -> Real {
        let within = |reach: Real| reach.powi(3) * spherical_j1c(2.0 * reach * x);
        let well = within(self.wellwidth) - within(1.0.into());
        hard_spheres(x, self.volfraction) - 8.0 * self.volfraction * self.welldepth * well
    }
}

impl Physics for SquareWell {
    fn intensity(&self, q: Q) -> Real {
        self.inverse(q.norm * self.radius_effective).recip()
    }

    fn extent(&self) -> Extent {
        liquid_extent(self.radius_effective * self.wellwidth)
    }

    fn conditions(&self) -> Vec<Condition> {
        let text = "S(0) > 0, which needs a smaller welldepth, wellwidth or volfraction";
        vec![Condition::above(self.inverse(0.0.into()), 0.0, text)]
    }
}
