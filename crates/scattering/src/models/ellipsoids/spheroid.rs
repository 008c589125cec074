//! What the ellipsoids share.

use crate::models::prelude::*;

/// `3j₁(x)/x`, from `x²`.
pub(super) fn unit_ball(squared: Real) -> Real {
    // The root has no derivative at zero, though the whole has.
    let near = squared.polynomial(&[1.0, -1.0 / 10.0, 1.0 / 280.0]);
    branch(squared.lt(1e-6), near, spherical_j1c(squared.sqrt()))
}

/// An ellipsoid of revolution about the c axis, by its semi-axes.
#[derive(Clone, Copy)]
pub(super) struct Spheroid {
    pub(super) polar: Real,
    pub(super) equatorial: Real,
}

impl Spheroid {
    pub(super) fn volume(self) -> Real {
        4.0 / 3.0 * PI * self.polar * self.equatorial.squared()
    }

    /// The amplitude at unit contrast.
    pub(super) fn amplitude(self, q: Q) -> Real {
        let (across, along) = (q.across * self.equatorial, q.c * self.polar);
        self.volume() * unit_ball(across.squared() + along.squared())
    }

    /// The distance from the centre to a tangent plane changes by at most the difference of the
    /// semi-axes for each radian that the plane turns.
    pub(super) fn extent(self) -> Extent {
        Extent {
            whole: 2.0 * self.polar.max(self.equatorial),
            polar: 2.0 * (self.polar - self.equatorial).abs(),
            azimuthal: 0.0.into(),
        }
    }

    /// The radius of the hard sphere with the same second virial coefficient. That is `V + R S`,
    /// with `S` the area and `R` the mean radius of curvature: Isihara, *J. Chem. Phys.* 18 (1950)
    /// 1446.
    pub(super) fn virial_radius(self) -> Real {
        let Self { polar, equatorial } = self;
        let area = 2.0 * PI * equatorial * (equatorial + arc(polar, equatorial));
        let curvature_radius = 0.5 * (polar + arc(equatorial, polar));
        ball_radius(0.25 * (self.volume() + curvature_radius * area))
    }

    /// The radii of equal virial coefficient and equal volume, then the two semi-axes, ascending.
    pub(super) fn radii(self) -> Vec<Real> {
        let (least, greatest) = (self.polar.min(self.equatorial), self.polar.max(self.equatorial));
        vec![self.virial_radius(), ball_radius(self.volume()), least, greatest]
    }
}

/// `a² acos(b/a) / √(a² − b²)`, continued through `b = a`.
fn arc(a: Real, b: Real) -> Real {
    let x = b / a;
    let series = [1.0, 1.0 / 3.0, 2.0 / 15.0, 2.0 / 35.0, 8.0 / 315.0, 8.0 / 693.0, 16.0 / 3003.0];
    let far = x.lt(1.0).select(acos(x), acosh(x)) / (1.0 - x.squared()).abs().sqrt();
    let ratio = (1.0 - x).abs().lt(0.02).select((1.0 - x).polynomial(&series), far);
    a.gt(0.0).select(a * ratio, 0.0)
}
