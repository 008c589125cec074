use super::terms::fractal_correlation;
use crate::models::prelude::*;

model! {
    /// A mass fractal of spheres, without their own scattering at large `q`.
    ///
    /// `I = (3j₁(qR)/(qR))² Γ(D−1) ξ^(D−1) sin((D−1) atan qξ) / (q (1 + q²ξ²)^((D−1)/2))`.
    ///
    /// Mildner and Hall, *J. Phys. D* 19, 1535 (1986).
    MassFractal("mass_fractal") {
        /// R, the radius of a sphere
        radius: Real = length(10.0),
        /// D, the mass fractal dimension
        fractal_dim_mass: Real = number(1.9).within(1.0, 6.0),
        /// ξ, the size at which the fractal ends
        cutoff_length: Real = length(100.0),
    }
}

impl Physics for MassFractal {
    fn intensity(&self, q: Q) -> Real {
        let dimension = self.fractal_dim_mass;
        let cluster = gamma(dimension) * fractal_correlation(q.norm, dimension, self.cutoff_length);
        spherical_j1c(q.norm * self.radius).squared() * cluster
    }

    fn extent(&self) -> Extent {
        Extent::ball(2.0 * self.radius)
    }
}
