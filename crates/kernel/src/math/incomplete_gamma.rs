//! The regularised incomplete gamma function (DLMF §8.2).

use std::f64::consts::TAU;

use super::gamma::{DIGAMMA, STIRLING, stirling_rest};
use super::power::POW;
use super::support::{at_most, finite};
use super::{digamma, gamma, ln_1p};
use crate::{Function, Int, Real, branch, fold};

/// The most terms that a loop takes, which is enough for any `x` up to `a = 10¹⁰`.
const MOST_TERMS: f64 = 1.1e6;

/// `P(a, x) = γ(a, x) / Γ(a)` for `a ≥ 0` and `x ≥ 0`, with derivatives by both.
///
/// It takes up to `60 + 10 √a` terms, and is NaN where that would be over a million: for
/// `a > 10¹⁰` with `x` within 0.005% of it. The third derivative by `a` alone is NaN too.
pub fn gamma_p(a: Real, x: Real) -> Real {
    GAMMA_P.call(&[a.to_f64(), x.to_f64()])
}

/// The outputs are `f`, `f_a`, `f_x`, `f_aa`, `f_ax` and `f_xx`.
static GAMMA_P: Function = Function { name: "gamma_p", body, partials };

fn body(arguments: &[Real]) -> Vec<Real> {
    let (a, x) = (finite(arguments[0]), finite(arguments[1]));
    let terms = 60.0 + (50.0 / (x / a).ln().abs()).min(10.0 * a.sqrt());
    let count = at_most(terms, MOST_TERMS).to_u32();
    let [weight, by_x, by_ax, by_xx] = weight(a, x);
    let (tilt, bend) = (x.ln() - digamma(a + 1.0), DIGAMMA.output(1, &[a + 1.0]));
    // Each order has a loop of its own, so that a value does not pay for its derivatives.
    let orders = |[s]: [Real; 1], [s0, s1]: [Real; 2], [t0, t1, t2]: [Real; 3]| {
        [s, s1 + tilt * s0, t2 + 2.0 * tilt * t1 + (tilt.squared() - bend) * t0]
            .map(|sum| weight.equals(0.0).select(0.0, weight * sum))
    };
    let lower = orders(series(a, x, count), series(a, x, count), series(a, x, count));
    let upper = orders(fraction(a, x, count), fraction(a, x, count), fraction(a, x, count));
    let is_lower = x.lt((a + 1.0).max(2.0));
    let value = branch(is_lower, at_most(lower[0], 1.0), 1.0 - upper[0]);
    let [by_a, by_aa] = [1, 2].map(|k| branch(is_lower, lower[k], -upper[k]));
    let is_valid = a.ge(0.0) & x.ge(0.0) & terms.le(MOST_TERMS);
    [value, by_a, by_x, by_aa, by_ax, by_xx].map(|y| is_valid.select(y, f64::NAN)).to_vec()
}

/// `xᵃ e⁻ˣ / Γ(a + 1)`, and then `f_x`, `f_ax` and `f_xx`, which are multiples of it.
fn weight(a: Real, x: Real) -> [Real; 4] {
    let [power, by_x, by_xx, by_ax] = [0, 1, 3, 4].map(|k| POW.output(k, &[at_most(x, 1e3), a]));
    let small = [power, by_x, by_ax - digamma(a + 1.0) * finite(by_x), by_xx - by_x]
        .map(|y| y * ((-x).exp() / gamma(a + 1.0)));

    // Stirling's form cancels the terms of size a ln a on paper.
    let ln_ratio = x.lt(0.5 * a).select((x / a).ln(), ln_1p((x - a) / a));
    let weight = (a.mul_add(ln_ratio, a - x) - stirling_rest(a)).exp() / (TAU * a).sqrt();
    let by_x = weight * a / x;
    let large = [weight, by_x, by_x * (x.ln() - digamma(a)), by_x * (a - x - 1.0) / x]
        .map(|y| weight.equals(0.0).select(0.0, y));
    std::array::from_fn(|k| branch(a.lt(STIRLING), small[k], large[k]))
}

/// `P` over the weight, and `N − 1` derivatives of that by `a` (DLMF 8.7.1), last term first.
fn series<const N: usize>(a: Real, x: Real, count: Int) -> [Real; N] {
    fold(count, [0.0.into(); N], |round, state: [Real; N]| {
        let [sum, slope, bend] = padded(state);
        let r = (a + (count - round).to_f64()).recip();
        let ratio = x * r;
        let next_slope = ratio * (slope - sum * r);
        truncated([ratio.mul_add(sum, 1.0), next_slope, ratio * bend - 2.0 * r * next_slope])
    })
}

/// The same for `1 − P`, by the even part of the continued fraction DLMF 8.9.2.
fn fraction<const N: usize>(a: Real, x: Real, count: Int) -> [Real; N] {
    let [f, slope, bend] = padded(fold(count, [0.0.into(); N], |round, state: [Real; N]| {
        let [f, slope, bend] = padded(state);
        let k = (count - round).to_f64();
        let numerator = k * (a - k);
        let next = numerator.mul_add(f, k.mul_add(2.0, x - a - 1.0)).recip();
        let growth = next * numerator.mul_add(slope, k.mul_add(f, -1.0));
        let curve = next * numerator.mul_add(bend, 2.0 * k * slope);
        truncated([next, -(next * growth), next * (2.0 * growth.squared() - curve)])
    }));
    truncated([a * f, a.mul_add(slope, f), a.mul_add(bend, 2.0 * slope)])
}

fn padded<const N: usize>(derivatives: [Real; N]) -> [Real; 3] {
    std::array::from_fn(|k| derivatives.get(k).copied().unwrap_or(0.0.into()))
}

fn truncated<const N: usize>(derivatives: [Real; 3]) -> [Real; N] {
    std::array::from_fn(|k| derivatives[k])
}

fn partials(arguments: &[Real], output: usize) -> Vec<Real> {
    let (a, x) = (arguments[0], arguments[1]);
    let [by_a, by_x, by_aa, by_ax, by_xx] = [1, 2, 3, 4, 5].map(|k| GAMMA_P.output(k, arguments));
    let growth = || (a - x - 1.0) / x;
    let aax = || by_ax * (x.ln() - digamma(a)) - by_x * DIGAMMA.output(1, &[a]);
    let axx = || by_ax * growth() + by_x / x;
    match output {
        0 => vec![by_a, by_x],
        1 => vec![by_aa, by_ax],
        2 => vec![by_ax, by_xx],
        3 => vec![f64::NAN.into(), aax()],
        4 => vec![aax(), axx()],
        _ => vec![axx(), by_xx * growth() - by_x * (a - 1.0) / x.squared()],
    }
}
