//! A Breit-Wigner resonance seen with Gaussian resolution.

use std::f64::consts::{SQRT_2, TAU};

use hessia_infer::{Expr, Observable};
use hessia_kernel::math::faddeeva;
use hessia_kernel::{Complex, Real, Result, Scaled};

use super::{Core, is_infinite};
use crate::Pdf;
use crate::pdf::curve::{Curve, Family};

/// `Re w((x - mean + i width/2) / (sigma √2)) / (sigma √(2π))`, with Faddeeva's function `w`.
/// `width` is the Breit-Wigner's full width at half its height.
pub fn voigt(
    x: &Observable,
    mean: impl Into<Expr>,
    sigma: impl Into<Expr>,
    width: impl Into<Expr>,
) -> Result<Pdf> {
    VOIGT.of(x, vec![mean.into(), sigma.into(), width.into()])
}

pub(super) static VOIGT: Family = Family {
    name: "Voigt",
    arguments: &["mean", "sigma", "width"],
    bounded: false,
    build: |arguments, _| Box::new(Voigt { core: Core::of(arguments), width: arguments[2] }),
};

struct Voigt {
    core: Core,
    width: Real,
}

impl Curve for Voigt {
    fn at(&self, x: Real) -> Scaled {
        let sigma = self.core.sigma;
        let z = Complex::new(self.core.z(x), 0.5 * self.width / sigma) * SQRT_2.recip();
        Scaled::from(faddeeva(z).re).normalised((sigma * TAU.sqrt()).into())
    }

    fn between(&self, low: Real, high: Real) -> Option<Scaled> {
        (is_infinite(low) && is_infinite(high)).then(|| 1.0.into())
    }

    fn positive(&self) -> Vec<(&'static str, Real)> {
        vec![("sigma", self.core.sigma)]
    }

    fn nonnegative(&self) -> Vec<(&'static str, Real)> {
        vec![("width", self.width)]
    }
}
