//! Minimises costs and finds the errors of their parameters.

mod cost;
mod parameter;

pub use cost::{Cost, Evaluation, Invalid, Jet, Margin, Order, Summary, THINNINGS, Wall};
pub use parameter::{Parameter, distinct};
