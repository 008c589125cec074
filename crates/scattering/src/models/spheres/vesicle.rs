use super::layers::Layers;
use crate::models::prelude::*;

model! {
    /// One spherical shell, with solvent inside and outside.
    ///
    /// `I = φ Δρ² [B(R + t) − B(R)]² / V_shell`, where `B(r) = (4π/3) r³ · 3j₁(qr)/(qr)`.
    ///
    /// Guinier and Fournet, *Small-Angle Scattering of X-Rays* (1955).
    Vesicle("vesicle", radii = ["outer radius"]) {
        /// Of the shell
        sld: Real = sld(0.5),
        /// Of the solvent
        sld_solvent: Real = sld(6.36),
        /// The volume fraction of the shells' material, φ
        volfraction: Real = number(0.05).within(0.0, 1.0),
        /// The inner radius, R
        radius: Real = size(100.0),
        /// The shell's thickness, t
        thickness: Real = size(30.0),
    }
}

impl Vesicle {
    fn layers(&self) -> Layers {
        Layers::new([(self.radius, self.sld_solvent), (self.thickness, self.sld)], self.sld_solvent)
    }
}

impl Physics for Vesicle {
    fn amplitude(&self, q: Q) -> Option<Real> {
        Some(self.volfraction.sqrt() * self.layers().amplitude(q.norm))
    }

    // The square of the amplitude has no derivative where the volume fraction is zero.
    fn intensity(&self, q: Q) -> Real {
        PER_CM * self.volfraction * self.layers().amplitude(q.norm).squared()
    }

    fn volume(&self) -> Real {
        ball_volume(self.layers().outer())
    }

    fn shell_volume(&self) -> Real {
        self.volume() - ball_volume(self.radius)
    }

    fn extent(&self) -> Extent {
        Extent::ball(2.0 * self.layers().outer())
    }

    fn radii(&self) -> Vec<Real> {
        vec![self.layers().outer()]
    }

    fn profile(&self) -> Vec<(Real, Real)> {
        self.layers().profile()
    }
}
