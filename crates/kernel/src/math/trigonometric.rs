//! The tangent and the inverse trigonometric functions.

use std::f64::consts::{FRAC_PI_2, PI};

use super::coefficients;
use super::power::{HYPOT, larger_and_ratio};
use super::support::{family, finite, odd, odd_series};
use crate::{Function, Real};

/// The tangent.
pub fn tan(x: Real) -> Real {
    TAN.call(&[x])
}

family!(TAN, "tan", |x| [x.sin() / x.cos()], |_, [tan]| tan.mul_add(tan, 1.0));

/// The inverse tangent.
pub fn atan(x: Real) -> Real {
    ATAN.call(&[x])
}

family!(ATAN, "atan", atan_body, |_, [_, slope, _]| slope.squared() * (6.0 - 8.0 * slope));

fn atan_body(x: Real) -> [Real; 3] {
    let is_steep = x.abs().gt(1.0);
    let angle = odd_series(is_steep.select(x.abs().recip(), x.abs()), &coefficients::ATAN);
    let slope = x.mul_add(x, 1.0).recip();
    [odd(x, is_steep.select(FRAC_PI_2 - angle, angle)), slope, -2.0 * (finite(x) * slope) * slope]
}

/// The angle of the point `(x, y)`, from −π to π. Its derivatives at the origin are zero.
pub fn atan2(y: Real, x: Real) -> Real {
    ATAN2.call(&[y, x])
}

static ATAN2: Function = Function {
    name: "atan2",
    body: |arguments| {
        let (y, x) = (arguments[0], arguments[1]);
        // The sign bit tells the two sides of the cut apart, also for a zero.
        let is_plus = |v: Real| v.to_bits().equals(v.abs().to_bits());
        let (_, ratio) = larger_and_ratio(x, y);
        let is_origin = x.equals(0.0) & y.equals(0.0);
        let angle = odd_series(is_origin.select(0.0, ratio), &coefficients::ATAN);
        let angle = y.abs().gt(x.abs()).select(FRAC_PI_2 - angle, angle);
        let angle = is_plus(x).select(angle, PI - angle);
        vec![is_plus(y).select(angle, -angle)]
    },
    partials: |arguments, _| {
        let [cos, sin, r] = [1, 2, 3].map(|k| HYPOT.output(k, &[arguments[1], arguments[0]]));
        vec![cos * r, -(sin * r)]
    },
};

/// The inverse sine.
pub fn asin(x: Real) -> Real {
    ASIN.call(&[x])
}

family!(ASIN, "asin", asin_body, |x, [_, slope]| x * slope.powi(3));

fn asin_body(x: Real) -> [Real; 2] {
    let angle = reduced_asin(x);
    let value = x.abs().le(0.5).select(angle, odd(x, angle.mul_add(-2.0, FRAC_PI_2)));
    [value, (-x).mul_add(x, 1.0).sqrt().recip()]
}

/// The inverse cosine.
pub fn acos(x: Real) -> Real {
    ACOS.call(&[x])
}

family!(ACOS, "acos", acos_body, |x, _| -ASIN.output(1, &[x]));

fn acos_body(x: Real) -> [Real; 1] {
    let angle = reduced_asin(x);
    let outer = x.lt(0.0).select(angle.mul_add(-2.0, PI), 2.0 * angle);
    [x.abs().le(0.5).select(FRAC_PI_2 - angle, outer)]
}

/// `asin x` up to `|x| = ½`, and `acos(|x|) / 2` beyond.
fn reduced_asin(x: Real) -> Real {
    let sine = x.abs().le(0.5).select(x, x.abs().mul_add(-0.5, 0.5).sqrt());
    odd_series(sine, &coefficients::ASIN)
}
