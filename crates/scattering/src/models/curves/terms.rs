//! The terms that several curves are made of.

use crate::models::prelude::*;

/// Avogadro's number, in 1e24/mol. So 1 mL/mol is `1 / AVOGADRO` Å³ a molecule.
pub(super) const AVOGADRO: f64 = 0.602_214_076;

/// `A q⁻ⁿ`. At `q = 0` it is the limit, which is zero if `A` is.
pub(super) fn power_law(q: Real, coefficient: impl Into<Real>, exponent: Real) -> Real {
    let coefficient = coefficient.into();
    let limit = coefficient.equals(0.0).select(0.0, coefficient * pow(0.0.into(), -exponent));
    // Cheaper than `pow`, whose care for the last digit no fit can see.
    q.equals(0.0).select(limit, coefficient * (-exponent * q.ln()).exp())
}

/// `1 / (1 + xᵐ)`.
pub(super) fn lorentzian(x: Real, exponent: impl Into<Real>) -> Real {
    (1.0 + pow(x, exponent)).recip()
}

/// `exp(−q²Rg²/3)`.
pub(super) fn guinier(q: Real, rg: Real) -> Real {
    (q.squared() * (rg.squared() / -3.0)).exp()
}

/// `(1 + x)⁻ᵖ`.
pub(super) fn decay(x: Real, power: Real) -> Real {
    (-power * ln_1p(x)).exp()
}

/// The amplitude of a Gaussian chain about one of its ends, `(1 − e⁻ˣ) / x`.
pub(super) fn chain_from_end(x: Real) -> Real {
    exprel(-x)
}

/// `∫ r^(D−1) exp(−r/ξ) sinc(qr) dr / Γ(D)`, the transform of a fractal's pair correlation.
///
/// With `θ = atan qξ` that is `(ξ cos θ)ᴰ sinc((D−1)θ) / sinc θ`, which is regular at `q = 0`
/// and at `D = 1`.
pub(super) fn fractal_correlation(q: Real, dimension: Real, cutoff: Real) -> Real {
    let angle = atan(q * cutoff);
    let envelope = pow(cutoff, dimension) * decay((q * cutoff).squared(), 0.5 * dimension);
    envelope * sinc((dimension - 1.0) * angle) / sinc(angle)
}

/// Teixeira's structure factor for a fractal cluster of spheres.
pub(super) fn fractal_structure(q: Real, radius: Real, dimension: Real, cutoff: Real) -> Real {
    // Spheres of no size scatter nothing, which an infinite factor would turn into NaN.
    let density = radius.gt(0.0).select(gamma(dimension + 1.0) * pow(radius, -dimension), 0.0);
    1.0 + density * fractal_correlation(q, dimension, cutoff)
}
