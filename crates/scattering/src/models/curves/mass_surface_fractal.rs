use super::terms::decay;
use crate::models::prelude::*;

model! {
    /// Mass-fractal clusters of particles with fractal surfaces.
    ///
    /// `I = f(Rg, Dm) f(rg, 6 − Ds − Dm)`, with `f(R, n) = (1 + 2q²R²/3n)^(−n/2)`.
    ///
    /// Hurd, Schaefer and Martin, *Phys. Rev. A* 35, 2361 (1987).
    MassSurfaceFractal("mass_surface_fractal") {
        /// Dm, the clusters' mass fractal dimension
        fractal_dim_mass: Real = number(1.8).within(0.0, 6.0),
        /// Ds, the particles' surface fractal dimension
        fractal_dim_surf: Real = number(2.3).within(0.0, 6.0),
        /// Rg, the radius of gyration of a cluster
        rg_cluster: Real = length(4000.0),
        /// rg, the radius of gyration of a particle
        rg_primary: Real = length(86.7),
    }
}

impl Physics for MassSurfaceFractal {
    fn intensity(&self, q: Q) -> Real {
        let level = |rg: Real, exponent: Real| {
            let x = q.norm.squared() * (rg.squared() / (1.5 * exponent));
            exponent.gt(0.0).select(decay(x, 0.5 * exponent), 1.0)
        };
        let rest = 6.0 - self.fractal_dim_mass - self.fractal_dim_surf;
        level(self.rg_cluster, self.fractal_dim_mass) * level(self.rg_primary, rest)
    }

    fn conditions(&self) -> Vec<Condition> {
        let both = self.fractal_dim_mass + self.fractal_dim_surf;
        vec![Condition::at_least(6.0, both, "fractal_dim_mass + fractal_dim_surf <= 6")]
    }
}
