//! Powers, roots, lengths and signs.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use super::support::{family, odd};
use crate::{Function, Int, Real, branch};

/// `xʸ`, as in C and NumPy: a negative `x` needs a whole `y`, and `x⁰` and `1ʸ` are always 1.
///
/// A small constant `y` that is whole or half of a whole costs only products and a square root.
/// At `x = 0` the derivatives are the limits from above. For `x < 0`, those by `y` use `ln |x|`.
pub fn pow(x: Real, y: impl Into<Real>) -> Real {
    let y = y.into();
    match y.number().filter(|y| y.abs() <= 32.0) {
        Some(whole) if whole.fract() == 0.0 => x.powi(whole as i32),
        Some(half) if half.fract().abs() == 0.5 => HALF_POWER.call(&[x, y]),
        _ => POW.call(&[x, y]),
    }
}

/// The product rule on `xⁿ √x` would give `0 × ∞` at zero.
static HALF_POWER: Function = Function {
    name: "pow",
    body: |arguments| {
        let (x, y) = (arguments[0], arguments[1].number().expect("the power is a constant"));
        let magnitude = x.powi(y.abs() as i32) * x.sqrt();
        vec![if y < 0.0 { magnitude.recip() } else { magnitude }]
    },
    partials: |arguments, _| {
        let (x, y) = (arguments[0], arguments[1]);
        vec![y * pow(x, y - 1.0), 0.0.into()]
    },
};

/// The outputs are `f`, `f_x`, `f_y`, `f_xx`, `f_xy` and `f_yy`.
pub(super) static POW: Function = Function { name: "pow", body: pow_body, partials: pow_partials };

fn pow_body(arguments: &[Real]) -> Vec<Real> {
    let (x, y) = (arguments[0], arguments[1]);
    let exponent = y * x.ln();
    let (f, ln, r) = (exponent.exp(), x.ln(), x.recip());
    let by_x = y * (f * r);
    let usual = [f, by_x, f * ln, (y - 1.0) * by_x * r, f * r * (1.0 + exponent), f * ln * ln];

    let ln = x.abs().ln();
    let [f, once, twice] = [0.0, 1.0, 2.0].map(|lower| careful_pow(x, y - lower));
    let times = |a: Real, b: Real| a.equals(0.0).select(a, a * b);
    let rare = [
        f,
        times(y, once),
        times(f, ln),
        times(y * (y - 1.0), twice),
        times(once, 1.0 + times(y, ln)),
        times(f, ln.squared()),
    ];
    // The exponent's rounding costs about as many units in the last place as it is large. Zeros,
    // infinities and negative bases fail this test too.
    let is_usual = exponent.abs().lt(16.0);
    usual.into_iter().zip(rare).map(|(usual, rare)| branch(is_usual, usual, rare)).collect()
}

fn pow_partials(arguments: &[Real], output: usize) -> Vec<Real> {
    let (x, y) = (arguments[0], arguments[1]);
    let at = |k, lower: f64| POW.output(k, &[x, y - lower]);
    let xxy = || (2.0 * y - 1.0) * at(0, 2.0) + y * (y - 1.0) * at(2, 2.0);
    let xyy = || 2.0 * at(2, 1.0) + y * at(5, 1.0);
    match output {
        0 => vec![at(1, 0.0), at(2, 0.0)],
        1 => vec![at(3, 0.0), at(4, 0.0)],
        2 => vec![at(4, 0.0), at(5, 0.0)],
        3 => vec![y * at(3, 1.0), xxy()],
        4 => vec![xxy(), xyy()],
        _ => vec![xyy(), at(5, 0.0).equals(0.0).select(0.0, at(5, 0.0) * x.abs().ln())],
    }
}

