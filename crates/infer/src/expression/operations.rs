//! The functions that expressions may use, under NumPy's and SciPy's names.

use std::f64::consts::{LN_2, LOG2_E, LOG10_E, PI, SQRT_2};

use hessia_kernel::{Bool, Real, math};

pub(super) struct Operation {
    pub(super) name: &'static str,
    /// The sign that stands between the operands, if there is one.
    pub(super) infix: &'static str,
    pub(super) arity: usize,
    pub(super) trace: fn(&[Real]) -> Real,
}

fn truth(condition: Bool) -> Real {
    condition.select(1.0, 0.0)
}

fn step(x: Real, below: f64, at_zero: Real) -> Real {
    x.gt(0.0).select(1.0, x.lt(0.0).select(below, at_zero))
}

/// `root(x)`, for a function whose derivatives are infinite at zero. Where `x` cannot leave zero,
/// the chain rule would give `0 × ∞`.
fn rooted(x: Real, root: impl Fn(Real) -> Real) -> Real {
    x.is_held_at_zero().select(root(0.0.into()), root(x))
}

fn power(x: Real, y: Real) -> Real {
    match y.number() {
        Some(whole) if whole.fract() == 0.0 => math::pow(x, y),
        _ => rooted(x, |x| math::pow(x, y)),
    }
}

macro_rules! operations {
    ($($name:literal $($infix:literal)? ($($x:ident),+) => $body:expr;)*) => {
        &[$(Operation {
            name: $name,
            infix: concat!($($infix)?),
            arity: [$(stringify!($x)),+].len(),
            trace: |operands| {
                let &[$($x),+] = operands else { unreachable!("the arity has been checked") };
                $body
            },
        }),*]
    };
}

pub(super) static OPERATIONS: &[Operation] = operations! {
    "add" "+" (a, b) => a + b;
    "subtract" "-" (a, b) => a - b;
    "multiply" "*" (a, b) => a * b;
    "divide" "/" (a, b) => a / b;
    "power" "**" (a, b) => power(a, b);
    "negative" (x) => -x;
    "positive" (x) => x;
    "reciprocal" (x) => x.recip();
    "square" (x) => x.squared();
    "sqrt" (x) => rooted(x, Real::sqrt);
    "cbrt" (x) => rooted(x, math::cbrt);
    "absolute" (x) => x.abs();
    "fabs" (x) => x.abs();
    "sign" (x) => step(x, -1.0, x.detached());
    "heaviside" (x, at_zero) => step(x, 0.0, at_zero);
    "floor" (x) => x.floor();
    "ceil" (x) => -(-x).floor();
    "minimum" (a, b) => b.min(a);
    "maximum" (a, b) => b.max(a);
    "clip" (x, low, high) => x.clamp(low, high);
    "hypot" (a, b) => math::hypot(a, b);
    "exp" (x) => x.exp();
    "exp2" (x) => (x * LN_2).exp();
    "expm1" (x) => math::exp_m1(x);
    "log" (x) => x.ln();
    "log2" (x) => x.ln() * LOG2_E;
    "log10" (x) => x.ln() * LOG10_E;
    "log1p" (x) => math::ln_1p(x);
    "logaddexp" (a, b) => math::log_add_exp(a, b);
    "sin" (x) => x.sin();
    "cos" (x) => x.cos();
    "tan" (x) => math::tan(x);
    "sinc" (x) => math::sinc(x * PI);
    "arcsin" (x) => math::asin(x);
    "arccos" (x) => math::acos(x);
    "arctan" (x) => math::atan(x);
    "arctan2" (y, x) => math::atan2(y, x);
    "sinh" (x) => math::sinh(x);
    "cosh" (x) => math::cosh(x);
    "tanh" (x) => math::tanh(x);
    "arcsinh" (x) => math::asinh(x);
    "arccosh" (x) => math::acosh(x);
    "arctanh" (x) => math::atanh(x);
    "deg2rad" (x) => x * (PI / 180.0);
    "rad2deg" (x) => x * (180.0 / PI);
    "erf" (x) => math::erf(x);
    "erfc" (x) => math::erfc(x);
    "erfcx" (x) => math::erfcx(x);
    "ndtr" (x) => 0.5 * math::erfc(x / -SQRT_2);
    "log_ndtr" (x) => math::ln_normal_cdf(x);
    "expit" (x) => (-math::log_add_exp(0.0.into(), -x)).exp();
    "gamma" (x) => math::gamma(x);
    "gammaln" (x) => math::ln_gamma(x);
    "gammainc" (a, x) => math::gamma_p(a, x);
    "j0" (x) => math::bessel_j0(x);
    "j1" (x) => math::bessel_j1(x);
    "less" "<" (a, b) => truth(a.lt(b));
    "less_equal" "<=" (a, b) => truth(a.le(b));
    "greater" ">" (a, b) => truth(a.gt(b));
    "greater_equal" ">=" (a, b) => truth(a.ge(b));
    "equal" "==" (a, b) => truth(a.equals(b));
    "not_equal" "!=" (a, b) => truth(!a.equals(b));
    "logical_and" "&" (a, b) => truth(a.is_nonzero() & b.is_nonzero());
    "logical_or" "|" (a, b) => truth(a.is_nonzero() | b.is_nonzero());
    "logical_xor" (a, b) => truth(a.is_nonzero() ^ b.is_nonzero());
    "logical_not" (a) => truth(!a.is_nonzero());
    "where" (condition, a, b) => condition.is_nonzero().select(a, b);
};
