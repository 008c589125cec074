//! Minimises costs and finds the errors of their parameters.

mod constraint;
mod cost;
mod fit;
mod linalg;
mod minimise;
mod names;
mod parameter;
mod profile;
mod result;
mod split;
mod sum;

pub use constraint::GaussianConstraint;
pub use cost::{Cost, Evaluation, Invalid, Jet, Margin, Order, Summary, THINNINGS, Wall};
pub use fit::{FitOptions, fit};
pub use names::{suggestion, values_with};
pub use parameter::{Parameter, distinct};
pub use profile::{contour, interval, profile, profile_points, scan};
pub use result::{Calls, FitResult, Interval};
pub use split::split;
pub use sum::CostSum;
