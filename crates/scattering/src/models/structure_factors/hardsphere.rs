use super::baxter::{core_factor, liquid_extent};
use crate::models::prelude::*;

model! {
    /// Hard spheres of one size, in the Percus-Yevick closure.
    ///
    /// `1/S = |1 − 12φ ∫₀¹ Q(r) exp(2iqRr) dr|²`, where
    /// `Q(r) = [(1 + 2φ)(r² − 1) − 3φ(r − 1)] / [2(1 − φ)²]`.
    ///
    /// Percus and Yevick, *Phys. Rev.* 110, 1 (1958). Baxter, *Aust. J. Phys.* 21, 563 (1968).
    HardSphere("hardsphere") {
        /// Half the distance of closest approach
        radius_effective: Real = length(50.0),
        /// The fraction of the volume that the spheres fill
        volfraction: Real = number(0.2).within(0.0, 0.74),
    }
}

impl Physics for HardSphere {
    fn intensity(&self, q: Q) -> Real {
        let x = q.norm * self.radius_effective;
        core_factor(x, self.volfraction, 0.0.into()).norm_squared().recip()
    }

    fn extent(&self) -> Extent {
        liquid_extent(self.radius_effective)
    }

    fn conditions(&self) -> Vec<Condition> {
        vec![Condition::above(1.0, self.volfraction, "volfraction < 1")]
    }
}
