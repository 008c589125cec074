use super::terms::{decay, guinier};
use crate::models::prelude::*;

model! {
    /// A gel of fluctuating chains and dense junctions.
    ///
    /// `I = L / (1 + (D+1) q²ξ²/3)^(D/2) + G exp(−q²Rg²/3)`.
    ///
    /// Shibayama, Tanaka and Han, *J. Chem. Phys.* 97, 6829 (1992).
    GelFit("gel_fit") {
        /// G, the junctions' intensity at q = 0
        guinier_scale: Real = number(1.7).unit("1/cm"),
        /// L, the chains' intensity at q = 0
        lorentz_scale: Real = number(3.5).unit("1/cm"),
        /// The junctions' radius of gyration
        rg: Real = length(104.0).within(2.0, INF),
        /// D, the chains' fractal dimension
        fractal_dim: Real = positive(2.0),
        /// ξ, the chains' correlation length
        cor_length: Real = length(16.0),
    }
}

impl Physics for GelFit {
    fn intensity(&self, q: Q) -> Real {
        let x = (self.fractal_dim + 1.0) / 3.0 * (q.norm * self.cor_length).squared();
        self.lorentz_scale * decay(x, 0.5 * self.fractal_dim)
            + self.guinier_scale * guinier(q.norm, self.rg)
    }
}
