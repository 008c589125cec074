//! The models, one a file. To add one, write its file and name it in its folder's list.

mod curves;
mod cylinders;
mod ellipsoids;
mod lamellae;
mod paracrystals;
mod parallelepipeds;
mod polyhedra;
mod spheres;
mod structure_factors;

use crate::Definition;

/// Declares the modules of a folder's models, and lists them in `MODELS`.
macro_rules! models {
    ($($module:ident),* $(,)?) => {
        $(mod $module;)*

        pub(super) static MODELS: &[&$crate::Definition] = &[$(&$module::DEFINITION),*];
    };
}

use models;

/// What the file of a model needs.
mod prelude {
    pub(crate) use std::f64::consts::{FRAC_PI_2, PI};

    pub(crate) use hessia_kernel::math::*;
    pub(crate) use hessia_kernel::{Real, branch, fold, sum};

    pub(crate) use crate::definition::{count, length, model, number, positive, size, sld, whole};
    pub(crate) use crate::gauss::{integrate, integrate_all};
    pub(crate) use crate::physics::{Condition, Extent, PER_CM, Physics, Powder, Q, Symmetry};

    pub(crate) const INF: f64 = f64::INFINITY;

    /// The volume of a sphere.
    pub(crate) fn ball_volume(radius: Real) -> Real {
        4.0 / 3.0 * PI * radius.powi(3)
    }

    /// The radius of the sphere of this volume.
    pub(crate) fn ball_radius(volume: Real) -> Real {
        cbrt(volume * (0.75 / PI))
    }

    /// The radius of the hard sphere with the same second virial coefficient as a cylinder.
    ///
    /// Onsager, *Ann. N. Y. Acad. Sci.* 51 (1949) 627.
    pub(crate) fn virial_radius(radius: Real, length: Real) -> Real {
        let span = length.squared() + (PI + 3.0) * radius * length + PI * radius.squared();
        ball_radius(PI * radius * span / 8.0)
    }

    /// Debye's function of `x = q²Rg²` for a Gaussian chain, `2 (e⁻ˣ − 1 + x) / x²`.
    pub(crate) fn debye(x: Real) -> Real {
        let mut series = [1.0; 15];
        for k in 1..series.len() {
            series[k] = -series[k - 1] / (k + 2) as f64;
        }
        let r = x.recip();
        // The closed form cancels to second order at zero.
        branch(x.lt(0.5), x.polynomial(&series), 2.0 * r * (1.0 + r * ((-x).exp() - 1.0)))
    }

    /// The amplitude of a sphere of unit contrast.
    pub(crate) fn ball(q: Real, radius: Real) -> Real {
        ball_volume(radius) * spherical_j1c(q * radius)
    }

    /// The amplitude of a segment, along its own direction.
    pub(crate) fn slab(q: Real, thickness: Real) -> Real {
        thickness * sinc(q * (0.5 * thickness))
    }

    /// The amplitude of a disc, within its own plane.
    pub(crate) fn disc(q: Real, radius: Real) -> Real {
        PI * radius.squared() * jinc(q * radius)
    }
}

/// The category whose models may follow an `@`.
pub(crate) const STRUCTURE_FACTOR: &str = "structure-factor";

/// Each category's name and models.
pub fn categories() -> [(&'static str, &'static [&'static Definition]); 9] {
    [
        ("sphere", spheres::MODELS),
        ("ellipsoid", ellipsoids::MODELS),
        ("cylinder", cylinders::MODELS),
        ("parallelepiped", parallelepipeds::MODELS),
        ("polyhedron", polyhedra::MODELS),
        ("lamellae", lamellae::MODELS),
        ("paracrystal", paracrystals::MODELS),
        ("shape-independent", curves::MODELS),
        (STRUCTURE_FACTOR, structure_factors::MODELS),
    ]
}
