use super::terms::lorentzian;
use crate::models::prelude::*;

model! {
    /// Fluctuations with one correlation length.
    ///
    /// `I = 1 / (1 + q²ξ²)`.
    ///
    /// Ornstein and Zernike, *Proc. Acad. Sci. Amsterdam* 17, 793 (1914).
    Lorentz("lorentz") {
        /// ξ, the correlation length
        cor_length: Real = length(50.0),
    }
}

impl Physics for Lorentz {
    fn intensity(&self, q: Q) -> Real {
        lorentzian(q.norm * self.cor_length, 2.0)
    }
}
