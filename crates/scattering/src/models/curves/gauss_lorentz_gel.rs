use super::terms::lorentzian;
use crate::models::prelude::*;

model! {
    /// A physical gel, with frozen and fluctuating correlations.
    ///
    /// `I = G exp(−q²Ξ²/2) + L / (1 + q²ξ²)`.
    ///
    /// Evmenenko, Theunissen, Mortensen and Reynaers, *Polymer* 42, 2907 (2001).
    GaussLorentzGel("gauss_lorentz_gel") {
        /// G, the frozen part at q = 0
        gauss_scale: Real = number(100.0),
        /// Ξ, the length of the frozen correlations
        cor_length_static: Real = length(100.0),
        /// L, the fluctuating part at q = 0
        lorentz_scale: Real = number(50.0),
        /// ξ, the length of the fluctuations
        cor_length_dynamic: Real = length(20.0),
    }
}

impl Physics for GaussLorentzGel {
    fn intensity(&self, q: Q) -> Real {
        let frozen = self.gauss_scale * (-0.5 * (q.norm * self.cor_length_static).squared()).exp();
        frozen + self.lorentz_scale * lorentzian(q.norm * self.cor_length_dynamic, 2.0)
    }
}
