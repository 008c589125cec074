use super::cuboid::{Cuboid, HOLLOW_RADII, MIRRORED};
use crate::models::prelude::*;

model! {
    /// A closed rectangular box with walls too thin to resolve.
    ///
    /// `F = 2Δρ (C_a S_b S_c + S_a C_b S_c + S_a S_b C_c)`, with `C_a = cos(q_a A/2)` and
    /// `S_a = A sinc(q_a A/2)`. The walls count as 1 Å thick, so `scale` is their volume fraction
    /// times their thickness in Å.
    ///
    /// Nayuk and Huber, *Z. Phys. Chem.* 226 (2012) 837.
    ThinWalls("hollow_rectangular_prism_thin_walls", radii = HOLLOW_RADII) {
        /// Of the walls
        sld: Real = sld(6.3),
        /// Of the solvent, inside and outside
        sld_solvent: Real = sld(1.0),
        /// The edge along a
        length_a: Real = size(35.0),
        /// The edge along b, over that along a
        b2a_ratio: Real = positive(1.0).dispersed(),
        /// The edge along c, over that along a
        c2a_ratio: Real = positive(1.0).dispersed(),
    }
}

impl ThinWalls {
    fn cuboid(&self) -> Cuboid {
        Cuboid::from_ratios(self.length_a, self.b2a_ratio, self.c2a_ratio)
    }
}

impl Physics for ThinWalls {
    fn symmetry(&self) -> Symmetry {
        MIRRORED
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        let cuboid = self.cuboid();
        let [a, b, c] = cuboid.slabs(q);
        let faces = |q: Real, distance: Real| 2.0 * (q * (0.5 * distance)).cos();
        let sides = faces(q.a, cuboid.a) * b + a * faces(q.b, cuboid.b);
        Some((self.sld - self.sld_solvent) * (sides * c + a * b * faces(q.c, cuboid.c)))
    }

    fn volume(&self) -> Real {
        self.cuboid().volume()
    }

    fn shell_volume(&self) -> Real {
        let Cuboid { a, b, c } = self.cuboid();
        2.0 * (a * b + b * c + c * a)
    }

    fn extent(&self) -> Extent {
        self.cuboid().extent()
    }

    fn radii(&self) -> Vec<Real> {
        self.cuboid().radii()
    }
}
