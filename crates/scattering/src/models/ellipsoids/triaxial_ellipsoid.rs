use super::spheroid::{Spheroid, unit_ball};
use crate::models::prelude::*;

model! {
    /// A uniform ellipsoid with three semi-axes, in any order of size.
    ///
    /// `F = Δρ V · 3j₁(x)/x`, where `x² = (q_a R_a)² + (q_b R_b)² + (q_c R_c)²`.
    ///
    /// The first effective radius is that of the `ellipsoid` in which the two closest semi-axes
    /// are replaced by their geometric mean.
    ///
    /// Finnigan and Jacobs, *J. Phys. D* 4 (1971) 72.
    TriaxialEllipsoid(
        "triaxial_ellipsoid",
        angles = [60.0, 60.0, 60.0],
        radii = [
            "equivalent biaxial ellipsoid average curvature",
            "equivalent volume sphere",
            "min radius",
            "max radius",
        ],
    ) {
        /// Of the ellipsoid
        sld: Real = sld(4.0),
        /// Of the solvent
        sld_solvent: Real = sld(1.0),
        /// The semi-axis R_a
        radius_equat_minor: Real = size(20.0),
        /// The semi-axis R_b
        radius_equat_major: Real = size(400.0),
        /// The semi-axis R_c
        radius_polar: Real = size(10.0),
    }
}

impl TriaxialEllipsoid {
    fn axes(&self) -> [Real; 3] {
        [self.radius_equat_minor, self.radius_equat_major, self.radius_polar]
    }
}

impl Physics for TriaxialEllipsoid {
    fn symmetry(&self) -> Symmetry {
        Symmetry::Wedge(FRAC_PI_2)
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        let [a, b, c] = self.axes();
        let squared = (q.a * a).squared() + (q.b * b).squared() + (q.c * c).squared();
        Some((self.sld - self.sld_solvent) * self.volume() * unit_ball(squared))
    }

    fn volume(&self) -> Real {
        4.0 / 3.0 * PI * self.axes().into_iter().product::<Real>()
    }

    fn extent(&self) -> Extent {
        // Each plane of turning cuts an ellipse, to which the bound of a spheroid applies.
        let [a, b, c] = self.axes();
        Extent {
            whole: 2.0 * a.max(b).max(c),
            polar: 2.0 * (a - c).abs().max((b - c).abs()),
            azimuthal: 2.0 * (a - b).abs(),
        }
    }

    fn radii(&self) -> Vec<Real> {
        let [a, b, c] = self.axes();
        let (least, greatest) = (a.min(b).min(c), a.max(b).max(c));
        let middle = a + b + c - least - greatest;
        let is_oblate = (middle - least).gt(greatest - middle);
        let nearest = Spheroid {
            polar: is_oblate.select(least, greatest),
            equatorial: (middle * is_oblate.select(greatest, least)).sqrt(),
        };
        vec![nearest.virial_radius(), ball_radius(self.volume()), least, greatest]
    }
}
