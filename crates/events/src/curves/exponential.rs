//! Exponential decay or growth.

use hessia_infer::{Expr, Observable};
use hessia_kernel::math::ln_exprel;
use hessia_kernel::{Real, Result, Scaled};

use super::is_infinite;
use crate::Pdf;
use crate::pdf::curve::{Curve, Family};

/// `exp(slope x)`.
pub fn exponential(x: &Observable, slope: impl Into<Expr>) -> Result<Pdf> {
    EXPONENTIAL.of(x, vec![slope.into()])
}

pub(super) static EXPONENTIAL: Family = Family {
    name: "Exponential",
    arguments: &["slope"],
    bounded: false,
    build: |arguments, span| Box::new(Exponential { slope: arguments[0], span }),
};

struct Exponential {
    slope: Real,
    span: (f64, f64),
}

impl Exponential {
    /// Measuring from an end of the range keeps the digits of a range that is far from zero.
    fn origin(&self) -> f64 {
        [self.span.0, self.span.1].into_iter().find(|end| end.is_finite()).unwrap_or(0.0)
    }
}

impl Curve for Exponential {
    fn at(&self, x: Real) -> Scaled {
        Scaled::exp(self.slope * (x - self.origin()))
    }

    fn between(&self, low: Real, high: Real) -> Option<Scaled> {
        Some(match (is_infinite(low), is_infinite(high)) {
            (false, false) => {
                self.at(low) * Scaled::exp(ln_exprel(self.slope * (high - low))) * (high - low)
            }
            (false, true) => self.at(low) / (-self.slope).max(0.0),
            (true, false) => self.at(high) / self.slope.max(0.0),
            (true, true) => return None,
        })
    }

    fn positive(&self) -> Vec<(&'static str, Real)> {
        let ends = [
            (self.span.0, "with no lower limit, the slope", self.slope),
            (self.span.1, "with no upper limit, minus the slope", -self.slope),
        ];
        ends.into_iter()
            .filter(|(end, ..)| end.is_infinite())
            .map(|(_, name, x)| (name, x))
            .collect()
    }

    fn unit(&self) -> Scaled {
        Scaled::exp(self.slope * self.origin())
    }
}
