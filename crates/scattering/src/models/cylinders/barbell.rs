use super::rod::{CAPPED_RADII, CappedRod, Rod};
use crate::models::prelude::*;

model! {
    /// A cylinder with a wider ball on each end.
    ///
    /// `F = Δρ [π r² L · Λ(q⊥ r) sinc(q∥ L/2) + 2π ∫ s² Λ(q⊥ s) cos(q∥ (L/2 + h + z)) dz]`, with
    /// `Λ(x) = 2J₁(x)/x`, `s² = R² − z²` and `z` from `−h` to `R`. The rod has radius `r`, and the
    /// spheres have radius `R` and their centres `h = √(R² − r²)` beyond its ends.
    ///
    /// At `R = r` the derivatives of `h` are infinite, and are taken as zero.
    ///
    /// Kaya, *J. Appl. Cryst.* 37 (2004) 223; Kaya and de Souza, *J. Appl. Cryst.* 37 (2004) 508.
    Barbell("barbell", angles = [60.0, 60.0], radii = CAPPED_RADII) {
        /// Of the barbell
        sld: Real = sld(4.0),
        /// Of the solvent
        sld_solvent: Real = sld(1.0),
        /// The radius of each ball
        radius_bell: Real = size(40.0),
        /// The bar's radius
        radius: Real = size(20.0),
        /// The bar's length, without the balls
        length: Real = size(400.0),
    }
}

impl Barbell {
    fn shape(&self) -> CappedRod {
        CappedRod::bells(Rod { radius: self.radius, length: self.length }, self.radius_bell)
    }
}

impl Physics for Barbell {
    fn symmetry(&self) -> Symmetry {
        Symmetry::Axial
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        Some((self.sld - self.sld_solvent) * self.shape().amplitude(q))
    }

    fn volume(&self) -> Real {
        self.shape().volume()
    }

    fn extent(&self) -> Extent {
        self.shape().extent()
    }

    fn radii(&self) -> Vec<Real> {
        // By convention the stand-in is as wide as the balls, and ends one bar radius beyond their
        // centres.
        let length = self.length + 2.0 * (self.shape().offset + self.radius);
        self.shape().radii(Rod { radius: self.radius_bell, length })
    }

    fn conditions(&self) -> Vec<Condition> {
        vec![Condition::at_least(self.radius_bell, self.radius, "radius_bell >= radius")]
    }
}
