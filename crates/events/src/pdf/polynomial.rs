//! Polynomials in powers of one or several observables, with exact integrals.

use hessia_infer::{Expr, Observable};
use hessia_kernel::quadrature::Range;
use hessia_kernel::{Error, Real, Result, Scaled};

use super::{Parts, Pdf, Shape, bounded, independent};
use crate::tracing::Tracing;

/// The highest power of an observable.
const HIGHEST: usize = 100;

/// `Σ cᵢ (x - offset)^(lowest_degree + i)`.
pub fn polynomial(
    x: &Observable,
    coefficients: impl IntoIterator<Item = impl Into<Expr>>,
    offset: impl Into<Expr>,
    lowest_degree: usize,
) -> Result<Pdf> {
    let coefficients: Vec<Expr> = coefficients.into_iter().map(Into::into).collect();
    if coefficients.is_empty() || lowest_degree.saturating_add(coefficients.len()) > HIGHEST + 1 {
        return Err(Error::Model(format!(
            "Polynomial needs a coefficient, and a degree of at most {HIGHEST}."
        )));
    }
    let powers = (lowest_degree..).take(coefficients.len()).map(|power| vec![power]).collect();
    Polynomial { coefficients, offsets: vec![offset.into()], powers }.over(std::slice::from_ref(x))
}

/// Every monomial in the `xⱼ - offsetⱼ` up to the total `degree`, each with a coefficient.
///
/// The first observable's power runs fastest: `1, x, x², y, xy, y²`.
pub fn multivariate_polynomial(
    observables: &[Observable],
    coefficients: impl IntoIterator<Item = impl Into<Expr>>,
    degree: usize,
    offsets: impl IntoIterator<Item = impl Into<Expr>>,
) -> Result<Pdf> {
    let coefficients: Vec<Expr> = coefficients.into_iter().map(Into::into).collect();
    let offsets: Vec<Expr> = offsets.into_iter().map(Into::into).collect();
    let count = observables.len();
    let terms =
        (1..=count).fold(1.0, |terms, k| terms * (degree as f64 + k as f64) / k as f64).round();
    let fault = if degree > HIGHEST {
        format!("may have a degree of at most {HIGHEST}")
    } else if offsets.len() != count {
        format!("needs {count} offsets, not {}", offsets.len())
    } else if coefficients.len() as f64 != terms {
        format!("needs {terms} coefficients, not {}", coefficients.len())
    } else {
        let extended = |slower: Vec<usize>| {
            let left = degree - slower.iter().sum::<usize>();
            (0..=left).map(move |power| [&[power], &slower[..]].concat())
        };
        let powers = (0..count)
            .fold(vec![Vec::new()], |all, _| all.into_iter().flat_map(extended).collect());
        return Polynomial { coefficients, offsets, powers }.over(observables);
    };
    Err(Error::Model(format!("a Polynomial of degree {degree} in {count} observables {fault}.")))
}

struct Polynomial {
    coefficients: Vec<Expr>,
    offsets: Vec<Expr>,
    /// For each coefficient, the power of each observable.
    powers: Vec<Vec<usize>>,
}

impl Polynomial {
    fn over(self, observables: &[Observable]) -> Result<Pdf> {
        let arguments = &[&self.coefficients[..], &self.offsets].concat();
        bounded("Polynomial", observables)?;
        independent("the coefficients or offsets of Polynomial", arguments, observables)?;
        Pdf::new("Polynomial", self, Parts { observables, arguments, ..Parts::default() })
    }

    /// The sum with `power(observable, exponent)` in place of each power.
    fn with_powers(&self, t: &Tracing<'_>, power: impl Fn(usize, usize) -> Real) -> Scaled {
        let monomial = |powers: &Vec<usize>| {
            powers.iter().enumerate().map(|(j, &k)| power(j, k)).product::<Real>()
        };
        let terms = t.values(&self.coefficients).into_iter().zip(&self.powers);
        terms.map(|(coefficient, powers)| coefficient * monomial(powers)).sum::<Real>().into()
    }
}

/// The integral of `xᵏ` from `a` to `b`, as `(b - a) Σ aʲ bᵏ⁻ʲ / (k + 1)`. The difference of
/// two powers would lose digits on a narrow range.
fn moment(a: Real, b: Real, k: usize) -> Real {
    let sum = (1..=k).fold(Real::from(1.0), |sum, j| sum * b + a.powi(j as i32));
    (b - a) * sum / (k + 1) as f64
}

impl Shape for Polynomial {
    fn raw(&self, this: &Pdf, t: &mut Tracing<'_>) -> Result<Scaled> {
        t.nonnegative_if(false.into());
        let offsets = t.values(&self.offsets);
        Ok(self
            .with_powers(t, |j, k| (t.column(&this.observables()[j]) - offsets[j]).powi(k as i32)))
    }

    fn mass(&self, _this: &Pdf, t: &mut Tracing<'_>, region: &[Range]) -> Result<Scaled> {
        t.nonnegative_if(false.into());
        let offsets = t.values(&self.offsets);
        let of =
            |j: usize, k: usize, (a, b): (Real, Real)| moment(a - offsets[j], b - offsets[j], k);
        Ok(self.with_powers(t, |j, k| region[j].intervals.iter().map(|&ends| of(j, k, ends)).sum()))
    }

    fn coefficients(&self) -> Option<&[Expr]> {
        Some(&self.coefficients)
    }
}
