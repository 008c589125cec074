use super::rod::Ellipse;
use crate::models::prelude::*;

model! {
    /// A solid cylinder with an elliptical section.
    ///
    /// `F = Δρ V · 2J₁(u)/u · sinc(q_c L/2)`, where `u² = (q_a r)² + (q_b ν r)²`, `r` is the minor
    /// radius and `ν` the axis ratio.
    ///
    /// Feigin and Svergun, *Structure Analysis by Small-Angle X-Ray and Neutron Scattering* (1987).
    EllipticalCylinder(
        "elliptical_cylinder",
        angles = [90.0, 0.0, 0.0],
        radii = [
            "equivalent cylinder excluded volume",
            "equivalent volume sphere",
            "average radius",
            "min radius",
            "max radius",
            "equivalent circular cross-section",
            "half length",
            "half min dimension",
            "half max dimension",
            "half diagonal",
        ],
    ) {
        /// The shorter semi-axis
        radius_minor: Real = size(20.0),
        /// The longer semi-axis over the shorter
        axis_ratio: Real = number(1.5).within(1.0, INF).dispersed(),
        /// The cylinder's full length
        length: Real = size(400.0).within(1.0, INF),
        /// Of the cylinder
        sld: Real = sld(4.0),
        /// Of the solvent
        sld_solvent: Real = sld(1.0),
    }
}

impl EllipticalCylinder {
    fn section(&self) -> Ellipse {
        Ellipse { a: self.radius_minor, b: self.axis_ratio * self.radius_minor }
    }
}

impl Physics for EllipticalCylinder {
    fn symmetry(&self) -> Symmetry {
        Symmetry::Wedge(FRAC_PI_2)
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        Some(
            (self.sld - self.sld_solvent)
                * self.section().amplitude(q.a, q.b)
                * slab(q.c, self.length),
        )
    }

    fn volume(&self) -> Real {
        self.section().area() * self.length
    }

    fn extent(&self) -> Extent {
        self.section().extent(self.length)
    }

    fn radii(&self) -> Vec<Real> {
        let (section, half) = (self.section(), 0.5 * self.length);
        let (minor, major, equal) = (section.a, section.b, section.equal_rod(self.length));
        vec![
            equal.virial_radius(),
            ball_radius(self.volume()),
            0.5 * (minor + major),
            minor,
            major,
            equal.radius,
            half,
            minor.min(half),
            major.max(half),
            hypot(major, half),
        ]
    }
}
