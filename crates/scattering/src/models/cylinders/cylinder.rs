use crate::models::prelude::*;

model! {
    /// A solid cylinder.
    ///
    /// `F = Δρ V · 2J₁(q⊥ R)/(q⊥ R) · sinc(q∥ L/2)`.
    ///
    /// Guinier and Fournet, *Small-Angle Scattering of X-Rays* (1955).
    Cylinder("cylinder", angles = [60.0, 60.0], radii = ["equivalent volume sphere"]) {
        /// Of the cylinder
        sld: Real = sld(4.0),
        /// Of the solvent
        sld_solvent: Real = sld(1.0),
        /// The cylinder's radius
        radius: Real = size(20.0),
        /// Its full length
        length: Real = size(400.0),
    }
}

impl Physics for Cylinder {
    fn symmetry(&self) -> Symmetry {
        Symmetry::Axial
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        Some((self.sld - self.sld_solvent) * disc(q.across, self.radius) * slab(q.c, self.length))
    }

    fn volume(&self) -> Real {
        PI * self.radius.squared() * self.length
    }

    fn extent(&self) -> Extent {
        Extent::cylinder(2.0 * self.radius, self.length)
    }

    fn radii(&self) -> Vec<Real> {
        vec![ball_radius(self.volume())]
    }
}
