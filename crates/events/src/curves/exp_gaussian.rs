//! An exponential decay seen with Gaussian resolution.

use std::f64::consts::SQRT_2;

use hessia_infer::{Expr, Observable};
use hessia_kernel::math::{erfcx, ln_normal_mass};
use hessia_kernel::{Real, Result, Scaled};

use super::{Core, is_infinite};
use crate::Pdf;
use crate::pdf::curve::{Curve, Family};

/// `exp(r²/2 - z r) erfc((r - z) / √2) / (2 lifetime)`, with `z = (x - mean) / sigma` and
/// `r = sigma / lifetime`.
pub fn exp_gaussian(
    x: &Observable,
    mean: impl Into<Expr>,
    sigma: impl Into<Expr>,
    lifetime: impl Into<Expr>,
) -> Result<Pdf> {
    EXP_GAUSSIAN.of(x, vec![mean.into(), sigma.into(), lifetime.into()])
}

pub(super) static EXP_GAUSSIAN: Family = Family {
    name: "ExpGaussian",
    arguments: &["mean", "sigma", "lifetime"],
    bounded: false,
    build: |arguments, _| {
        Box::new(ExpGaussian { core: Core::of(arguments), lifetime: arguments[2] })
    },
};

struct ExpGaussian {
    core: Core,
    lifetime: Real,
}

impl Curve for ExpGaussian {
    fn at(&self, x: Real) -> Scaled {
        if is_infinite(x) {
            return 0.0.into();
        }
        let (z, r) = (self.core.z(x), self.core.sigma / self.lifetime);
        let y = (r - z) / SQRT_2;
        // With erfcx neither side multiplies a huge exponential by a tiny erfc.
        let scaled = 0.5 * erfcx(y.abs());
        let decaying = Scaled::exp(r * (0.5 * r - z)) * (1.0 - (-y.squared()).exp() * scaled);
        Scaled::select(y.lt(0.0), decaying, Scaled::exp(-0.5 * z.squared()) * scaled)
    }

    fn between(&self, low: Real, high: Real) -> Option<Scaled> {
        let gaussian = Scaled::exp(ln_normal_mass(self.core.z(low), self.core.z(high)));
        Some(Scaled::sum([gaussian, self.at(low), self.at(high) * -1.0]) * self.lifetime)
    }

    fn positive(&self) -> Vec<(&'static str, Real)> {
        vec![("sigma", self.core.sigma), ("lifetime", self.lifetime)]
    }

    fn unit(&self) -> Scaled {
        self.lifetime.recip().into()
    }
}
