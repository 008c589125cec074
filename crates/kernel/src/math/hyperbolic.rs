//! The hyperbolic functions and their inverses.

use std::f64::consts::LN_2;

use super::support::{family, finite, odd, odd_series};
use super::{coefficients, exp_m1, ln_1p};
use crate::Real;

/// Beyond this, `x² ± 1` rounds to `x²`, which may overflow.
const LARGE: f64 = 1e9;

/// The hyperbolic sine. It overflows where `exp |x|` does.
pub fn sinh(x: Real) -> Real {
    SINH.call(&[x])
}

family!(SINH, "sinh", sinh_body, |x, _| cosh(x));

fn sinh_body(x: Real) -> [Real; 1] {
    let exp = x.abs().exp();
    let far = odd(x, exp.mul_add(0.5, -(0.5 / exp)));
    [x.abs().lt(1.0).select(odd_series(x, &coefficients::SINH), far)]
}

/// The hyperbolic cosine. It overflows where `exp |x|` does.
pub fn cosh(x: Real) -> Real {
    COSH.call(&[x])
}

family!(COSH, "cosh", cosh_body, |x, _| sinh(x));

fn cosh_body(x: Real) -> [Real; 1] {
    let exp = x.abs().exp();
    [exp.mul_add(0.5, 0.5 / exp)]
}

/// The hyperbolic tangent.
pub fn tanh(x: Real) -> Real {
    TANH.call(&[x])
}

family!(TANH, "tanh", tanh_body, |_, [tanh, slope]| -2.0 * tanh * slope);

fn tanh_body(x: Real) -> [Real; 2] {
    let exponent = -2.0 * x.abs();
    let (exp, less_one) = (exponent.exp(), exp_m1(exponent));
    // The slope is not 1 − tanh², which has no digits left by x = 19.
    [odd(x, less_one / (-2.0 - less_one)), 4.0 * exp / (1.0 + exp).squared()]
}

/// The inverse hyperbolic sine.
pub fn asinh(x: Real) -> Real {
    ASINH.call(&[x])
}

family!(ASINH, "asinh", asinh_body, |_, [_, slope, _]| 2.0 * slope.powi(3) - 3.0 * slope.powi(5));

fn asinh_body(x: Real) -> [Real; 3] {
    let (size, root) = (x.abs(), x.mul_add(x, 1.0).sqrt());
    let is_large = size.gt(LARGE);
    let ln = ln_1p(is_large.select(size - 1.0, size + x.squared() / (1.0 + root)));
    let slope = is_large.select(size, root).recip();
    [odd(x, is_large.select(ln + LN_2, ln)), slope, -(finite(x) * slope) * slope.squared()]
}

/// The inverse hyperbolic cosine.
pub fn acosh(x: Real) -> Real {
    ACOSH.call(&[x])
}

family!(ACOSH, "acosh", acosh_body, |_, [_, slope, _]| 2.0 * slope.powi(3) + 3.0 * slope.powi(5));

fn acosh_body(x: Real) -> [Real; 3] {
    let root = x.lt(1.0).select(f64::NAN, x.mul_add(x, -1.0).sqrt());
    let is_large = x.gt(LARGE);
    let ln = ln_1p(is_large.select(x - 1.0, x - 1.0 + root));
    let slope = is_large.select(x, root).recip();
    [is_large.select(ln + LN_2, ln), slope, -(finite(x) * slope) * slope.squared()]
}

/// The inverse hyperbolic tangent.
pub fn atanh(x: Real) -> Real {
    ATANH.call(&[x])
}

family!(ATANH, "atanh", atanh_body, |x, [_, slope]| 2.0 * x * slope.squared());

fn atanh_body(x: Real) -> [Real; 2] {
    let size = x.abs();
    [odd(x, 0.5 * ln_1p(2.0 * size / (1.0 - size))), (-x).mul_add(x, 1.0).recip()]
}
