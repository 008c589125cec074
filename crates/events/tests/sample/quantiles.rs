//! Shapes of one observable without conditions.

use std::f64::consts::PI;

use hessia_device::Choice;
use hessia_events::Pdf;
use hessia_events::pdf::{self, Weights};
use hessia_infer::{Data, Expr, Observable};
use hessia_kernel::Result;

use crate::support::*;

fn quantiles(model: &Pdf, u: &[f64]) -> Result<Vec<f64>> {
    model.quantiles(u, &start(model), &Choice::Cpu)
}

/// Checks the quantiles and the draws against an antiderivative of the density.
#[track_caller]
fn follows(model: &Pdf, antiderivative: impl Fn(f64) -> f64, tolerance: f64) -> Result<()> {
    let cdf = |value| share(&model.observables()[0], &antiderivative, value);
    let tails = (1..16).flat_map(|k| [0.1f64.powi(k), 1.0 - 0.1f64.powi(k)]);
    let mut u: Vec<f64> = (0..=2000).map(|k| f64::from(k) / 2000.0).chain(tails).collect();
    u.sort_by(f64::total_cmp);
    let x = quantiles(model, &u)?;
    assert!(x.is_sorted() && x.iter().all(|&x| model.observables()[0].contains(x)));
    let error = u.iter().zip(&x).map(|(u, &x)| (cdf(x) - u).abs()).fold(0.0, f64::max);
    assert!(error < tolerance, "{model} errs by {error:e}");
    assert_uniform(draw(model, 5000)?[0].iter().map(|&x| cdf(x)));
    Ok(())
}

#[test]
fn gaussians_on_any_range() -> Result<()> {
    for ranges in [&[(-2.0, 3.0)][..], &[(-INF, INF)], &[(1.0, INF)], &[(-INF, -1.0), (0.5, 2.0)]] {
        let x = Observable::union("x", ranges, "")?;
        let model = pdf::gaussian(&x, free("mean", 0.3), free("sigma", 1.5))?;
        follows(&model, |x| phi((x - 0.3) / 1.5), 3e-12)?;
    }
    let far = pdf::gaussian(&observable("x", 40.0, 41.0), 0.0, 1.0)?;
    follows(&far, |x| -(ln_phi(-x) + 800.0).exp(), 3e-12)?;
    for sigma in [1e-12, 1e15] {
        follows(
            &pdf::gaussian(&observable("x", -INF, INF), 0.0, sigma)?,
            |x| phi(x / sigma),
            3e-12,
        )?;
    }
    Ok(())
}

#[test]
fn a_peak_a_millionth_as_wide_as_its_background() -> Result<()> {
    let x = observable("x", 0.0, 1.0);
    let parts = [pdf::gaussian(&x, free("mean", 0.3721), 1e-6)?, pdf::uniform(&x)?];
    let model = pdf::sum(&parts, Weights::Fractions(vec![free("f", 0.25)]))?;
    follows(&model, |x| 0.25 * phi((x - 0.3721) / 1e-6) + 0.75 * x, 1e-10)
}

#[test]
fn a_negative_yield() -> Result<()> {
    let x = observable("x", 0.0, 1.0);
    let parts = [pdf::gaussian(&x, 0.5, 0.05)?, pdf::uniform(&x)?];
    let model = pdf::sum(&parts, Weights::Yields(vec![free("a", -10.0), free("b", 100.0)]))?;
    follows(&model, |x| 100.0 * x - 10.0 * phi((x - 0.5) / 0.05), 3e-12)
}

#[test]
fn a_histogram_with_empty_bins() -> Result<()> {
    let x = observable("x", 0.0, 6.0);
    let model = pdf::histogram(&x, [0.0, 3.0, 0.0, 1.0], &[0.0, 1.0, 1.5, 3.0, 5.0])?;
    follows(&model, |x| 6.0 * x.clamp(1.0, 1.5) + 0.5 * x.clamp(3.0, 5.0), 1e-13)?;
    let ends = quantiles(&model, &[0.0, 1.0])?;
    assert!((ends[0] - 1.0).abs() < 1e-12 && (ends[1] - 5.0).abs() < 1e-12);
    Ok(())
}

