//! The error function and its complements (DLMF §7.2).

use std::f64::consts::FRAC_2_SQRT_PI;

use super::coefficients::{self, ERFCX_POLE};
use super::support::{exp_square, family, finite, odd};
use crate::{Real, branch};

/// The error function.
pub fn erf(x: Real) -> Real {
    ERF.call(&[x])
}

family!(ERF, "erf", erf_body, |x, [_, slope]| -2.0 * (finite(x) * slope));

fn erf_body(x: Real) -> [Real; 2] {
    let near = x * x.squared().polynomial(&coefficients::ERF);
    let value = branch(x.abs().lt(1.0), near, odd(x, 1.0 - erfc_of_magnitude(x)));
    [value, FRAC_2_SQRT_PI * exp_square(x, -1.0)]
}

/// `1 − erf(x)`.
pub fn erfc(x: Real) -> Real {
    ERFC.call(&[x])
}

family!(ERFC, "erfc", erfc_body, |x, _| -ERF.output(1, &[x]));

fn erfc_body(x: Real) -> [Real; 1] {
    let tail = erfc_of_magnitude(x);
    [x.lt(0.0).select(2.0 - tail, tail)]
}

fn erfc_of_magnitude(x: Real) -> Real {
    Tail::new(x.abs()).derivative(0) * exp_square(x, -1.0)
}

/// `exp(x²) erfc(x)`, which falls like `1 / (√π x)` where `erfc` underflows.
pub fn erfcx(x: Real) -> Real {
    ERFCX.call(&[x])
}

family!(ERFCX, "erfcx", erfcx_body, |x, [_, first, second]| {
    2.0 * (finite(x) * second) + 4.0 * first
});

fn erfcx_body(x: Real) -> [Real; 3] {
    let (tail, is_negative) = (Tail::new(x.abs()), x.lt(0.0));
    let factors = [2.0.into(), 4.0 * x, x.squared().mul_add(8.0, 4.0)];
    std::array::from_fn(|k| {
        let growth = branch(is_negative, factors[k] * exp_square(x, 1.0), 0.0.into());
        let mirrored = tail.derivative(k);
        is_negative.select(if k == 1 { growth + mirrored } else { growth - mirrored }, mirrored)
    })
}

/// `erfcx(x) = u P(t)` for `x ≥ 0`, with `u = 1 / (x + K)` and `t = (x − K) u`.
///
/// The variable is that of Shepherd and Laframboise, Math. Comp. 36 (1981) 249. Each derivative is
/// the next power of `u` times another polynomial, so nothing cancels at large `x`.
#[derive(Clone, Copy)]
pub(super) struct Tail(Real);

impl Tail {
    pub(super) fn new(x: Real) -> Self {
        Self((x + ERFCX_POLE).recip())
    }

    /// A derivative of `erfcx`.
    pub(super) fn derivative(self, order: usize) -> Real {
        self.0.powi(order as i32 + 1) * self.polynomial(order)
    }

    /// A derivative of `erfcx`, without its power of `u`.
    pub(super) fn polynomial(self, order: usize) -> Real {
        let mut p = coefficients::ERFCX.to_vec();
        for power in 1..=order {
            let above = |k: usize| p.get(k + 1).map_or(0.0, |c| (k + 1) as f64 * c);
            p = (0..p.len()).map(|k| above(k) - (k + power) as f64 * p[k]).collect();
        }
        self.0.mul_add(-2.0 * ERFCX_POLE, 1.0).polynomial(&p)
    }
}
