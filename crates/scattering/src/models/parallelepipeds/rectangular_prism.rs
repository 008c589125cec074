use super::cuboid::{Cuboid, MIRRORED, RADII};
use crate::models::prelude::*;

model! {
    /// A solid rectangular box, given by one edge and two ratios.
    ///
    /// `F = Δρ V · sinc(q_a A/2) sinc(q_b B/2) sinc(q_c C/2)`. Unlike `parallelepiped`, it keeps its
    /// shape when `length_a` is dispersed.
    ///
    /// Nayuk and Huber, *Z. Phys. Chem.* 226 (2012) 837.
    RectangularPrism("rectangular_prism", angles = [0.0, 0.0, 0.0], radii = RADII) {
        /// Of the box
        sld: Real = sld(6.3),
        /// Of the solvent
        sld_solvent: Real = sld(1.0),
        /// The edge along a
        length_a: Real = size(35.0),
        /// The edge along b, over that along a
        b2a_ratio: Real = positive(1.0).dispersed(),
        /// The edge along c, over that along a
        c2a_ratio: Real = positive(1.0).dispersed(),
    }
}

impl RectangularPrism {
    fn cuboid(&self) -> Cuboid {
        Cuboid::from_ratios(self.length_a, self.b2a_ratio, self.c2a_ratio)
    }
}

impl Physics for RectangularPrism {
    fn symmetry(&self) -> Symmetry {
        MIRRORED
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        Some((self.sld - self.sld_solvent) * self.cuboid().amplitude(q))
    }

    fn volume(&self) -> Real {
        self.cuboid().volume()
    }

    fn extent(&self) -> Extent {
        self.cuboid().extent()
    }

    fn radii(&self) -> Vec<Real> {
        self.cuboid().radii()
    }
}
