//! Bessel functions of the first kind (DLMF §10.2).
//!
//! They are polynomials below 8, and take Hankel's form beyond (DLMF 10.17.3). Once they
//! oscillate, errors are relative to the envelope, and not to the value near a zero.

use super::coefficients::{self, HANKEL_P0, HANKEL_P1, HANKEL_Q0, HANKEL_Q1};
use super::support::{centred_polynomial, family, finite, odd};
use crate::{Function, Real, branch};

/// Where the polynomials end.
const FAR: f64 = 8.0;

/// `J₀(x)`.
pub fn bessel_j0(x: Real) -> Real {
    J0.call(&[x])
}

family!(J0, "bessel_j0", j0_body, |x, _| -bessel_j1(x));

fn j0_body(x: Real) -> [Real; 1] {
    [branch(x.abs().lt(FAR), centred_polynomial(x, &coefficients::J0, 0), hankel(x)[0])]
}

/// `J₁(x)`.
pub fn bessel_j1(x: Real) -> Real {
    J1.call(&[x])
}

family!(J1, "bessel_j1", j1_body, |x, _| 0.25 * (bessel_jn(3, x) - 3.0 * bessel_j1(x)));

fn j1_body(x: Real) -> [Real; 2] {
    let [jinc, slope] = [0, 1].map(|order| centred_polynomial(x, &coefficients::JINC, order));
    let ([j0, j1], is_near) = (hankel(x), x.abs().lt(FAR));
    [
        branch(is_near, 0.5 * x * jinc, odd(x, j1)),
        branch(is_near, 0.5 * x.mul_add(slope, jinc), j0 - j1 * x.abs().recip()),
    ]
}

/// `2 J₁(x) / x`, which is 1 at zero.
pub fn jinc(x: Real) -> Real {
    JINC.call(&[x])
}

family!(JINC, "jinc", |x| [0, 1, 2].map(|k| jinc_derivative(x, k)), |x, _| jinc_derivative(x, 3));

fn jinc_derivative(x: Real, order: usize) -> Real {
    let ([j0, j1], r) = (hankel(x), x.abs().recip());
    let value = j1 * (2.0 * r);
    let first = (j0 - value) * (2.0 * r);
    let second = (-3.0 * r).mul_add(first, -value);
    let far = match order {
        0 => value,
        1 => odd(x, first),
        2 => second,
        _ => odd(x, 3.0 * r * (first * r - second) - first),
    };
    branch(x.abs().lt(FAR), centred_polynomial(x, &coefficients::JINC, order), far)
}

/// `J₀` and `J₁` at `|x| ≥ 8`.
fn hankel(x: Real) -> [Real; 2] {
    let (phase, r) = (finite(x.abs()), x.abs().recip());
    // Subtracting π/4 from a large phase would round it.
    let (sum, difference) = (phase.sin() + phase.cos(), phase.sin() - phase.cos());
    let series = |coefficients: &[f64]| r.squared().polynomial(coefficients);
    [
        r.sqrt() * (series(&HANKEL_P0) * sum - r * series(&HANKEL_Q0) * difference),
        r.sqrt() * (series(&HANKEL_P1) * difference + r * series(&HANKEL_Q1) * sum),
    ]
}

/// `Jₙ(x)` for a small `n`: beyond 8 the work grows as `n²`.
pub fn bessel_jn(n: u32, x: Real) -> Real {
    match n {
        0 => bessel_j0(x),
        1 => bessel_j1(x),
        _ => JN.call(&[x, f64::from(n).into()]),
    }
}

static JN: Function = Function {
    name: "bessel_jn",
    body: |arguments| {
        let (x, n) = (arguments[0], order(arguments));
        // The recurrence is stable upward only while the order is below the argument.
        let limit = FAR.max(n.into());
        vec![branch(x.abs().lt(limit), downward(n, x, limit), upward(n, x))]
    },
    partials: |arguments, _| {
        let (x, n) = (arguments[0], order(arguments));
        vec![0.5 * (bessel_jn(n - 1, x) - bessel_jn(n + 1, x)), 0.0.into()]
    },
};

fn order(arguments: &[Real]) -> u32 {
    arguments[1].number().expect("the order is a constant") as u32
}

/// By the recurrence DLMF 10.6.1.
fn upward(n: u32, x: Real) -> Real {
    let r = x.abs().recip();
    let [_, jn] = (1..n).fold(hankel(x), |[below, j], k| [j, f64::from(2 * k) * r * j - below]);
    if n % 2 == 1 { odd(x, jn) } else { jn }
}

/// By the same recurrence on `k! (2/x)ᵏ Jₖ(x)`, from an order so high that its Taylor series
/// hardly cancels for `|x|` up to `limit`.
fn downward(n: u32, x: Real, limit: f64) -> Real {
    let (quarter, top) = (-0.25 * x.squared(), (0.25 * limit * limit).ceil() as u32);
    let taylor = |order: u32| {
        let factors = (1..=18).rev().map(|k| f64::from(k * (order + k)).recip());
        factors.fold(Real::from(1.0), |sum, factor| (quarter * factor).mul_add(sum, 1.0))
    };
    let [scaled, _] = (n + 1..=top).rev().fold([taylor(top), taylor(top + 1)], |[j, above], k| {
        [(quarter * (f64::from(k) * f64::from(k + 1)).recip()).mul_add(above, j), j]
    });
    let norm: f64 = (1..=n).map(|k| 0.5 / f64::from(k)).product();
    scaled * norm * x.powi(n as i32)
}
