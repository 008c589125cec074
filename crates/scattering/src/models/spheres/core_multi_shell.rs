use super::layers::{Layers, count};
use crate::models::prelude::*;

model! {
    /// A sphere with up to ten uniform shells.
    ///
    /// `F = Σₖ (ρₖ − ρₖ₊₁) (4π/3) rₖ³ · 3j₁(qrₖ)/(qrₖ)`, where `rₖ` is the outer radius of layer `k`,
    /// from the core outward, and the solvent follows the last.
    ///
    /// Feigin and Svergun, *Structure Analysis by Small-Angle X-Ray and Neutron Scattering* (1987).
    CoreMultiShell("core_multi_shell", radii = ["outer radius", "core radius"]) {
        /// Of the core
        sld_core: Real = sld(1.0),
        /// The core's radius
        radius: Real = size(200.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.4),
        /// The number of shells
        n: Real = whole(1.0, 0.0, 10.0),
        /// Of each shell
        sld: Vec<Real> = sld(1.7).row(10, Some("n")),
        /// Each shell's thickness
        thickness: Vec<Real> = size(40.0).row(10, Some("n")),
    }
}

impl CoreMultiShell {
    fn layers(&self) -> Layers {
        let shells = (0..count(self.n)).map(|k| (self.thickness[k], self.sld[k]));
        Layers::new([(self.radius, self.sld_core)].into_iter().chain(shells), self.sld_solvent)
    }
}

impl Physics for CoreMultiShell {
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
