use super::sheet::{Sheet, unoriented};
use crate::models::prelude::*;

model! {
    /// Uniform sheets, dilute and randomly oriented.
    ///
    /// `I = 2π F² / (q² δ)`, with `F = Δρ δ sinc(qδ/2)`. With a distribution of thicknesses,
    /// `F²` and `δ` are averaged apart, so `scale` stays the volume fraction.
    ///
    /// Nallet, Laversanne and Roux, *J. Phys. II France* 3, 487 (1993).
    Lamellar("lamellar") {
        /// δ, the thickness of a sheet
        thickness: Real = size(50.0),
        /// Of the sheets
        sld: Real = sld(1.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.0),
    }
}

impl Lamellar {
    fn sheet(&self) -> Sheet {
        Sheet::uniform(self.thickness, self.sld, self.sld_solvent)
    }
}

impl Physics for Lamellar {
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
