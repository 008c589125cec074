//! Any shape that a user can write.

use hessia_infer::{Expr, Observable};
use hessia_kernel::quadrature::Range;
use hessia_kernel::{Result, Scaled};

use super::{Parts, Pdf, Shape};
use crate::tracing::Tracing;

/// `expression`, normalised over `observables` by error-controlled quadrature.
pub fn formula(observables: &[Observable], expression: impl Into<Expr>) -> Result<Pdf> {
    let arguments = &[expression.into()];
    Pdf::new(
        "Formula",
        Formula(arguments[0].clone()),
        Parts { observables, arguments, ..Parts::default() },
    )
}

struct Formula(Expr);

impl Shape for Formula {
    fn raw(&self, _this: &Pdf, t: &mut Tracing<'_>) -> Result<Scaled> {
        let raw = Scaled::of(t.value(&self.0));
        t.nonnegative_if(raw.factor.is_plainly_nonnegative().into());
        Ok(raw)
    }

    fn mass(&self, this: &Pdf, t: &mut Tracing<'_>, region: &[Range]) -> Result<Scaled> {
        // The formula as it was written factors best.
        self.raw(this, t)?;
        t.integrate(t.value(&self.0).into(), region)
    }
}
