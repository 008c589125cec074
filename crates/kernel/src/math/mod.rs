//! Library code in the kernel language: special functions and random numbers.
//!
//! Values, first derivatives and second derivatives all keep their relative accuracy at removable
//! singularities and far in the tails. Infinite arguments give the limits, and NaN gives NaN.

mod coefficients;
mod error_function;
mod exponential;
mod faddeeva;
mod hyperbolic;
mod normal;
mod power;
mod random;
mod support;
mod trigonometric;

pub use error_function::{erf, erfc, erfcx};
pub use exponential::{exp_m1, exprel, ln_1p, ln_exprel, log_add_exp};
pub use faddeeva::{faddeeva, faddeeva_entire};
pub use hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub use normal::{ln_normal_cdf, ln_normal_mass};
pub use power::{cbrt, hypot, pow, sign};
pub use random::{Random, philox};
pub use trigonometric::{acos, asin, atan, atan2, tan};
