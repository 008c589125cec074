//! Boxes whose edges lie along the particle's axes.

use crate::models::prelude::*;

/// A box has three mirror planes.
pub(super) const MIRRORED: Symmetry = Symmetry::Wedge(FRAC_PI_2);

/// What [`Cuboid::radii`] gives.
pub(super) const RADII: [&str; 8] = [
    "equivalent cylinder excluded volume",
    "equivalent volume sphere",
    "half length_a",
    "half length_b",
    "half length_c",
    "equivalent circular cross-section",
    "half ab diagonal",
    "half diagonal",
];

/// The same, for the outside of a hollow box.
pub(super) const HOLLOW_RADII: [&str; 8] = {
    let mut names = RADII;
    names[1] = "equivalent outer volume sphere";
    names[5] = "equivalent outer circular cross-section";
    names
};

/// A centred box, by its full edges.
#[derive(Clone, Copy)]
pub(super) struct Cuboid {
    pub(super) a: Real,
    pub(super) b: Real,
    pub(super) c: Real,
}

impl Cuboid {
    pub(super) fn from_ratios(a: Real, b_to_a: Real, c_to_a: Real) -> Self {
        Self { a, b: a * b_to_a, c: a * c_to_a }
    }

    /// With a layer of these thicknesses on each pair of faces.
    pub(super) fn padded(self, [a, b, c]: [Real; 3]) -> Self {
        Self { a: self.a + 2.0 * a, b: self.b + 2.0 * b, c: self.c + 2.0 * c }
    }

    pub(super) fn volume(self) -> Real {
        self.a * self.b * self.c
    }

    /// The amplitude of each edge.
    pub(super) fn slabs(self, q: Q) -> [Real; 3] {
        [slab(q.a, self.a), slab(q.b, self.b), slab(q.c, self.c)]
    }

    /// The amplitude at unit contrast.
    pub(super) fn amplitude(self, q: Q) -> Real {
        self.slabs(q).into_iter().product()
    }

    pub(super) fn extent(self) -> Extent {
        Extent::cylinder(hypot(self.a, self.b), self.c)
    }

    pub(super) fn radii(self) -> Vec<Real> {
        self.radii_with(self.volume(), self.a * self.b)
    }

    /// The radii of a particle that reaches the box's faces, but has its own volume and section.
    pub(super) fn radii_with(self, volume: Real, section: Real) -> Vec<Real> {
        let Self { a, b, c } = self;
        vec![
            virial_radius((a * b / PI).sqrt(), c),
            ball_radius(volume),
            0.5 * a,
            0.5 * b,
            0.5 * c,
            (section / PI).sqrt(),
            0.5 * hypot(a, b),
            0.5 * hypot(hypot(a, b), c),
        ]
    }
}
