//! Library code in the kernel language: special functions and random numbers.
//!
//! Values, first derivatives and second derivatives all keep their relative accuracy at removable
//! singularities and far in the tails. Infinite arguments give the limits, and NaN gives NaN.

mod bessel;
mod coefficients;
mod error_function;
mod exponential;
mod faddeeva;
mod gamma;
mod hyperbolic;
mod incomplete_gamma;
mod normal;
mod power;
mod random;
mod spherical;
mod support;
mod trigonometric;

pub use bessel::{bessel_j0, bessel_j1, bessel_jn, jinc};
pub use error_function::{erf, erfc, erfcx};
pub use exponential::{exp_m1, exprel, ln_1p, ln_exprel, log_add_exp};
pub use faddeeva::{faddeeva, faddeeva_entire};
pub use gamma::{digamma, gamma, ln_gamma};
pub use hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub use incomplete_gamma::gamma_p;
pub use normal::{ln_normal_cdf, ln_normal_mass, normal_quantile};
pub use power::{cbrt, hypot, pow, sign};
pub use random::{Random, philox};
pub use spherical::{sinc, sine_integral, spherical_j1c};
pub use trigonometric::{acos, asin, atan, atan2, tan};
