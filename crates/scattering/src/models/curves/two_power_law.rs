use super::terms::power_law;
use crate::models::prelude::*;

model! {
    /// Two power laws that meet at a crossover.
    ///
    /// `I = A q^(−m₁)` up to the crossover `c`, and `A c^(m₂−m₁) q^(−m₂)` beyond it.
    TwoPowerLaw("two_power_law") {
        /// A, the first law's coefficient
        coefficent_1: Real = number(1.0),
        /// c, where the laws meet
        crossover: Real = positive(0.04).unit("1/Å"),
        /// m₁, the exponent below the crossover
        power_1: Real = positive(1.0),
        /// m₂, the exponent above it
        power_2: Real = positive(4.0),
    }
}

impl Physics for TwoPowerLaw {
    fn intensity(&self, q: Q) -> Real {
        let is_below = q.norm.le(self.crossover);
        let matching = is_below.select(1.0, pow(self.crossover, self.power_2 - self.power_1));
        power_law(q.norm, self.coefficent_1 * matching, is_below.select(self.power_1, self.power_2))
    }
}
