use super::terms::fractal_correlation;
use crate::models::prelude::*;

model! {
    /// A fractal surface, built of spheres.
    ///
    /// `I = −(3j₁(qR)/(qR))² Γ(5−D) ξ^(5−D) sin((5−D) atan qξ) / (q (1 + q²ξ²)^((5−D)/2))`.
    /// That holds for `5/((3 − D) ξ) < q < 1/R`. At small `q`, where it is negative, the model is zero.
    ///
    /// Mildner and Hall, *J. Phys. D* 19, 1535 (1986).
    SurfaceFractal("surface_fractal") {
        /// R, the radius of a sphere
        radius: Real = length(10.0),
        /// D, the surface fractal dimension
        fractal_dim_surf: Real = number(2.0).within(1.0, 3.0),
        /// ξ, the size at which the fractal ends
        cutoff_length: Real = length(500.0),
    }
}

impl Physics for SurfaceFractal {
    fn intensity(&self, q: Q) -> Real {
        let exponent = 6.0 - self.fractal_dim_surf;
        let surface = -gamma(exponent) * fractal_correlation(q.norm, exponent, self.cutoff_length);
        spherical_j1c(q.norm * self.radius).squared() * surface.lt(0.0).select(0.0, surface)
    }

    fn extent(&self) -> Extent {
        Extent::ball(2.0 * self.radius)
    }
}
