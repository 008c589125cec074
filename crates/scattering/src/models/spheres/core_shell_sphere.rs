use super::layers::Layers;
use crate::models::prelude::*;

model! {
    /// A sphere with one uniform shell.
    ///
    /// `F = (ρ_core − ρ_shell) B(R) + (ρ_shell − ρ_solvent) B(R + t)`, where
    /// `B(r) = (4π/3) r³ · 3j₁(qr)/(qr)`.
    ///
    /// Guinier and Fournet, *Small-Angle Scattering of X-Rays* (1955).
    CoreShellSphere("core_shell_sphere", radii = ["outer radius", "core radius"]) {
        /// The core's radius, R
        radius: Real = size(60.0),
        /// The shell's thickness, t
        thickness: Real = size(10.0),
        /// Of the core
        sld_core: Real = sld(1.0),
        /// Of the shell
        sld_shell: Real = sld(2.0),
        /// Of the solvent
        sld_solvent: Real = sld(3.0),
    }
}

impl CoreShellSphere {
    fn layers(&self) -> Layers {
        let layers = [(self.radius, self.sld_core), (self.thickness, self.sld_shell)];
        Layers::new(layers, self.sld_solvent)
    }
}

impl Physics for CoreShellSphere {
    fn amplitude(&self, q: Q) -> Option<Real> {
        Some(self.layers().amplitude(q.norm))
    }

    fn volume(&self) -> Real {
        ball_volume(self.layers().outer())
    }

    fn extent(&self) -> Extent {
        Extent::ball(2.0 * self.layers().outer())
    }

    fn radii(&self) -> Vec<Real> {
        vec![self.layers().outer(), self.radius]
    }

    fn profile(&self) -> Vec<(Real, Real)> {
        self.layers().profile()
    }
}
