use super::terms::power_law;
use crate::models::prelude::*;

model! {
    /// Guinier's law for globules, rods or plates, joined smoothly to a power law.
    ///
    /// `I = q⁻ˢ exp(−q²Rg² / (3 − s))` up to `q Rg = √((m − s)(3 − s)/2)`. Beyond that it falls
    /// as `q⁻ᵐ`, with the same value and slope at the join.
    ///
    /// Hammouda, *J. Appl. Cryst.* 43, 716 (2010).
    GuinierPorod("guinier_porod") {
        /// The radius of gyration, of the cross-section for rods and plates
        rg: Real = length(60.0),
        /// 0 for globules, 1 for rods and 2 for plates
        s: Real = number(1.0).within(0.0, 3.0),
        /// m, the power law's exponent
        porod_exp: Real = positive(3.0),
    }
}

impl Physics for GuinierPorod {
    fn intensity(&self, q: Q) -> Real {
        let x = q.norm.squared() * (self.rg.squared() / (3.0 - self.s));
        let join = 0.5 * (self.porod_exp - self.s);
        let beyond = join.gt(0.0).select(join * (1.0 + x.ln() - join.ln()), 0.0);
        power_law(q.norm, (-x.le(join).select(x, beyond)).exp(), self.s)
    }

    fn conditions(&self) -> Vec<Condition> {
        vec![
            Condition::above(3.0, self.s, "s < 3"),
            Condition::at_least(self.porod_exp, self.s, "porod_exp >= s"),
        ]
    }
}
