//! A flat density.

use hessia_infer::Observable;
use hessia_kernel::{Real, Result, Scaled};

use crate::Pdf;
use crate::pdf::curve::{Curve, Family};

/// `1`.
pub fn uniform(x: &Observable) -> Result<Pdf> {
    UNIFORM.of(x, Vec::new())
}

pub(super) static UNIFORM: Family =
    Family { name: "Uniform", arguments: &[], bounded: true, build: |_, _| Box::new(Uniform) };

struct Uniform;

impl Curve for Uniform {
    fn at(&self, _x: Real) -> Scaled {
        1.0.into()
    }

    fn between(&self, low: Real, high: Real) -> Option<Scaled> {
        Some((high - low).into())
    }
}
