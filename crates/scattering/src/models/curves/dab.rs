use super::terms::lorentzian;
use crate::models::prelude::*;

model! {
    /// Two randomly mixed phases with sharp interfaces.
    ///
    /// `I = ξ³ / (1 + q²ξ²)²`, so `scale` stands for `8π φ(1 − φ) Δρ²`.
    ///
    /// Debye, Anderson and Brumberger, *J. Appl. Phys.* 28, 679 (1957).
    Dab("dab") {
        /// ξ, over which the correlation falls by a factor e
        cor_length: Real = length(50.0),
    }
}

impl Physics for Dab {
    fn intensity(&self, q: Q) -> Real {
        self.cor_length.powi(3) * lorentzian(q.norm * self.cor_length, 2.0).squared()
    }
}
