//! Exponentials and logarithms that keep the digits which the plain formulas cancel.

use super::coefficients;
use super::support::{at_most, derived, even_polynomial, family, ln_1p_correction, odd};
use crate::{Function, Real, branch};

/// `ln(1 + x)`.
pub fn ln_1p(x: Real) -> Real {
    LN_1P.call(&[x])
}

family!(LN_1P, "ln_1p", ln_1p_body, |_, [_, slope]| -slope.squared());

fn ln_1p_body(x: Real) -> [Real; 2] {
    [(1.0 + x).ln() + ln_1p_correction(x), (1.0 + x).recip()]
}

/// `eˣ − 1`.
pub fn exp_m1(x: Real) -> Real {
    EXP_M1.call(&[x])
}

family!(EXP_M1, "exp_m1", exp_m1_body, |x, _| x.exp());

fn exp_m1_body(x: Real) -> [Real; 1] {
    let near = x.squared().mul_add(x.polynomial(&coefficients::EXPREL), x);
    [x.abs().lt(1.0).select(near, x.exp() - 1.0)]
}

/// `(eˣ − 1) / x`, which is 1 at zero. It overflows where `eˣ` does.
pub fn exprel(x: Real) -> Real {
    EXPREL.call(&[x])
}

family!(EXPREL, "exprel", |x| [0, 1, 2].map(|k| exprel_derivative(x, k)), |x, _| {
    exprel_derivative(x, 3)
});

fn exprel_derivative(x: Real, order: usize) -> Real {
    let series = [&[1.0][..], &coefficients::EXPREL].concat();
    let (exp, r) = (x.exp(), at_most(x, 1000.0).recip());
    // Each has one term in eˣ, so that overflow gives infinity and not a difference of two.
    let far = match order {
        0 => exp - 1.0,
        1 => exp * (1.0 - r) + r,
        2 => exp * r.polynomial(&[1.0, -2.0, 2.0]) - 2.0 * r.squared(),
        _ => exp * r.polynomial(&[1.0, -3.0, 6.0, -6.0]) + 6.0 * r.powi(3),
    };
    branch(x.abs().lt(1.0), x.polynomial(&derived(&series, order)), far * r)
}

/// `ln((eˣ − 1) / x)`, which is 0 at zero and never overflows.
pub fn ln_exprel(x: Real) -> Real {
    LN_EXPREL.call(&[x])
}

family!(LN_EXPREL, "ln_exprel", |x| [0, 1, 2].map(|k| ln_exprel_derivative(x, k)), |x, _| {
    ln_exprel_derivative(x, 3)
});

fn ln_exprel_derivative(x: Real, order: usize) -> Real {
    let even = even_polynomial(x, &[&[0.0][..], &coefficients::LN_EXPREL].concat(), order);
    // The closed forms are taken at −|x|, since ln_exprel(x) = x + ln_exprel(−x).
    let (exp, r, is_positive) = ((-x.abs()).exp(), x.abs().recip(), x.gt(0.0));
    let (value, odds) = (((1.0 - exp) * r).ln(), exp / (1.0 - exp));
    let (near, far) = match order {
        0 => (x.mul_add(0.5, even), is_positive.select(x + value.max(-1000.0), value)),
        1 => (0.5 + even, is_positive.select(1.0 - (r - odds), r - odds)),
        2 => (even, r.squared() - odds.mul_add(odds, odds)),
        _ => (even, odd(x, odds.polynomial(&[0.0, 1.0, 3.0, 2.0]) - 2.0 * r.powi(3))),
    };
    branch(x.abs().lt(2.0), near, far)
}

/// `ln(eᵃ + eᵇ)`, without overflow.
pub fn log_add_exp(a: Real, b: Real) -> Real {
    LOG_ADD_EXP.call(&[a, b])
}

/// The outputs are the value and the share of each term in the sum.
static LOG_ADD_EXP: Function = Function {
    name: "log_add_exp",
    body: |arguments| {
        let (a, b) = (arguments[0], arguments[1]);
        let ratio = a.equals(b).select(0.0, -(a - b).abs()).exp();
        let major = (1.0 + ratio).recip();
        let minor = ratio * major;
        vec![a.max(b) + ln_1p(ratio), a.gt(b).select(major, minor), a.gt(b).select(minor, major)]
    },
    partials: |arguments, output| {
        let [p, q] = [1, 2].map(|k| LOG_ADD_EXP.output(k, arguments));
        match output {
            0 => vec![p, q],
            1 => vec![p * q, -(p * q)],
            _ => vec![-(p * q), p * q],
        }
    },
};
