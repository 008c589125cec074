use super::spheroid::Spheroid;
use crate::models::prelude::*;

model! {
    /// A uniform ellipsoid of revolution, prolate or oblate.
    ///
    /// `F = Δρ V · 3j₁(x)/x`, where `x² = (q⊥ Rₑ)² + (q∥ Rₚ)²`.
    ///
    /// Feigin and Svergun, *Structure Analysis by Small-Angle X-Ray and Neutron Scattering* (1987).
    Ellipsoid(
        "ellipsoid",
        angles = [60.0, 60.0],
        radii = ["average curvature", "equivalent volume sphere", "min radius", "max radius"],
    ) {
        /// Of the ellipsoid
        sld: Real = sld(4.0),
        /// Of the solvent
        sld_solvent: Real = sld(1.0),
        /// The semi-axis along the axis of revolution, Rₚ
        radius_polar: Real = size(20.0),
        /// The semi-axis across it, Rₑ
        radius_equatorial: Real = size(400.0),
    }
}

impl Ellipsoid {
    fn shape(&self) -> Spheroid {
        Spheroid { polar: self.radius_polar, equatorial: self.radius_equatorial }
    }
}

impl Physics for Ellipsoid {
    fn symmetry(&self) -> Symmetry {
        Symmetry::Axial
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        Some((self.sld - self.sld_solvent) * self.shape().amplitude(q))
    }

    fn volume(&self) -> Real {
        self.shape().volume()
    }

    fn extent(&self) -> Extent {
        self.shape().extent()
    }

    fn radii(&self) -> Vec<Real> {
        self.shape().radii()
    }
}
