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
    let crowding = eta / (1.0 - eta);
    let bulge = spherical_j1c(x);
    let even = eta * forward_factor(eta, contact) * bulge + (3.0 * crowding - contact) * sinc(x);
    Complex::new(x.cos() + even, -x * (sinc(x) + crowding * bulge))
}

/// [`core_factor`] at zero.
pub(super) fn forward_factor(eta: Real, contact: Real) -> Real {
    ((1.0 + 2.0 * eta) / (1.0 - eta) - contact) / (1.0 - eta)
}

/// `1/S` of hard spheres in the Percus-Yevick closure, at `x = qR`.
pub(super) fn hard_spheres(x: Real, eta: Real) -> Real {
    core_factor(x, eta, 0.0.into()).norm_squared()
}
