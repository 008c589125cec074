use super::terms::fractal_structure;
use crate::models::prelude::*;

model! {
    /// Fractal clusters of coated spheres.
    ///
    /// `I = φ F² S / V`, where `F` is the amplitude of one coated sphere and `S` is that of `fractal`
    /// at the outer radius.
    ///
    /// Teixeira, *J. Appl. Cryst.* 21, 781 (1988).
    FractalCoreShell("fractal_core_shell") {
        /// The core's radius
        radius: Real = size(60.0),
        /// The shell's thickness
        thickness: Real = size(10.0),
        /// Of the core
        sld_core: Real = sld(1.0),
        /// Of the shell
        sld_shell: Real = sld(2.0),
        /// Of the solvent
        sld_solvent: Real = sld(3.0),
        /// φ, the coated spheres' volume fraction
        volfraction: Real = positive(0.05),
        /// D, the clusters' fractal dimension
        fractal_dim: Real = number(2.0).within(0.0, 6.0),
        /// ξ, the size at which the clusters end
        cor_length: Real = length(100.0),
    }
}

impl Physics for FractalCoreShell {
    fn intensity(&self, q: Q) -> Real {
        let outer = self.radius + self.thickness;
        let block = (self.sld_core - self.sld_shell) * ball(q.norm, self.radius)
            + (self.sld_shell - self.sld_solvent) * ball(q.norm, outer);
        let cluster = fractal_structure(q.norm, outer, self.fractal_dim, self.cor_length);
        PER_CM * self.volfraction * block.squared() * cluster
    }

    fn volume(&self) -> Real {
        ball_volume(self.radius + self.thickness)
    }

    fn extent(&self) -> Extent {
        Extent::ball(2.0 * (self.radius + self.thickness))
    }
}
