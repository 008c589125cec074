//! Straight rods with a circular or elliptical section, and with flat or spherical ends.

use crate::models::prelude::*;

/// What [`Rod::radii`] gives.
pub(super) const ROD_RADII: [&str; 7] = [
    "excluded volume",
    "equivalent volume sphere",
    "outer radius",
    "half outer length",
    "half min outer dimension",
    "half max outer dimension",
    "half outer diagonal",
];

/// A circular cylinder along the c axis.
#[derive(Clone, Copy)]
pub(super) struct Rod {
    pub(super) radius: Real,
    pub(super) length: Real,
}

impl Rod {
    pub(super) fn volume(self) -> Real {
        PI * self.radius.squared() * self.length
    }

    /// The amplitude at unit contrast.
    pub(super) fn amplitude(self, q: Q) -> Real {
        disc(q.across, self.radius) * slab(q.c, self.length)
    }

    pub(super) fn extent(self) -> Extent {
        Extent::cylinder(2.0 * self.radius, self.length)
    }

    pub(super) fn virial_radius(self) -> Real {
        virial_radius(self.radius, self.length)
    }

    pub(super) fn half_diagonal(self) -> Real {
        hypot(self.radius, 0.5 * self.length)
    }

    pub(super) fn radii(self) -> Vec<Real> {
        let (radius, half) = (self.radius, 0.5 * self.length);
        vec![
            self.virial_radius(),
            ball_radius(self.volume()),
            radius,
            half,
            radius.min(half),
            radius.max(half),
            self.half_diagonal(),
        ]
    }
}

/// An ellipse, by its semi-axes along a and b.
#[derive(Clone, Copy)]
pub(super) struct Ellipse {
    pub(super) a: Real,
    pub(super) b: Real,
}

impl Ellipse {
    pub(super) fn area(self) -> Real {
        PI * self.a * self.b
    }

    /// The amplitude at unit contrast, within its own plane.
    pub(super) fn amplitude(self, qa: Real, qb: Real) -> Real {
        let squared = (qa * self.a).squared() + (qb * self.b).squared();
        // The root has no derivative at zero, though the whole has.
        let series = squared.polynomial(&[1.0, -1.0 / 8.0, 1.0 / 192.0, -1.0 / 9216.0]);
        self.area() * squared.lt(1e-3).select(series, jinc(squared.sqrt()))
    }

    /// With both semi-axes longer by `thickness`.
    pub(super) fn grown(self, thickness: Real) -> Self {
        Self { a: self.a + thickness, b: self.b + thickness }
    }

    pub(super) fn minor(self) -> Real {
        self.a.min(self.b)
    }

    pub(super) fn major(self) -> Real {
        self.a.max(self.b)
    }

    /// The distance between the foci, which bounds how fast the width changes as it turns.
    pub(super) fn focal_distance(self) -> Real {
        2.0 * (self.a.squared() - self.b.squared()).abs().sqrt()
    }

    /// The circular rod with the same area of section.
    pub(super) fn equal_rod(self, length: Real) -> Rod {
        Rod { radius: (self.a * self.b).sqrt(), length }
    }

    /// The thinnest circular rod that holds it.
    pub(super) fn outer_rod(self, length: Real) -> Rod {
        Rod { radius: self.major(), length }
    }

    /// That of a rod with this section.
    pub(super) fn extent(self, length: Real) -> Extent {
        Extent { azimuthal: self.focal_distance(), ..self.outer_rod(length).extent() }
    }

    /// The [`BICELLE_RADII`] of a particle of this outer section, length and volume.
    pub(super) fn bicelle_radii(self, length: Real, volume: Real) -> Vec<Real> {
        vec![
            self.equal_rod(length).virial_radius(),
            ball_radius(volume),
            0.5 * (self.a + self.b),
            self.minor(),
            self.major(),
            0.5 * length,
            self.outer_rod(length).half_diagonal(),
        ]
    }
}

/// The effective radii of the elliptical bicelles.
pub(super) const BICELLE_RADII: [&str; 7] = [
    "equivalent cylinder excluded volume",
    "equivalent volume sphere",
    "outer rim average radius",
    "outer rim min radius",
    "outer max radius",
    "half outer thickness",
    "half diagonal",
];

/// What [`CappedRod::radii`] gives.
pub(super) const CAPPED_RADII: [&str; 5] = [
    "equivalent cylinder excluded volume",
    "equivalent volume sphere",
    "radius",
    "half length",
    "half total length",
];

/// A rod with part of a sphere on each end.
#[derive(Clone, Copy)]
pub(super) struct CappedRod {
    rod: Rod,
    /// The spheres' radius.
    sphere: Real,
    /// How far a sphere's centre lies beyond the end of the rod.
    pub(super) offset: Real,
    /// How far a cap reaches beyond the end of the rod.
    height: Real,
}

impl CappedRod {
    /// With the greater part of each sphere.
    pub(super) fn bells(rod: Rod, sphere: Real) -> Self {
        let squared = (sphere - rod.radius) * (sphere + rod.radius);
        // The slope is infinite for hemispheres, which would stop a fit that starts there.
        let offset = squared.gt(0.0).select(squared.sqrt(), 0.0);
        Self { rod, sphere, offset, height: sphere + offset }
    }

    /// With the lesser part of each sphere.
    pub(super) fn lenses(rod: Rod, sphere: Real) -> Self {
        let bells = Self::bells(rod, sphere);
        // The difference `sphere - offset` would lose the digits of a nearly flat cap.
        let height = sphere.gt(0.0).select(rod.radius.squared() / bells.height, 0.0);
        Self { offset: -bells.offset, height, ..bells }
    }

    /// From pole to pole.
    pub(super) fn length(self) -> Real {
        self.rod.length + 2.0 * self.height
    }

    pub(super) fn volume(self) -> Real {
        self.rod.volume() + 2.0 * PI * self.height.squared() * (self.sphere - self.height / 3.0)
    }

    /// The amplitude at unit contrast. The caps are summed as discs, evenly in the angle from the
    /// pole, in which no phase changes faster than `q` times the spheres' radius.
    pub(super) fn amplitude(self, q: Q) -> Real {
        let opening = 2.0 * atan2(self.height, self.rod.radius);
        let cap = integrate(opening * (q.norm * self.sphere + 1.0), 3.0, |t| {
            let half = 0.5 * opening * t;
            let chord = 2.0 * self.sphere * half.sin();
            let (radius, depth) = (chord * half.cos(), chord * half.sin());
            radius * disc(q.across, radius) * (q.c * (0.5 * self.length() - depth)).cos()
        });
        self.rod.amplitude(q) + 2.0 * opening * cap
    }

    pub(super) fn extent(self) -> Extent {
        // The farthest points are the poles, unless the caps are flat enough for the rims to be.
        Extent::ball(self.length().max(2.0 * self.rod.half_diagonal()))
    }

    /// `stand_in` is the rod whose excluded volume is taken for its own.
    pub(super) fn radii(self, stand_in: Rod) -> Vec<Real> {
        vec![
            stand_in.virial_radius(),
            ball_radius(self.volume()),
            self.rod.radius,
            0.5 * self.rod.length,
            0.5 * self.length(),
        ]
    }
}
