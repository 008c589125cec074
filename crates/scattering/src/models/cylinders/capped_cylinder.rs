use super::rod::{CAPPED_RADII, CappedRod, Rod};
use crate::models::prelude::*;

model! {
    /// A cylinder with a spherical cap on each end, or a convex lens if its length is zero.
    ///
    /// `F = Δρ [π r² L · Λ(q⊥ r) sinc(q∥ L/2) + 2π ∫ s² Λ(q⊥ s) cos(q∥ (L/2 + h + z)) dz]`, with
    /// `Λ(x) = 2J₁(x)/x`, `s² = R² − z²` and `z` from `−h` to `R`. The rod has radius `r`, and the
    /// spheres have radius `R` and their centres `h = −√(R² − r²)` beyond its ends.
    ///
    /// At `R = r` the derivatives of `h` are infinite, and are taken as zero.
    ///
    /// Kaya, *J. Appl. Cryst.* 37 (2004) 223; Kaya and de Souza, *J. Appl. Cryst.* 37 (2004) 508.
    CappedCylinder("capped_cylinder", angles = [60.0, 60.0], radii = CAPPED_RADII) {
        /// Of the cylinder and its caps
        sld: Real = sld(4.0),
        /// Of the solvent
        sld_solvent: Real = sld(1.0),
        /// The cylinder's radius
        radius: Real = size(20.0),
        /// The caps' radius of curvature
        radius_cap: Real = size(20.0),
        /// The cylinder's length, without the caps
        length: Real = size(400.0),
    }
}

impl CappedCylinder {
    fn shape(&self) -> CappedRod {
        CappedRod::lenses(Rod { radius: self.radius, length: self.length }, self.radius_cap)
    }
}

impl Physics for CappedCylinder {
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
        self.shape().radii(Rod { radius: self.radius, length: self.shape().length() })
    }

    fn conditions(&self) -> Vec<Condition> {
        vec![Condition::at_least(self.radius_cap, self.radius, "radius_cap >= radius")]
    }
}
