//! A polynomial in Chebyshev's basis.

use hessia_infer::{Expr, Observable};
use hessia_kernel::{Bool, Real, Result, Scaled};

use crate::Pdf;
use crate::pdf::curve::{Curve, Family};

/// `1 + Σ cₖ Tₖ(u)` from `k = 1`, where `u` maps the span of `x` onto [-1, 1].
pub fn chebyshev(
    x: &Observable,
    coefficients: impl IntoIterator<Item = impl Into<Expr>>,
) -> Result<Pdf> {
    CHEBYSHEV.of(x, coefficients.into_iter().map(Into::into).collect())
}

pub(super) static CHEBYSHEV: Family = Family {
    name: "Chebyshev",
    arguments: &["coefficients"],
    bounded: true,
    build: |coefficients, (low, high)| {
        Box::new(Chebyshev {
            coefficients: coefficients.into(),
            low,
            half_width: 0.5 * (high - low),
        })
    },
};

struct Chebyshev {
    coefficients: Vec<Real>,
    low: f64,
    half_width: f64,
}

impl Chebyshev {
    /// `T₀` to one degree above the polynomial's.
    fn basis(&self, x: Real) -> Vec<Real> {
        let u = (x - self.low) * self.half_width.recip() - 1.0;
        let mut basis = vec![1.0.into(), u];
        for k in 1..=self.coefficients.len() {
            basis.push(2.0 * u * basis[k] - basis[k - 1]);
        }
        basis
    }

    fn combined(&self, term: impl Fn(usize) -> Real) -> Real {
        self.coefficients.iter().zip(1..).fold(term(0), |sum, (&c, k)| sum + c * term(k))
    }
}

impl Curve for Chebyshev {
    fn at(&self, x: Real) -> Scaled {
        let basis = self.basis(x);
        self.combined(|k| basis[k]).into()
    }

    fn between(&self, low: Real, high: Real) -> Option<Scaled> {
        let (a, b) = (self.basis(low), self.basis(high));
        let rise = |k: usize| (b[k] - a[k]) / (2 * k) as f64;
        let integral = |k: usize| match k {
            0 => 2.0 * rise(1),
            1 => rise(2),
            _ => rise(k + 1) - rise(k - 1),
        };
        Some((self.combined(integral) * self.half_width).into())
    }

    fn is_nonnegative(&self) -> Bool {
        self.coefficients.iter().map(|c| c.abs()).sum::<Real>().le(1.0)
    }
}
