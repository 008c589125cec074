use super::terms::{lorentzian, power_law};
use crate::models::prelude::*;

model! {
    /// Polymer chains in solution, with a power law from their clusters.
    ///
    /// `I = A/qⁿ + C / (1 + (qξ)ᵐ)`.
    ///
    /// Hammouda, Ho and Kline, *Macromolecules* 37, 6932 (2004).
    CorrelationLength("correlation_length") {
        /// C, the chains' intensity at q = 0
        lorentz_scale: Real = positive(10.0),
        /// A, the power law's coefficient
        porod_scale: Real = positive(1e-6),
        /// ξ, the chains' correlation length
        cor_length: Real = length(50.0),
        /// n, the power law's exponent
        porod_exp: Real = positive(3.0),
        /// m, the chains' exponent
        lorentz_exp: Real = positive(2.0),
    }
}

impl Physics for CorrelationLength {
    fn intensity(&self, q: Q) -> Real {
        let chains = self.lorentz_scale * lorentzian(q.norm * self.cor_length, self.lorentz_exp);
        power_law(q.norm, self.porod_scale, self.porod_exp) + chains
    }
}
