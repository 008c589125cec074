//! The functions under test, by the names in the reference table.

use hessia_kernel::math::*;
use hessia_kernel::{Complex, Real, derivative};

/// The function `name` at `arguments`.
pub fn call(name: &str, arguments: &[Real]) -> Real {
    let (x, y) = (arguments[0], arguments[arguments.len() - 1]);
    macro_rules! by_name {
        ($($unary:ident)*; $($binary:ident)*) => {
            match name {
                $(stringify!($unary) => $unary(x),)*
                $(stringify!($binary) => $binary(x, y),)*
                "faddeeva_re" => faddeeva_entire(Complex::new(x, y)).re,
                "faddeeva_im" => faddeeva_entire(Complex::new(x, y)).im,
                _ => bessel_jn(name.trim_start_matches("bessel_j").parse().expect(name), x),
            }
        };
    }
    by_name!(
        ln_1p exp_m1 exprel ln_exprel cbrt sign tan atan asin acos sinh cosh tanh asinh acosh atanh
        erf erfc erfcx ln_normal_cdf normal_quantile ln_gamma gamma digamma
        jinc sinc spherical_j1c sine_integral;
        pow hypot atan2 log_add_exp ln_normal_mass gamma_p
    )
}

/// The value, the gradient and the upper triangle of the Hessian.
pub fn with_derivatives(y: Real, arguments: &[Real]) -> Vec<Real> {
    let gradient: Vec<Real> = arguments.iter().map(|&x| derivative(y, x)).collect();
    let rows = gradient.iter().enumerate();
    let hessian =
        rows.flat_map(|(k, &slope)| arguments[k..].iter().map(move |&x| derivative(slope, x)));
    [y].into_iter().chain(gradient.iter().copied()).chain(hessian).collect()
}
