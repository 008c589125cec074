use super::terms::lorentzian;
use crate::models::prelude::*;

model! {
    /// The sum of two Lorentzians with free exponents.
    ///
    /// `I = A₁ / (1 + (qξ₁)^m₁) + A₂ / (1 + (qξ₂)^m₂)`.
    TwoLorentzian("two_lorentzian") {
        /// A₁, the first term at q = 0
        lorentz_scale_1: Real = number(10.0),
        /// ξ₁, its correlation length
        lorentz_length_1: Real = number(100.0).unit("Å"),
        /// m₁, its exponent
        lorentz_exp_1: Real = number(3.0),
        /// A₂, the second term at q = 0
        lorentz_scale_2: Real = number(1.0),
        /// ξ₂, its correlation length
        lorentz_length_2: Real = number(10.0).unit("Å"),
        /// m₂, its exponent
        lorentz_exp_2: Real = number(2.0),
    }
}

impl Physics for TwoLorentzian {
    fn intensity(&self, q: Q) -> Real {
        self.lorentz_scale_1 * lorentzian(q.norm * self.lorentz_length_1, self.lorentz_exp_1)
            + self.lorentz_scale_2 * lorentzian(q.norm * self.lorentz_length_2, self.lorentz_exp_2)
    }
}
