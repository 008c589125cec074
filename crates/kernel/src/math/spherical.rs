//! Spherical Bessel functions (DLMF §10.49) and the sine integral (DLMF §6.2).

use std::f64::consts::FRAC_PI_2;

use super::coefficients::{self, SI_F, SI_G};
use super::support::{centred_polynomial, even_polynomial, family, finite, odd};
use crate::{Bool, Real, branch};

/// `sin(x) / x`, which is 1 at zero.
pub fn sinc(x: Real) -> Real {
    SINC.call(&[x])
}

family!(SINC, "sinc", sinc_body, |x, [_, first, _]| { (2.0 / 3.0) * J1C.output(1, &[x]) - first });

fn sinc_body(x: Real) -> [Real; 3] {
    let value = x.abs().lt(1e-20).select(1.0, finite(x).sin() * x.recip());
    let (near, far) = (j1c_series(x, 0), (finite(x).cos() - value) * x.recip());
    [
        value,
        branch(is_near(x), (-1.0 / 3.0) * x * near, far),
        branch(is_near(x), (2.0 / 3.0) * near, -2.0 * x.recip() * far) - value,
    ]
}

/// `3 j₁(x) / x = 3 (sin x − x cos x) / x³`, which is 1 at zero.
pub fn spherical_j1c(x: Real) -> Real {
    J1C.call(&[x])
}

family!(J1C, "spherical_j1c", |x| [0, 1, 2].map(|k| j1c_derivative(x, k)), |x, _| {
    j1c_derivative(x, 3)
});

fn j1c_derivative(x: Real, order: usize) -> Real {
    let r = x.recip();
    let sinc = finite(x).sin() * r;
    let value = (sinc - finite(x).cos()) * r * (3.0 * r);
    let first = (sinc - value) * (3.0 * r);
    let second = (-4.0 * r).mul_add(first, -value);
    let third = 4.0 * r * (first * r - second) - first;
    branch(is_near(x), j1c_series(x, order), [value, first, second, third][order])
}

/// Whether the closed forms would lose more than a bit or two.
fn is_near(x: Real) -> Bool {
    x.abs().lt(1.5)
}

fn j1c_series(x: Real, order: usize) -> Real {
    even_polynomial(x, &[&[1.0][..], &coefficients::SPHERICAL_J1C].concat(), order)
}

/// `Si(x)`, the integral of [`sinc`] from zero.
pub fn sine_integral(x: Real) -> Real {
    SI.call(&[x])
}

family!(SI, "sine_integral", si_body, |x, _| sinc(x));

fn si_body(x: Real) -> [Real; 1] {
    let r = x.recip();
    // DLMF 6.2.19.
    let [f, g] = [&SI_F[..], &SI_G].map(|series| (8.0 * r).squared().polynomial(series));
    let far = odd(x, FRAC_PI_2.into()) - r * (f * finite(x).cos() + r * g * finite(x).sin());
    [branch(x.abs().lt(8.0), x * centred_polynomial(x, &coefficients::SI, 0), far)]
}
