//! Faddeeva's function `w(z) = exp(−z²) erfc(−iz)` (DLMF §7.2).
//!
//! Both approximations are the first terms of the expansion at infinity plus a remainder `T`, a
//! polynomial in a variable that maps their region to a disc or an interval, after Weideman, SIAM
//! J. Numer. Anal. 31 (1994) 1497. In `w′ = −2zw + 2i/√π` and `w″ = −2w − 2zw′` those first terms
//! cancel on paper, so one polynomial gives all three at any distance.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::coefficients::{self, DAWSON_POLE, FADDEEVA_POLE, FADDEEVA_STRIP};
use super::support::{exp_square, finite};
use crate::{Complex, Function, Real, branch};

const FRAC_1_SQRT_PI: f64 = 0.5 * FRAC_2_SQRT_PI;

/// `w(z)` for `Im z ≥ 0`. The real part, which is the Voigt profile, is accurate on its own even
/// where it is far smaller than the imaginary part. Beyond `|z| = 1e154` the result is zero.
pub fn faddeeva(z: Complex) -> Complex {
    derivative(0, z)
}

/// `w(z)` in the whole plane, by `w(z) = 2 exp(−z²) − w(−z)` below the real axis.
pub fn faddeeva_entire(z: Complex) -> Complex {
    let is_below = z.im.lt(0.0);
    let w = faddeeva(Complex::new(is_below.select(-z.re, z.re), is_below.select(-z.im, z.im)));
    let gauss = Complex::new((z.im - z.re) * (z.im + z.re), -2.0 * z.re * z.im).exp();
    let part =
        |gauss: Real, w: Real| branch(is_below, 2.0 * gauss, 0.0.into()) + is_below.select(-w, w);
    Complex::new(part(gauss.re, w.re), part(gauss.im, w.im))
}

fn derivative(order: usize, z: Complex) -> Complex {
    if order > 2 {
        return (z * derivative(2, z) + derivative(1, z) * 2.0) * -2.0;
    }
    let [re, im] = [0, 1].map(|part| FADDEEVA.output(2 * order + part, &[z.re, z.im]));
    Complex { re, im }
}

/// The outputs are the real and imaginary parts of `w`, `w′` and `w″`.
static FADDEEVA: Function = Function {
    name: "faddeeva",
    body: |arguments| {
        let z = Complex::new(finite(arguments[0]), finite(arguments[1]));
        // In a fit Im z depends on parameters alone, so that all events take the same side.
        let is_low = arguments[1].lt(FADDEEVA_STRIP);
        let sides = within_strip(z).into_iter().zip(above_strip(z));
        sides.flat_map(|(a, b)| [branch(is_low, a.re, b.re), branch(is_low, a.im, b.im)]).collect()
    },
    partials: |arguments, output| {
        let next = derivative(output / 2 + 1, Complex::new(arguments[0], arguments[1]));
        if output % 2 == 0 { vec![next.re, -next.im] } else { vec![next.im, next.re] }
    },
};

/// `√π K w = s + s² + (1 − κ) s³ + (1 − 3κ) s⁴ + s⁵ T`, with `s = K / (K − iz)` and `κ = 1 / 2K²`.
fn above_strip(z: Complex) -> [Complex; 3] {
    const K: f64 = FADDEEVA_POLE;
    const KAPPA: f64 = 0.5 / (K * K);
    let shifted = Complex::new(z.im + K, z.re);
    let s = shifted * (K / shifted.norm_squared());
    let (square, rest) = (s * s, -s + 1.0);
    let remainder = polynomial(s * -2.0 + 1.0, &coefficients::FADDEEVA);
    let r = s * (s * remainder + (1.0 - 3.0 * KAPPA)) + (1.0 - KAPPA);
    let h = rest * remainder - (1.0 - 3.0 * KAPPA);
    [
        (square * (s * r + 1.0) + s) * (FRAC_1_SQRT_PI / K),
        (square * (square * h - (s * (2.0 * KAPPA) + KAPPA))).times_i() * -FRAC_2_SQRT_PI,
        square * s * ((r + 2.0) * KAPPA + rest * h) * (-2.0 * FRAC_2_SQRT_PI * K),
    ]
}

/// `w = exp(−z²) + 2i D / √π`. Dawson's integral `D` is real on the axis, so its imaginary part
/// keeps its digits however small `Im z` is.
///
/// `2L² D = z s (1 + (1 + κ) s + s² T)`, with `s = L² / (L² + z²)` and `κ = 1 / 2L²`.
fn within_strip(z: Complex) -> [Complex; 3] {
    const KAPPA: f64 = 0.5 / DAWSON_POLE;
    // Dividing through by the real part keeps z⁴ from overflowing.
    let real = z.re.mul_add(z.re, DAWSON_POLE - z.im.squared());
    let slope = z.re * (-2.0 * z.im) / real;
    let (turn, size) = (Complex::new(1.0, slope), DAWSON_POLE / (real * slope.mul_add(slope, 1.0)));
    let (s, zs) = (turn * size, z * turn * size);
    let remainder = polynomial(s * -2.0 + 1.0, &coefficients::DAWSON);
    let r = s * remainder + (1.0 + KAPPA);
    let h = (s - 1.0) * remainder + (1.0 + KAPPA);
    let dawson = [zs * (s * r + 1.0) * KAPPA, s * (s * h - KAPPA), zs * s * (r * KAPPA + h) * -2.0];

    let near = Complex::new(z.re.clamp(-40.0, 40.0), z.im);
    let gauss =
        Complex::new(z.im.squared(), near.re * (-2.0 * z.im)).exp() * exp_square(z.re, -1.0);
    let gauss = [gauss, gauss * near * -2.0, gauss * (near * near * 4.0 - 2.0)];
    std::array::from_fn(|k| gauss[k] + dawson[k].times_i() * FRAC_2_SQRT_PI)
}

/// A real polynomial of a complex number, at half the cost of Horner's rule: divide it by the real
/// quadratic that vanishes at `t` (Knuth, *Seminumerical Algorithms*, §4.6.4).
fn polynomial(t: Complex, coefficients: &[f64]) -> Complex {
    let (trace, norm) = (2.0 * t.re, -t.norm_squared());
    let [rest @ .., next, top] = coefficients else { unreachable!("there are two coefficients") };
    let start = (Real::from(*top), Real::from(*next));
    let (a, b) =
        rest.iter().rev().fold(start, |(a, b), &c| (trace.mul_add(a, b), norm.mul_add(a, c)));
    t * a + b
}
