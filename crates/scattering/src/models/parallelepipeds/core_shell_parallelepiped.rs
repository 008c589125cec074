use super::cuboid::{Cuboid, MIRRORED};
use crate::models::prelude::*;

model! {
    /// A rectangular box with a slab on each face. The slabs leave its edges and corners bare.
    ///
    /// `F = Δρ S_a S_b S_c + Δρ_a R_a S_b S_c + Δρ_b S_a R_b S_c + Δρ_c S_a S_b R_c`, where
    /// `S_a = A sinc(q_a A/2)` and `R_a` is what `S_a` gains when `A` grows by both of its slabs.
    ///
    /// Mittelbach and Porod, *Acta Phys. Austriaca* 14 (1961) 185.
    CoreShellBox(
        "core_shell_parallelepiped",
        angles = [0.0, 0.0, 0.0],
        radii = [
            "equivalent cylinder excluded volume",
            "equivalent volume sphere",
            "half outer length_a",
            "half outer length_b",
            "half outer length_c",
            "equivalent circular cross-section",
            "half outer ab diagonal",
            "half outer diagonal",
        ],
    ) {
        /// Of the core
        sld_core: Real = sld(1.0),
        /// Of the two slabs across a
        sld_a: Real = sld(2.0),
        /// Of the two slabs across b
        sld_b: Real = sld(4.0),
        /// Of the two slabs across c
        sld_c: Real = sld(2.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.0),
        /// The core's edge along a
        length_a: Real = size(35.0),
        /// The core's edge along b
        length_b: Real = size(75.0),
        /// The core's edge along c
        length_c: Real = size(400.0),
        /// The thickness of each slab across a
        thick_rim_a: Real = size(10.0),
        /// The thickness of each slab across b
        thick_rim_b: Real = size(10.0),
        /// The thickness of each slab across c
        thick_rim_c: Real = size(10.0),
    }
}

impl CoreShellBox {
    fn core(&self) -> Cuboid {
        Cuboid { a: self.length_a, b: self.length_b, c: self.length_c }
    }

    fn outer(&self) -> Cuboid {
        self.core().padded([self.thick_rim_a, self.thick_rim_b, self.thick_rim_c])
    }

    /// The area of the cut through the centre, across c.
    fn section(&self) -> Real {
        self.outer().a * self.length_b + 2.0 * self.length_a * self.thick_rim_b
    }
}

impl Physics for CoreShellBox {
    fn symmetry(&self) -> Symmetry {
        MIRRORED
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        let ([a, b, c], outer) = (self.core().slabs(q), self.outer().slabs(q));
        let rim_a = (self.sld_a - self.sld_solvent) * (outer[0] - a);
        let rim_b = (self.sld_b - self.sld_solvent) * (outer[1] - b);
        let rim_c = (self.sld_c - self.sld_solvent) * (outer[2] - c);
        let core = (self.sld_core - self.sld_solvent) * c;
        Some(a * b * (core + rim_c) + (rim_a * b + a * rim_b) * c)
    }

    fn volume(&self) -> Real {
        self.section() * self.length_c + 2.0 * self.length_a * self.length_b * self.thick_rim_c
    }

    fn extent(&self) -> Extent {
        self.outer().extent()
    }

    fn radii(&self) -> Vec<Real> {
        self.outer().radii_with(self.volume(), self.section())
    }
}
