use super::sheet::{Sheet, unoriented};
use crate::models::prelude::*;

model! {
    /// Bilayers of heads and tails, dilute and randomly oriented.
    ///
    /// `I = 2π F² / (q² δ)`, with `δ = 2(T + H)` and
    /// `F = (ρ_head − ρ_solvent) δ sinc(qδ/2) + (ρ_tail − ρ_head) 2T sinc(qT)`.
    ///
    /// Nallet, Laversanne and Roux, *J. Phys. II France* 3, 487 (1993).
    LamellarHg("lamellar_hg") {
        /// T, the thickness of one layer of tails
        length_tail: Real = size(15.0),
        /// H, the thickness of one layer of heads
        length_head: Real = size(10.0),
        /// Of the tails
        sld: Real = sld(0.4),
        /// Of the heads
        sld_head: Real = sld(3.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.0),
    }
}

impl LamellarHg {
    fn sheet(&self) -> Sheet {
        Sheet::bilayer(
            (self.length_tail, self.sld),
            (self.length_head, self.sld_head),
            self.sld_solvent,
        )
    }
}

impl Physics for LamellarHg {
    fn intensity(&self, q: Q) -> Real {
        unoriented(q.norm, self.sheet().amplitude(q.norm).squared())
    }

    fn volume(&self) -> Real {
        self.sheet().thickness()
    }

    fn extent(&self) -> Extent {
        Extent::ball(self.sheet().thickness())
    }

    fn profile(&self) -> Vec<(Real, Real)> {
        self.sheet().profile()
    }
}