/// `xʸ` for any arguments, with the exponent carried in two numbers.
fn careful_pow(x: Real, y: Real) -> Real {
    let (x, y) = (x.to_f64(), y.to_f64());
    let (ln, ln_rest) = long_ln(x.abs());
    let exponent = y * ln;
    let rest = y.mul_add(ln_rest, y.mul_add(ln, -exponent));
    let magnitude = exponent.exp() * exponent.abs().lt(1000.0).select(1.0 + rest, 1.0);
    let magnitude = (y.equals(0.0) | x.abs().equals(1.0)).select(1.0, magnitude);
    let is_whole = |y: Real| y.floor().equals(y);
    let not_whole = x.is_finite().select(f64::NAN, magnitude);
    let negative = is_whole(y).select(is_whole(0.5 * y).select(magnitude, -magnitude), not_whole);
    x.lt(0.0).select(negative, magnitude)
}

/// `ln x` and what its rounding lost, from `x = 2ᵏ m` with `m` near 1.
fn long_ln(x: Real) -> (Real, Real) {
    const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
    let is_normal = x.ge(f64::MIN_POSITIVE) & x.is_finite();
    let biased = (x.to_bits() + Int::wide(1f64.to_bits() - FRAC_1_SQRT_2.to_bits())) >> 52;
    let mantissa = Real::from_bits(x.to_bits() - ((biased - 1023) << 52));
    let k = is_normal.select(biased.to_u32().to_f64() - 1023.0, 0.0);
    let (coarse, fine) = (k * LN_2, is_normal.select(mantissa, x).ln());
    let ln = coarse + fine;
    (ln, k.mul_add(LN_2_REST, k.mul_add(LN_2, -coarse)) + ((coarse - ln) + fine))
}

/// The real cube root.
pub fn cbrt(x: Real) -> Real {
    CBRT.call(&[x])
}

family!(CBRT, "cbrt", cbrt_body, |x, [_, slope]| (-2.0 / 3.0) * slope / x);

fn cbrt_body(x: Real) -> [Real; 2] {
    let guess = (x.abs().ln() * (1.0 / 3.0)).exp();
    let step = x.abs() / guess.squared() - guess;
    // Newton's step is NaN at zero and infinity, where the guess is exact.
    let root = step.equals(step).select(step.mul_add(1.0 / 3.0, guess), guess);
    [odd(x, root), (1.0 / 3.0) / root.squared()]
}

/// `√(x² + y²)`, without overflow or underflow. Its derivatives at the origin are zero.
pub fn hypot(x: Real, y: Real) -> Real {
    HYPOT.call(&[x, y])
}

/// The outputs are the length `h`, `x / h`, `y / h` and `1 / h`, all zero at the origin.
pub(super) static HYPOT: Function = Function {
    name: "hypot",
    body: |arguments| {
        let (x, y) = (arguments[0], arguments[1]);
        let (larger, ratio) = larger_and_ratio(x, y);
        let length = larger * ratio.mul_add(ratio, 1.0).sqrt();
        let cosine = |side: Real| side.abs().equals(length).select(sign(side), side / length);
        vec![length, cosine(x), cosine(y), length.equals(0.0).select(0.0, length.recip())]
    },
    partials: |arguments, output| {
        let [c, s, r] = [1, 2, 3].map(|k| HYPOT.output(k, arguments));
        match output {
            0 => vec![c, s],
            1 => vec![s * s * r, -(c * s * r)],
            2 => vec![-(c * s * r), c * c * r],
            _ => vec![-(c * r * r), -(s * r * r)],
        }
    },
};

/// The larger magnitude, and the smaller over it. The ratio of two zeros or infinities is 1.
pub(super) fn larger_and_ratio(x: Real, y: Real) -> (Real, Real) {
    // The opposite orders hand a NaN in either argument to one of the two.
    let (larger, smaller) = (x.abs().max(y.abs()), y.abs().min(x.abs()));
    (larger, smaller.equals(larger).select(1.0, smaller / larger))
}

/// −1, 0 or 1, with derivative zero.
pub fn sign(x: Real) -> Real {
    SIGN.call(&[x])
}

family!(SIGN, "sign", |x| [x.gt(0.0).select(1.0, x.lt(0.0).select(-1.0, x))], |_, _| 0.0.into());
