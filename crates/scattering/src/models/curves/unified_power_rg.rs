use super::terms::{guinier, power_law};
use crate::models::prelude::*;

model! {
    /// A hierarchy of structures, each with a Guinier region and a power law.
    ///
    /// `I = Σ Gᵢ exp(−q²Rᵢ²/3) + Bᵢ exp(−q²Rᵢ₊₁²/3) (erf³(qRᵢ/√6) / q)^Pᵢ`, from the largest
    /// structure to the smallest. Nothing cuts off the last power law.
    ///
    /// Beaucage, *J. Appl. Cryst.* 28, 717 (1995).
    UnifiedPowerRg("unified_power_Rg") {
        /// The number of levels
        level: Real = whole(1.0, 1.0, 6.0),
        /// R, the level's radius of gyration
        rg: Vec<Real> = length(15.8).row(6, Some("level")),
        /// P, its power law's exponent
        power: Vec<Real> = number(4.0).row(6, Some("level")),
        /// Its power law's coefficient
        B: Vec<Real> = number(4.5e-6).unit("1/cm").row(6, Some("level")),
        /// Its intensity at q = 0
        G: Vec<Real> = positive(400.0).unit("1/cm").row(6, Some("level")),
    }
}

impl Physics for UnifiedPowerRg {
    fn intensity(&self, q: Q) -> Real {
        let (q, levels) = (q.norm, self.level.number().expect("a count is a constant") as usize);
        let level = |i: usize| {
            let onset = erf(q * (self.rg[i] / 6f64.sqrt())).powi(3);
            let saturated = onset.equals(0.0).select(0.0, onset / q);
            let cutoff = self.rg.get(i + 1).map_or(1.0.into(), |&next| guinier(q, next));
            self.G[i] * guinier(q, self.rg[i])
                + cutoff * power_law(saturated, self.B[i], -self.power[i])
        };
        (0..levels).map(level).sum()
    }
}
