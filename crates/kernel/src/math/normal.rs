//! The standard normal distribution: logarithms of its probabilities, and its quantiles.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::coefficients;
use super::error_function::Tail;
use super::support::{at_most, exp_square, family, finite, ln_1p_correction};
use crate::{Function, Real, branch};

/// `1 / √(2π)`.
const PEAK: f64 = 0.398_942_280_401_432_7;

/// `ln Φ(x)`.
pub fn ln_normal_cdf(x: Real) -> Real {
    LN_CDF.call(&[x])
}

family!(LN_CDF, "ln_normal_cdf", ln_cdf_body, |x, [_, first, second]| {
    -(second * (finite(x) + 2.0 * first)) - first
});

fn ln_cdf_body(x: Real) -> [Real; 3] {
    let (tail, is_left) = (Tail::new(x.abs() * FRAC_1_SQRT_2), x.lt(0.0));
    let side = Side::new(-x, 0.5 * tail.derivative(0));
    let left = 0.5 * FRAC_2_SQRT_PI * tail.polynomial(1) / tail.polynomial(0).squared();
    [side.ln_mass, side.hazard, is_left.select(left, -(side.hazard * (finite(x) + side.hazard)))]
}

/// The mass of an interval from `low` to at least `|low|`.
struct Side {
    ln_mass: Real,
    /// The density at `low` over the mass.
    hazard: Real,
}

impl Side {
    /// `scaled` is `exp(low² / 2)` times the mass within the interval if `low` is positive, and
    /// otherwise times the mass outside it.
    fn new(low: Real, scaled: Real) -> Self {
        let (is_tail, gauss) = (low.gt(0.0), exp_square(low, -0.5));
        let outside = gauss * scaled;
        let mass = is_tail.select(scaled, 1.0 - outside);
        Self {
            ln_mass: mass.ln() + is_tail.select(-0.5 * low * low, ln_1p_correction(-outside)),
            hazard: is_tail.select(PEAK, PEAK * gauss) / mass,
        }
    }
}

/// `ln(Φ(b) − Φ(a))` for `a ≤ b`, however far out or narrow the interval.
///
/// The derivatives by an infinite end are exactly zero. Pass that end as it is: the derivative of
/// `(∞ − μ) / σ` is infinite, and the chain rule would make NaN of it.
pub fn ln_normal_mass(a: Real, b: Real) -> Real {
    LN_MASS.call(&[a, b])
}

/// The outputs are `f`, `f_a`, `f_b`, `f_aa` and `f_bb`.
static LN_MASS: Function =
    Function { name: "ln_normal_mass", body: ln_mass_body, partials: ln_mass_partials };

fn ln_mass_body(arguments: &[Real]) -> Vec<Real> {
    let (a, b) = (arguments[0], arguments[1]);
    let is_mirrored = a.abs().gt(b.abs());
    let (low, high) = (is_mirrored.select(-b, a), is_mirrored.select(-a, b));
    // There is no mass below −40, and a finite end has a finite distance from the other.
    let low = Real::from(-40.0).max(low);
    let (width, middle) = (a.equals(b).select(0.0, high - low), 0.5 * low + 0.5 * high);
    let ratio = (-(width * middle)).exp();

    let is_narrow = (width * finite(middle).max(1.0)).lt(0.5);
    let (narrow, wide) = (narrow_mass(low, width, middle), wide_mass(low, high, ratio));
    let [value, at_low, excess] = std::array::from_fn(|k| branch(is_narrow, narrow[k], wide[k]));
    let at_high = at_low * ratio;
    let bends = [-(at_low * excess), -(at_high * (finite(high) + at_high))];
    vec![
        a.equals(b).select(f64::NEG_INFINITY, b.lt(a).select(f64::NAN, value)),
        -is_mirrored.select(at_high, at_low),
        is_mirrored.select(at_low, at_high),
        is_mirrored.select(bends[1], bends[0]),
        is_mirrored.select(bends[0], bends[1]),
    ]
}

/// The logarithm of the mass, the density at `low` over the mass, and that less `low`.
///
/// `ratio` is the density at `high` over that at `low`.
fn wide_mass(low: Real, high: Real, ratio: Real) -> [Real; 3] {
    let [near, far] = [low.abs(), high].map(|x| Tail::new(x * FRAC_1_SQRT_2));
    let (is_tail, beyond) = (low.gt(0.0), ratio * far.derivative(0));
    let scaled = 0.5 * (near.derivative(0) + is_tail.select(-beyond, beyond));
    let Side { ln_mass, hazard } = Side::new(low, scaled);
    // The hazard tends to `low`, so their difference comes from the slope of erfcx.
    let excess = (low * beyond - FRAC_1_SQRT_2 * near.derivative(1)) * hazard * (0.5 / PEAK);
    [ln_mass, hazard, is_tail.select(excess, hazard - low)]
}

/// As [`wide_mass`], by integrating the density's Taylor series about the middle. Its terms are
/// Hermite polynomials (DLMF 18.12.16).
fn narrow_mass(low: Real, width: Real, middle: Real) -> [Real; 3] {
    let half = 0.5 * width;
    let (tilt, square) = (middle * half, half.squared());
    let (mut previous, mut term, mut factorial) = (Real::from(1.0), tilt, 2.0);
    let mut rest = Real::from(0.0);
    for n in 2..=16 {
        (previous, term) = (term, tilt * term - f64::from(n - 1) * square * previous);
        factorial *= f64::from(n + 1);
        if n % 2 == 0 {
            rest = term.mul_add(1.0 / factorial, rest);
        }
    }
    let scaled = width.mul_add(rest, width);
    let hazard = (tilt - 0.5 * square).exp() / scaled;
    [(PEAK * scaled).ln() - 0.5 * middle * middle, hazard, hazard - low]
}

fn ln_mass_partials(arguments: &[Real], output: usize) -> Vec<Real> {
    let [by_a, by_b, by_aa, by_bb] = [1, 2, 3, 4].map(|k| LN_MASS.output(k, arguments));
    let by_ab = -(by_a * by_b);
    let [at_a, at_b] = [finite(arguments[0]) + 2.0 * by_a, finite(arguments[1]) + 2.0 * by_b];
    match output {
        0 => vec![by_a, by_b],
        1 => vec![by_aa, by_ab],
        2 => vec![by_ab, by_bb],
        3 => vec![-(by_aa * at_a) - by_a, -(by_ab * at_a)],
        _ => vec![-(by_ab * at_b), -(by_bb * at_b) - by_b],
    }
}

/// The `x` at which `Φ(x) = p`.
pub fn normal_quantile(p: Real) -> Real {
    QUANTILE.call(&[p])
}

family!(QUANTILE, "normal_quantile", quantile_body, |_, [x, slope]| x * slope * slope);

/// The variable `w` is that of Giles, *Approximating the erfinv function* (2011).
fn quantile_body(p: Real) -> [Real; 2] {
    let (w, offset) = (-(4.0 * p * (1.0 - p)).ln(), p - 0.5);
    let centre = offset * (w - 3.0).polynomial(&coefficients::QUANTILE_CENTRE);
    let v = -p.min(1.0 - p).ln();
    let tail = v.sqrt() * (at_most(v, 750.0).ln() - 4.0).polynomial(&coefficients::QUANTILE_TAIL);
    let x = branch(w.lt(6.0), centre, offset.lt(0.0).select(-tail, tail));
    [x, (0.5 * x * x).exp() * PEAK.recip()]
}
