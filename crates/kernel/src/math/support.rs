//! What the special functions share.

use crate::{Real, Traced, Type};

/// Declares a [`crate::Function`] of one argument. `$body` gives an array of the value and its
/// successive derivatives, and `$next` gives the derivative after those, from the argument and
/// that array.
macro_rules! family {
    ($visibility:vis $name:ident, $label:literal, $body:expr, $next:expr) => {
        $visibility static $name: $crate::Function = $crate::Function {
            name: $label,
            body: |x| $crate::math::support::outputs($body, x[0]),
            partials: |x, output| $crate::math::support::slope(&$name, $body, $next, x[0], output),
        };
    };
}

pub(super) use family;

pub(super) fn outputs<const N: usize>(body: fn(Real) -> [Real; N], x: Real) -> Vec<Real> {
    body(x).to_vec()
}

/// The derivative of one output of a [`family`], whose body is there to give their number.
pub(super) fn slope<const N: usize>(
    function: &'static crate::Function,
    _body: fn(Real) -> [Real; N],
    next: fn(Real, [Real; N]) -> Real,
    x: Real,
    output: usize,
) -> Vec<Real> {
    let outputs = std::array::from_fn(|k| function.output(k, &[x]));
    vec![outputs.get(output + 1).copied().unwrap_or_else(|| next(x, outputs))]
}

/// `x`, or `limit` if that is less. NaN stays NaN.
pub(super) fn at_most(x: Real, limit: f64) -> Real {
    Real::from(limit).min(x)
}

/// `x` with the largest numbers in place of the infinities, so that zero times it is zero.
pub(super) fn finite(x: Real) -> Real {
    let largest = if x.node().ty() == Type::F32 { f32::MAX.into() } else { f64::MAX };
    x.clamp(-largest, largest)
}

/// An odd function of `x`, from its value at `|x|`.
pub(super) fn odd(x: Real, at_magnitude: Real) -> Real {
    x.lt(0.0).select(-at_magnitude, at_magnitude)
}

/// `x + x³ p(x²)`.
pub(super) fn odd_series(x: Real, p: &[f64]) -> Real {
    let square = x.squared();
    (x * square).mul_add(square.polynomial(p), x)
}

/// The coefficients of a polynomial's derivative of some order.
pub(super) fn derived(coefficients: &[f64], order: usize) -> Vec<f64> {
    let falling = |k: usize| (k + 1 - order..=k).product::<usize>() as f64;
    (order..coefficients.len()).map(|k| falling(k) * coefficients[k]).collect()
}

/// A derivative of the even polynomial `p(x²)`.
pub(super) fn even_polynomial(x: Real, p: &[f64], order: usize) -> Real {
    let in_x: Vec<f64> = p.iter().flat_map(|&c| [c, 0.0]).collect();
    let terms: Vec<f64> = derived(&in_x, order).into_iter().skip(order % 2).step_by(2).collect();
    let sum = x.squared().polynomial(&terms);
    if order % 2 == 1 { x * sum } else { sum }
}

/// A derivative, up to the third, of `p(x²/32 − 1)`. Over `|x| ≤ 8` that variable keeps the terms
/// as small as their sum, where those of a series in `x²` are hundreds of times larger.
pub(super) fn centred_polynomial(x: Real, p: &[f64], order: usize) -> Real {
    let t = x.squared().mul_add(1.0 / 32.0, -1.0);
    let by_half_square = |order: usize| {
        let scale = 16f64.powi(-(order as i32));
        t.polynomial(&derived(p, order).iter().map(|c| c * scale).collect::<Vec<_>>())
    };
    match order {
        0 => by_half_square(0),
        1 => x * by_half_square(1),
        2 => x.squared().mul_add(by_half_square(2), by_half_square(1)),
        _ => x * x.squared().mul_add(by_half_square(3), 3.0 * by_half_square(2)),
    }
}

/// `exp(scale x²)` without the rounding error of the square. `scale` is a power of two, up to its
/// sign, and at least ½ in size.
pub(super) fn exp_square(x: Real, scale: f64) -> Real {
    let x = at_most(x.abs(), 40.0);
    let square = x.squared();
    (scale * square).exp() * x.mul_add(x, -square).mul_add(scale, 1.0)
}

/// What `ln(1 + x)` loses when `1 + x` is rounded. Where that logarithm is infinite, it is one.
pub(super) fn ln_1p_correction(x: Real) -> Real {
    let sum = 1.0 + x;
    ((x - (sum - 1.0)) / sum).min(1.0)
}
