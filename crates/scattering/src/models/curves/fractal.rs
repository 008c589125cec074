use super::terms::fractal_structure;
use crate::models::prelude::*;

model! {
    /// Fractal clusters of uniform spheres.
    ///
    /// `I = φ F² S / V`, where `F` is the amplitude of one sphere and
    /// `S = 1 + D Γ(D−1) sin((D−1) atan qξ) / ((qR)ᴰ (1 + 1/(qξ)²)^((D−1)/2))`.
    /// For `D > 3` that can be negative.
    ///
    /// Teixeira, *J. Appl. Cryst.* 21, 781 (1988).
    Fractal("fractal") {
        /// φ, the spheres' volume fraction
        volfraction: Real = number(0.05).within(0.0, 1.0),
        /// R, the radius of a sphere
        radius: Real = size(5.0),
        /// D, the clusters' fractal dimension
        fractal_dim: Real = number(2.0).within(0.0, 6.0),
        /// ξ, the size at which the clusters end
        cor_length: Real = length(100.0),
        /// Of the spheres
        sld_block: Real = sld(2.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.4),
    }
}

impl Physics for Fractal {
    fn intensity(&self, q: Q) -> Real {
        let block = (self.sld_block - self.sld_solvent) * ball(q.norm, self.radius);
        let cluster = fractal_structure(q.norm, self.radius, self.fractal_dim, self.cor_length);
        PER_CM * self.volfraction * block.squared() * cluster
    }

    fn volume(&self) -> Real {
        ball_volume(self.radius)
    }

    fn extent(&self) -> Extent {
        Extent::ball(2.0 * self.radius)
    }
}
