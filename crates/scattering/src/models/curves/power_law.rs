use super::terms::power_law;
use crate::models::prelude::*;

model! {
    /// A power law.
    ///
    /// `I = q⁻ⁿ`.
    PowerLaw("power_law") {
        /// n, which is positive for a falling curve
        power: Real = number(4.0),
    }
}

impl Physics for PowerLaw {
    fn intensity(&self, q: Q) -> Real {
        power_law(q.norm, 1.0, self.power)
    }
}
