//! The named shapes of one observable, one a file.

mod chebyshev;
mod crystal_ball;
mod exp_gaussian;
mod exponential;
mod gaussian;
mod uniform;
mod voigt;

use hessia_kernel::Real;

pub use self::chebyshev::chebyshev;
pub use self::crystal_ball::{crystal_ball, double_crystal_ball};
pub use self::exp_gaussian::exp_gaussian;
pub use self::exponential::exponential;
pub use self::gaussian::gaussian;
pub use self::uniform::uniform;
pub use self::voigt::voigt;
use crate::pdf::Family;

/// Every named shape of one observable.
pub static FAMILIES: &[&Family] = &[
    &uniform::UNIFORM,
    &gaussian::GAUSSIAN,
    &exponential::EXPONENTIAL,
    &crystal_ball::CRYSTAL_BALL,
    &crystal_ball::DOUBLE_CRYSTAL_BALL,
    &voigt::VOIGT,
    &exp_gaussian::EXP_GAUSSIAN,
    &chebyshev::CHEBYSHEV,
];

fn is_infinite(x: Real) -> bool {
    x.number().is_some_and(f64::is_infinite)
}

/// The position and width of a peak.
#[derive(Clone, Copy)]
struct Core {
    mean: Real,
    sigma: Real,
}

impl Core {
    /// The peak whose mean and sigma are the first two arguments.
    fn of(arguments: &[Real]) -> Self {
        Self { mean: arguments[0], sigma: arguments[1] }
    }

    /// The distance of `x` from the mean, in widths. Infinity stays a constant, whose
    /// derivatives are zero rather than NaN.
    fn z(self, x: Real) -> Real {
        if is_infinite(x) { x } else { (x - self.mean) / self.sigma }
    }
}
