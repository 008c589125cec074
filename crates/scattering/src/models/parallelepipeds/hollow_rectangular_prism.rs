use super::cuboid::{Cuboid, HOLLOW_RADII, MIRRORED};
use crate::models::prelude::*;

model! {
    /// A closed rectangular box with walls of one thickness, filled with solvent.
    ///
    /// `F = Δρ [B(A, B, C) − B(A − 2t, B − 2t, C − 2t)]`, where `B(…)` is the amplitude of a solid
    /// box. `scale` is the volume fraction of the walls.
    ///
    /// Nayuk and Huber, *Z. Phys. Chem.* 226 (2012) 837.
    HollowPrism("hollow_rectangular_prism", angles = [0.0, 0.0, 0.0], radii = HOLLOW_RADII) {
        /// Of the walls
        sld: Real = sld(6.3),
        /// Of the solvent, inside and outside
        sld_solvent: Real = sld(1.0),
        /// The outer edge along a
        length_a: Real = size(35.0),
        /// The outer edge along b, over that along a
        b2a_ratio: Real = positive(1.0).dispersed(),
        /// The outer edge along c, over that along a
        c2a_ratio: Real = positive(1.0).dispersed(),
        /// Of each wall
        thickness: Real = size(1.0),
    }
}

impl HollowPrism {
    fn outer(&self) -> Cuboid {
        Cuboid::from_ratios(self.length_a, self.b2a_ratio, self.c2a_ratio)
    }

    fn cavity(&self) -> Cuboid {
        self.outer().padded([-self.thickness; 3])
    }
}

impl Physics for HollowPrism {
    fn symmetry(&self) -> Symmetry {
        MIRRORED
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        Some(
            (self.sld - self.sld_solvent)
                * (self.outer().amplitude(q) - self.cavity().amplitude(q)),
        )
    }

    fn volume(&self) -> Real {
        self.outer().volume()
    }

    fn shell_volume(&self) -> Real {
        self.volume() - self.cavity().volume()
    }

    fn extent(&self) -> Extent {
        self.outer().extent()
    }

    fn radii(&self) -> Vec<Real> {
        self.outer().radii()
    }

    fn conditions(&self) -> Vec<Condition> {
        let (Cuboid { a, b, c }, walls) = (self.outer(), 2.0 * self.thickness);
        vec![
            Condition::at_least(a, walls, "length_a >= 2 * thickness"),
            Condition::at_least(b, walls, "length_a * b2a_ratio >= 2 * thickness"),
            Condition::at_least(c, walls, "length_a * c2a_ratio >= 2 * thickness"),
        ]
    }
}
