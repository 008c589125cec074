//! Shapes with conditions, which are given or drawn first.

use hessia_events::pdf::{self, Weights};
use hessia_events::{Pdf, SampleOptions};
use hessia_infer::{Data, Expr, Observable};
use hessia_kernel::Result;

use crate::support::*;

/// Evenly spread values of a condition, in a scrambled order.
fn values(low: f64, high: f64) -> Vec<f64> {
    (0..10_000).map(|k| low + (high - low) * (f64::from(k) * 0.618_033_988_7).fract()).collect()
}

fn given(model: &Pdf, c: &[f64]) -> Result<Vec<Vec<f64>>> {
    let columns =
        draw_with(model, &SampleOptions { given: Data::new([("c", c)]), ..<_>::default() })?;
    assert_eq!(columns.last().unwrap(), c);
    Ok(columns)
}

/// Checks that `x` follows `antiderivative(x, c)` for each `c` from `low` to `high`.
#[track_caller]
fn follows(
    model: &Pdf,
    (low, high): (f64, f64),
    antiderivative: impl Fn(f64, f64) -> f64,
) -> Result<()> {
    let cdf = |x, c| share(&model.observables()[0], |x| antiderivative(x, c), x);
    let columns = given(model, &values(low, high))?;
    assert_uniform_pairs(pairs(&columns).map(|(x, c)| (cdf(x, c), (c - low) / (high - low))));
    Ok(())
}

#[test]
fn errors_and_means_for_each_event() -> Result<()> {
    let c = observable("c", 0.0, 10.0);
    for ranges in [&[(-1.0, 3.0)][..], &[(-INF, INF)], &[(-INF, -0.5), (0.4, 2.0)]] {
        let x = Observable::union("x", ranges, "")?;
        let errors = pdf::gaussian(&x, free("mean", 0.5), free("scale", 2.0) * &c)?;
        follows(&errors, (1e-6, 2.0), |x, c| phi((x - 0.5) / (2.0 * c)))?;
        follows(&pdf::gaussian(&x, &c, 0.5)?, (0.0, 3.0), |x, c| phi((x - c) / 0.5))?;
    }
    let narrow = pdf::gaussian(&observable("x", 0.0, 10.0), &c, 1e-6)?;
    follows(&narrow, (1.0, 9.0), |x, c| phi((x - c) / 1e-6))?;
    let decay = pdf::exponential(&observable("x", 0.0, INF), -Expr::from(&c))?;
    follows(&decay, (1e-4, 10.0), |x, c| -(-c * x).exp())
}

#[test]
fn sums_with_positive_and_negative_weights() -> Result<()> {
    let (x, c) = (observable("x", 0.0, 1.0), observable("c", 0.0, 1.0));
    let parts = [pdf::gaussian(&x, 0.5, &c)?, pdf::uniform(&x)?];
    for signal in [40.0, -5.0] {
        let model = pdf::sum(&parts, Weights::Yields(vec![free("s", signal), free("b", 100.0)]))?;
        follows(&model, (0.03, 0.06), |x, c| signal * phi((x - 0.5) / c) + 100.0 * x)?;
    }
    let parts = [pdf::gaussian(&x, 0.5, 0.05)?, pdf::uniform(&x)?];
    let model = pdf::sum(&parts, Weights::Fractions(vec![(&c).into()]))?;
    follows(&model, (0.0, 1.0), |x, c| c * phi((x - 0.5) / 0.05) + (1.0 - c) * x)
}

#[test]
fn formulas_without_a_closed_integral() -> Result<()> {
    let (x, c) = (observable("x", 0.0, 10.0), observable("c", 0.0, 10.0));
    let z = (&x - &c) / free("width", 1e-3);
    let moving = pdf::formula(std::slice::from_ref(&x), 1.0 / (1.0 + &z * &z))?;
    follows(&moving, (1.0, 9.0), |x, c| ((x - c) / 1e-3).atan())?;
    let widening = pdf::formula(std::slice::from_ref(&x), bell((&x - 4.0) / &c))?;
    follows(&widening, (0.05, 3.0), |x, c| phi((x - 4.0) / c))
}

#[test]
fn a_conditional_formula_of_two_observables() -> Result<()> {
    let [x, y, c] = ["x", "y", "c"].map(|name| observable(name, 0.0, 1.0));
    let model = pdf::formula(&[x.clone(), y.clone()], &c * &x + &y)?;
    let c = values(0.0, 4.0);
    let transformed = |((x, y), c): ((f64, f64), &f64)| {
        (x * (c * x + 1.0) / (c + 1.0), y * (2.0 * c * x + y) / (2.0 * c * x + 1.0))
    };
    assert_uniform_pairs(pairs(&given(&model, &c)?).zip(&c).map(transformed));
    Ok(())
}

#[test]
fn a_condition_is_drawn_before_what_depends_on_it() -> Result<()> {
    let (x, c) = (observable("x", -INF, INF), observable("c", 0.0, INF));
    let model = pdf::product(&[pdf::gaussian(&x, 1.0, &c)?, pdf::exponential(&c, -2.0)?])?;
    let transformed = |(x, c): (f64, f64)| (phi((x - 1.0) / c), (-2.0 * c).exp());
    assert_uniform_pairs(pairs(&draw(&model, 20_000)?).map(transformed));
    Ok(())
}

#[test]
fn bad_conditions_are_refused() -> Result<()> {
    let (x, c) = (observable("x", -1.0, 1.0), observable("c", -1.0, 1.0));
    let model = pdf::gaussian(&x, 0.0, &c)?;
    let message = |result: Result<Vec<Vec<f64>>>| result.unwrap_err().to_string();
    assert!(message(given(&model, &[0.5, -0.25])).contains("c = -0.25"));
    assert!(message(given(&model, &[0.5, f64::NAN])).contains("row 1"));
    assert!(message(draw(&model, 3)).contains("must be given"));
    let given = Data::new([("c", &[0.5, 0.6][..])]);
    let options = SampleOptions { count: Some(3), given, ..<_>::default() };
    assert!(message(draw_with(&model, &options)).contains("2 rows, not 3"));
    Ok(())
}