#[test]
fn formulas_with_zeros_jumps_poles_and_heavy_tails() -> Result<()> {
    let of = |low, high, formula: fn(Expr) -> Expr| {
        let x = observable("x", low, high);
        pdf::formula(std::slice::from_ref(&x), formula(Expr::from(&x)))
    };
    follows(&of(-1.0, 2.0, |x| &x * &x)?, |x| x.powi(3), 3e-12)?;
    follows(&of(0.0, 30.0, |x| x.sin() * x.sin())?, |x| x - 0.5 * (2.0 * x).sin(), 3e-12)?;
    follows(&of(0.0, 1.0, |x| x.lt(0.3).select(5.0, 1.0))?, |x| x + 4.0 * x.min(0.3), 3e-12)?;
    follows(&of(0.0, 1.0, |x| 1.0 / x.sqrt())?, f64::sqrt, 1e-11)?;
    follows(&of(-1.0, 1.0, |x| 1.0 / (1.0 - &x * &x).sqrt())?, f64::asin, 1e-7)?;
    follows(&of(-INF, INF, |x| 1.0 / (1.0 + &x * &x))?, |x| x.atan() / PI, 1e-11)?;
    follows(&of(0.0, INF, |x| &x * (-&x).exp())?, |x| -(1.0 + x.min(1e3)) * (-x).exp(), 3e-12)
}

#[test]
fn named_shapes_agree_with_their_probabilities() -> Result<()> {
    let x = observable("x", -5.0, 8.0);
    let shapes = [
        pdf::exponential(&x, -0.7)?,
        pdf::crystal_ball(&x, 1.0, 0.4, (1.2, 2.5))?,
        pdf::double_crystal_ball(&x, 1.0, 0.4, (1.2, 2.5), (0.8, 1.0))?,
        pdf::voigt(&x, 1.0, 0.01, 0.02)?,
        pdf::exp_gaussian(&x, 0.0, 0.2, 1.5)?,
        pdf::chebyshev(&x, [0.3, -0.2, 0.4])?,
        pdf::polynomial(&x, [1.0, 0.0, 2.0], 1.0, 2)?,
        pdf::product(&[pdf::exponential(&x, -0.7)?, pdf::gaussian(&x, 0.0, 2.0)?])?,
    ];
    let u = [1e-4, 0.1, 0.5, 0.77, 0.999];
    for shape in shapes {
        for (u, x) in u.iter().zip(quantiles(&shape, &u)?) {
            let below = shape.probability(&[("x", vec![(-5.0, x)])], &[], &Data::default())?;
            assert!((below - u).abs() < 1e-10, "{shape}: {below} for {u}");
        }
    }
    Ok(())
}

#[test]
fn quantiles_neither_fall_nor_jump() -> Result<()> {
    let x = observable("x", 0.0, 10.0);
    let parts = [pdf::gaussian(&x, 4.0, 0.1)?, pdf::exponential(&x, -0.3)?];
    let model = pdf::sum(&parts, Weights::Fractions(vec![0.4.into()]))?;
    let ends = quantiles(&model, &[0.0, 1.0])?;
    assert!(ends[0] == 0.0 && (ends[1] - 10.0).abs() < 1e-12);

    // Every join of two pieces lies in one of these steps, where the density is above 0.009.
    let steps = 1 << 20;
    let u: Vec<f64> = (0..=steps).map(|k| f64::from(k) / f64::from(steps)).collect();
    let x = quantiles(&model, &u)?;
    assert!(x.windows(2).all(|x| x[0] < x[1] && x[1] - x[0] < u[1] / 0.009));
    assert!(x.windows(3).all(|x| ((x[2] - x[1]) / (x[1] - x[0]) - 1.0).abs() < 1e-3));

    let neighbours =
        |&from: &f64| std::iter::successors(Some(from), |u| Some(u.next_up())).take(999);
    let u: Vec<f64> = [1e-9, 0.003, 0.2, 0.5, 0.6, 0.99].iter().flat_map(neighbours).collect();
    assert!(quantiles(&model, &u)?.is_sorted());
    Ok(())
}
