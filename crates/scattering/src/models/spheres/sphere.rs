use super::layers::Layers;
use crate::models::prelude::*;

model! {
    /// A uniform sphere.
    ///
    /// `F = Δρ V · 3j₁(qR)/(qR)`.
    ///
    /// Guinier and Fournet, *Small-Angle Scattering of X-Rays* (1955).
    Sphere("sphere", radii = ["radius"]) {
        /// Of the sphere
        sld: Real = sld(1.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.0),
        /// The sphere's radius
        radius: Real = size(50.0),
    }
}

impl Physics for Sphere {
    fn amplitude(&self, q: Q) -> Option<Real> {
        Some((self.sld - self.sld_solvent) * ball(q.norm, self.radius))
    }

    fn volume(&self) -> Real {
        ball_volume(self.radius)
    }

    fn extent(&self) -> Extent {
        Extent::ball(2.0 * self.radius)
    }

    fn radii(&self) -> Vec<Real> {
        vec![self.radius]
    }

    fn profile(&self) -> Vec<(Real, Real)> {
        Layers::new([(self.radius, self.sld)], self.sld_solvent).profile()
    }
}
