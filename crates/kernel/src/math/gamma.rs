//! The gamma function, its logarithm and that logarithm's derivatives (DLMF §5).

use std::f64::consts::{PI, TAU};

use super::coefficients::{self, BERNOULLI, DIGAMMA_ZERO};
use super::pow;
use super::support::{at_most, family, finite};
use crate::{Real, branch};

/// Where the asymptotic series take over.
pub(super) const STIRLING: f64 = 10.0;

/// `ln |Γ(x)|`. For `x < 0` the error near its zeros is absolute.
pub fn ln_gamma(x: Real) -> Real {
    LN_GAMMA.call(&[x])
}

family!(LN_GAMMA, "ln_gamma", ln_gamma_body, |x, _| digamma(x));

fn ln_gamma_body(x: Real) -> [Real; 1] {
    let (size, ln) = (x.abs(), x.abs().ln());
    let is_small = size.lt(1.0);
    let zeros = (size - 1.0) * is_small.select(size, size - 2.0);
    let near = zeros * mapped(size).polynomial(&coefficients::LN_GAMMA) - is_small.select(ln, 0.0);
    let far = (size - 0.5).mul_add(ln - 1.0, stirling_rest(size) + 0.5 * (TAU.ln() - 1.0));
    let value = branch(size.lt(STIRLING), near, far);
    // DLMF 5.5.3.
    let reflection = branch(x.lt(0.0), (sin_pi(finite(size)).abs() / PI).ln() + ln, 0.0.into());
    let is_pole = reflection.equals(f64::NEG_INFINITY);
    [x.lt(0.0).select(is_pole.select(f64::INFINITY, -(reflection + value)), value)]
}

/// `Γ(x)`, which is exact for whole numbers up to 23, and NaN for negative ones.
pub fn gamma(x: Real) -> Real {
    GAMMA.call(&[x])
}

family!(GAMMA, "gamma", gamma_body, |x, [value, first, second]| {
    let [psi, slope, bend] = [0, 1, 2].map(|k| DIGAMMA.output(k, &[x]));
    second * psi + 2.0 * first * slope + value * bend
});

fn gamma_body(x: Real) -> [Real; 3] {
    let size = x.to_f64().abs();
    let fraction = size - size.floor();
    let series = fraction.polynomial(&coefficients::RECIPROCAL_GAMMA);
    let reciprocal = (fraction * (fraction - 1.0)).mul_add(series, 1.0);
    let product: Real = (1..23).map(|k| (size - f64::from(k)).max(1.0)).product();
    let near = product / (at_most(size, 1.0) * reciprocal);
    // The power comes in two halves, since it overflows before Γ does.
    let large = at_most(size, 200.0);
    let half = pow(large, large.mul_add(0.5, -0.25));
    let far = half * (-large).exp() * (TAU.sqrt() * stirling_rest(large).exp()) * half;
    let direct = branch(size.lt(24.0), near, far);
    let factor = fraction.equals(0.0).select(f64::NAN, -PI / sin_pi(size));
    let reflected = branch(x.lt(0.0), factor, 0.0.into()) / (size * direct);
    let value = x.lt(0.0).select(reflected, direct);
    let [psi, slope] = [0, 1].map(|k| DIGAMMA.output(k, &[x]));
    [value, value * psi, value * psi.mul_add(psi, slope)]
}

/// `ψ(x) = Γ′(x) / Γ(x)`. For `x < 0` the error near its zeros is absolute.
pub fn digamma(x: Real) -> Real {
    DIGAMMA.call(&[x])
}

family!(pub(super) DIGAMMA, "digamma", |x| [0, 1, 2].map(|n| polygamma(n, x)), |x, _| {
    polygamma(3, x)
});

/// `ψ⁽ⁿ⁾(x)` for `n ≤ 3`, reflected by DLMF 5.15.6.
fn polygamma(n: usize, x: Real) -> Real {
    let is_negative = x.lt(0.0);
    let positive = is_negative.select(1.0 - x, x);
    let value = if n == 0 { positive_digamma(positive) } else { positive_polygamma(n, positive) };
    let offset = (x + 0.5).floor() - x;
    let cot = PI * (PI * (0.5 - offset.abs())).sin() / (PI * offset).sin();
    let csc2 = cot.mul_add(cot, PI * PI);
    let poles = [cot, csc2, 2.0 * cot * csc2, csc2 * (2.0 * csc2 + 4.0 * cot.squared())][n];
    let mirrored = if n % 2 == 1 { is_negative.select(-value, value) } else { value };
    mirrored + branch(is_negative, poles, 0.0.into())
}

fn positive_digamma(x: Real) -> Real {
    let (is_small, r) = (x.lt(1.0), x.recip());
    let [zero, zero_rest] = DIGAMMA_ZERO;
    let distance = is_small.select(x - (zero - 1.0), x - zero) - zero_rest;
    let near = distance * mapped(x).polynomial(&coefficients::DIGAMMA) - is_small.select(r, 0.0);
    // DLMF 5.11.2.
    let far = x.ln() - r * r.mul_add(bernoulli_series(r, f64::recip), 0.5);
    branch(x.lt(STIRLING), near, far)
}

/// By the recurrence DLMF 5.15.5 up to the asymptotic series DLMF 5.15.9.
fn positive_polygamma(n: usize, x: Real) -> Real {
    let (power, r) = (n as i32, (x + STIRLING).recip());
    let factorial = |n: usize| (1..=n).product::<usize>() as f64;
    let series = bernoulli_series(r, |m| (1..n).map(|k| m + k as f64).product());
    let far = r.powi(power) * r.mul_add(r.mul_add(series, 0.5 * factorial(n)), factorial(n - 1));
    let steps = (0..STIRLING as u32).rev().map(|k| (x + f64::from(k)).recip().powi(power + 1));
    let sum = factorial(n) * steps.sum::<Real>() + far;
    if n % 2 == 1 { sum } else { -sum }
}

/// `ln Γ(x) − (x − ½) ln x + x − ½ ln 2π` for `x ≥ 10` (DLMF 5.11.1).
pub(super) fn stirling_rest(x: Real) -> Real {
    x.recip() * bernoulli_series(x.recip(), |m| (m * (m - 1.0)).recip())
}

/// `Σ weight(m) Bₘ rᵐ⁻²` over even `m`.
fn bernoulli_series(r: Real, weight: impl Fn(f64) -> f64) -> Real {
    let terms: [f64; BERNOULLI.len()] =
        std::array::from_fn(|k| BERNOULLI[k] * weight(2.0 * (k + 1) as f64));
    r.squared().polynomial(&terms)
}

/// The variable of the polynomials, for `x` or, below 1, for `x + 1`.
fn mapped(x: Real) -> Real {
    let x = x.lt(1.0).select(x + 1.0, x);
    (x - 3.0) / (x + 3.0)
}

/// `sin πx`, with exact zeros.
fn sin_pi(x: Real) -> Real {
    let (whole, fraction) = (x.floor(), x - x.floor());
    let sin = (PI * fraction.min(1.0 - fraction)).sin();
    (0.5 * whole).floor().equals(0.5 * whole).select(sin, -sin)
}
