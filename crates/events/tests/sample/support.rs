//! Kolmogorov's test, and short ways to build and draw.

use std::sync::LazyLock;

use hessia_device::Choice;
use hessia_events::{Pdf, SampleOptions};
use hessia_infer::{Data, Expr, Observable, Parameter};
use hessia_kernel::{Real, Result, Routine, math, trace};

pub const INF: f64 = f64::INFINITY;

pub fn observable(name: &str, low: f64, high: f64) -> Observable {
    Observable::new(name, low, high).unwrap()
}

pub fn free(name: &str, value: f64) -> Expr {
    Parameter::free(name, value).unwrap().into()
}

pub fn start(model: &Pdf) -> Vec<f64> {
    model.parameters().iter().map(Parameter::value).collect()
}

/// `exp(-z²/2)`.
pub fn bell(z: Expr) -> Expr {
    (-0.5 * (&z * &z)).exp()
}

/// The logarithm of the normal distribution function.
pub fn ln_phi(z: f64) -> f64 {
    static ROUTINE: LazyLock<Routine> =
        LazyLock::new(|| trace(|| Routine::new(&[math::ln_normal_cdf(Real::argument(0))])));
    ROUTINE.run(&[z])[0]
}

pub fn phi(z: f64) -> f64 {
    ln_phi(z).exp()
}

/// The distribution function of `x` at `value`, from an antiderivative of its density.
pub fn share(x: &Observable, antiderivative: impl Fn(f64) -> f64, value: f64) -> f64 {
    let below = |limit: f64| -> f64 {
        let of = |&(a, b): &(f64, f64)| antiderivative(limit.clamp(a, b)) - antiderivative(a);
        x.ranges().iter().map(of).sum()
    };
    below(value) / below(INF)
}

/// A sample that has been checked to lie in the model's ranges.
pub fn draw_with(model: &Pdf, options: &SampleOptions<'_>) -> Result<Vec<Vec<f64>>> {
    let columns = model.sample(&start(model), options)?;
    for (observable, column) in model.observables().iter().zip(&columns) {
        assert!(column.iter().all(|&x| x.is_finite() && observable.contains(x)), "{model}");
    }
    Ok(columns)
}

pub fn draw_on(model: &Pdf, count: usize, device: Choice) -> Result<Vec<Vec<f64>>> {
    let options = SampleOptions { count: Some(count), seed: 7, device, given: Data::default() };
    let columns = draw_with(model, &options)?;
    assert!(columns.iter().all(|column| column.len() == count));
    Ok(columns)
}

pub fn draw(model: &Pdf, count: usize) -> Result<Vec<Vec<f64>>> {
    draw_on(model, count, Choice::Cpu)
}

/// Kolmogorov's test, at a level of about 10⁻⁴.
#[track_caller]
pub fn assert_uniform(u: impl IntoIterator<Item = f64>) {
    let mut u: Vec<f64> = u.into_iter().collect();
    assert!(u.iter().all(|u| u.is_finite()));
    u.sort_by(f64::total_cmp);
    let n = u.len() as f64;
    let gaps = u.iter().enumerate().map(|(k, u)| (u - (k as f64 + 0.5) / n).abs() + 0.5 / n);
    let statistic = gaps.fold(0.0, f64::max) * n.sqrt();
    assert!(statistic < 2.2, "Kolmogorov's statistic is {statistic}");
}

/// Tests that pairs are uniform on the unit square, by their margins and a χ² of 8 × 8 cells.
#[track_caller]
pub fn assert_uniform_pairs(pairs: impl IntoIterator<Item = (f64, f64)>) {
    let (u, v): (Vec<f64>, Vec<f64>) = pairs.into_iter().unzip();
    let (mut counts, cell) = ([0.0; 64], |u: f64| ((8.0 * u) as usize).min(7));
    u.iter().zip(&v).for_each(|(&u, &v)| counts[8 * cell(u) + cell(v)] += 1.0);
    let expected = u.len() as f64 / 64.0;
    let chi2: f64 = counts.iter().map(|count| (count - expected).powi(2) / expected).sum();
    assert!(chi2 < 115.0, "χ² is {chi2} for 63 degrees of freedom");
    assert_uniform(u);
    assert_uniform(v);
}

pub fn pairs(columns: &[Vec<f64>]) -> impl Iterator<Item = (f64, f64)> {
    columns[0].iter().copied().zip(columns[1].iter().copied())
}
