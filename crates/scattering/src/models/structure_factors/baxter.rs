//! Baxter's factorisation of the structure factor, `1/S = |Q̂|²`, for particles with a hard core.
//!
//! Lengths are in diameters, and `Q̂(k) = 1 − 12η ∫₀^∞ Q(r) exp(ikr) dr`.
//!
//! Baxter, *Aust. J. Phys.* 21, 563 (1968).

use hessia_kernel::Complex;

use crate::models::prelude::*;

/// The distance over which a liquid's particles stay in step: eight diameters.
pub(super) fn liquid_extent(radius: Real) -> Extent {
    Extent::ball(16.0 * radius)
}

/// `exp(−ik/2) Q̂(k)` at `x = k/2`, where `Q` is a parabola within the core and zero beyond.
///
/// `contact` is `12η Q(1)`, which is zero for hard spheres. The closure fixes the rest.
pub(super) fn core_factor(x: Real, eta: Real, contact: Real) -> Complex {
    let bulge = eta * forward_factor(eta, contact) * spherical_j1c(x);
    let level = (3.0 * eta / (1.0 - eta) - contact) * sinc(x);
    Complex::new(x.cos() + bulge + level, -x * odd_factor(x, eta))
}

/// The imaginary part of [`core_factor`], over `−x`.
pub(super) fn odd_factor(x: Real, eta: Real) -> Real {
    sinc(x) + eta / (1.0 - eta) * spherical_j1c(x)
}

/// [`core_factor`] at zero.
pub(super) fn forward_factor(eta: Real, contact: Real) -> Real {
    ((1.0 + 2.0 * eta) / (1.0 - eta) - contact) / (1.0 - eta)
}

/// The contact value of `g(r)` for hard spheres in the Percus-Yevick closure.
pub(super) fn hard_contact(eta: Real) -> Real {
    (1.0 + 0.5 * eta) / (1.0 - eta).squared()
}

/// The means of `exp(−zr)` for `r` from 0 to 1, with the weights 1 and `6r(1 − r)`. They are
/// what `exp(ix)` times `sinc` and `spherical_j1c` become at `2x = iz`.
pub(super) fn damped_means(z: Real) -> [Real; 2] {
    let mut term = 1.0;
    let series: [f64; 14] = std::array::from_fn(|n| {
        let n = n as f64;
        let coefficient = term;
        term *= -(n + 2.0) / ((n + 1.0) * (n + 4.0));
        coefficient
    });
    // The closed form loses a factor of 12/z³ in accuracy.
    let closed = 6.0 * (z - 2.0 + (z + 2.0) * (-z).exp()) / z.powi(3);
    [exprel(-z), branch(z.lt(0.5), z.polynomial(&series), closed)]
}
