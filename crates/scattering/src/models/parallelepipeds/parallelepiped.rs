use super::cuboid::{Cuboid, MIRRORED, RADII};
use crate::models::prelude::*;

model! {
    /// A solid rectangular box, given by its three edges.
    ///
    /// `F = Δρ V · sinc(q_a A/2) sinc(q_b B/2) sinc(q_c C/2)`. The edges may be in any order of size.
    ///
    /// Mittelbach and Porod, *Acta Phys. Austriaca* 14 (1961) 185.
    Parallelepiped("parallelepiped", angles = [60.0, 60.0, 60.0], radii = RADII) {
        /// Of the box
        sld: Real = sld(4.0),
        /// Of the solvent
        sld_solvent: Real = sld(1.0),
        /// The edge along a
        length_a: Real = size(35.0),
        /// The edge along b
        length_b: Real = size(75.0),
        /// The edge along c
        length_c: Real = size(400.0),
    }
}

impl Parallelepiped {
    fn cuboid(&self) -> Cuboid {
        Cuboid { a: self.length_a, b: self.length_b, c: self.length_c }
    }
}

impl Physics for Parallelepiped {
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
