//! The inverse of the distribution function on one interval, as a polynomial.
//!
//! The density at Chebyshev points gives the distribution function at the same points. Every
//! second one is interpolated, with the axes swapped, and the others measure the error.

use std::array::from_fn;
use std::f64::consts::PI;
use std::sync::LazyLock;

/// The degree of the polynomials.
pub(super) const DEGREE: usize = 8;

/// The number of points at which an interval needs the density.
pub(super) const POINTS: usize = 2 * DEGREE + 1;

/// The largest `|F(x(u)) - u|` that interpolation may add.
const TOLERANCE: f64 = 1e-12;

/// A probability that no uniform number resolves.
pub(super) const NEGLIGIBLE: f64 = 1e-17;

/// The least slope of a polynomial, which keeps it rising through its own rounding errors.
const LEAST_SLOPE: f64 = 0.125;

/// The Chebyshev points of [0, 1], and the weights that integrate from 0 up to each.
struct Rule {
    points: [f64; POINTS],
    /// For each point, its weight in each of the integrals.
    weights: [[f64; POINTS]; POINTS],
}

static RULE: LazyLock<Rule> = LazyLock::new(|| {
    let angle = |j: usize| PI * j as f64 / (POINTS - 1) as f64;
    let halved = |j: usize| if j == 0 || j == POINTS - 1 { 0.5 } else { 1.0 };
    // The integral of cos(k a) sin(a) / 2 from 0 to `to`.
    let integral = |k: usize, to: f64| {
        let of_sine = |m: f64| if m == 0.0 { 0.0 } else { (1.0 - (m * to).cos()) / m };
        0.25 * (of_sine(1.0 + k as f64) + of_sine(1.0 - k as f64))
    };
    let weight = |j: usize, to: usize| {
        let term = |k: usize| halved(k) * (k as f64 * angle(j)).cos() * integral(k, angle(to));
        halved(j) * (0..POINTS).map(term).sum::<f64>() / DEGREE as f64
    };
    Rule {
        points: from_fn(|j| (0.5 * angle(j)).sin().powi(2)),
        weights: from_fn(|j| from_fn(|to| weight(j, to))),
    }
});

/// An interval, in which the share `s` of its mass lies below `low + (high - low) p(s)`.
pub(super) struct Piece {
    pub(super) low: f64,
    pub(super) high: f64,
    pub(super) mass: f64,
    /// Those of `p`, from the first power on.
    pub(super) coefficients: [f64; DEGREE],
}

/// What becomes of an interval.
pub(super) enum Fit {
    Good(Piece),
    Empty,
    TooWide,
}

/// The spacing of the `f64`s in an interval, or a little more.
fn grain(low: f64, high: f64) -> f64 {
    (f64::EPSILON * low.abs().max(high.abs())).max(1e-300)
}

/// The points of an interval. The outermost stay clear of a jump or pole at its ends.
pub(super) fn points(low: f64, high: f64) -> [f64; POINTS] {
    let width = high - low;
    let inset = |end: f64| (2.0 * f64::EPSILON * end.abs()).max(1e-15 * width).min(0.5 * width);
    let (first, last) = (low + inset(low), high - inset(high));
    RULE.points.map(|point| (low + width * point).max(first).min(last))
}

/// Fits an interval, from the `density` at its [`points`].
pub(super) fn fit(low: f64, high: f64, density: [f64; POINTS]) -> Fit {
    let (width, grain) = (high - low, grain(low, high));
    let top = density.iter().fold(0.0, |top: f64, &f| top.max(f));
    if top * width < NEGLIGIBLE {
        return Fit::Empty;
    }
    let mut below = [0.0; POINTS];
    for (f, weights) in density.iter().zip(&RULE.weights) {
        below.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += f * weight);
    }
    let mean = below[POINTS - 1];
    let piece = |coefficients| Fit::Good(Piece { low, high, mass: mean * width, coefficients });
    if width <= 16.0 * grain {
        return piece(from_fn(|k| f64::from(k == 0)));
    }
    let shares = below.map(|sum| sum / mean);
    let coefficients = interpolate(from_fn(|j| shares[2 * j]), from_fn(|j| RULE.points[2 * j]));
    // No fit can be better than the rounding of the points themselves.
    let allowed = TOLERANCE + top * grain;
    let close = |j: usize| {
        let fitted = coefficients.iter().rev().fold(0.0, |sum, c| (sum + c) * shares[j]);
        (fitted - RULE.points[j]).abs() * width * top <= allowed
    };
    match (1..POINTS).step_by(2).all(close) && rises(&coefficients) {
        true => piece(coefficients),
        false => Fit::TooWide,
    }
}

/// The polynomial through the points `(s, y)`, of which the first is the origin.
fn interpolate(s: [f64; DEGREE + 1], mut y: [f64; DEGREE + 1]) -> [f64; DEGREE] {
    // Newton's divided differences, which are then multiplied out.
    for order in 1..=DEGREE {
        for j in (order..=DEGREE).rev() {
            y[j] = (y[j] - y[j - 1]) / (s[j] - s[j - order]);
        }
    }
    for order in (1..DEGREE).rev() {
        for j in order..DEGREE {
            y[j] -= s[order] * y[j + 1];
        }
    }
    from_fn(|k| y[k + 1])
}

/// Whether the slope is provably high enough on all of [0, 1]. A polynomial is nowhere below the
/// least of its coefficients in Bernstein's basis.
fn rises(coefficients: &[f64; DEGREE]) -> bool {
    let mut binomial = 1.0;
    let mut slope: [f64; DEGREE] = from_fn(|k| {
        let scaled = (k + 1) as f64 * coefficients[k] / binomial;
        binomial *= (DEGREE - 1 - k) as f64 / (k + 1) as f64;
        scaled
    });
    for round in 1..DEGREE {
        for k in (round..DEGREE).rev() {
            slope[k] += slope[k - 1];
        }
    }
    // Horner's rule errs in proportion to the size of the coefficients.
    let size: f64 = coefficients.iter().map(|c| c.abs()).sum();
    size <= 4.0 && slope.iter().all(|&slope| slope >= LEAST_SLOPE)
}
