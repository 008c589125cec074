//! Exact first and second derivatives.
//!
//! Gradients go forward and are sparse. A Hessian is never written out: it is a list of weighted
//! outer products of gradients, one for each nonlinear node, so the graph grows in proportion to
//! the model. Every derivative is kept as a [`Term`], whose uniform scale stays outside any sum.

mod gradient;
mod hessian;
mod rules;
mod term;

pub(crate) use gradient::{Differentiator, Sparse};
pub(crate) use hessian::Outer;
pub(crate) use term::{Monomial, Products, Term};

use crate::language::{Real, Traced};

/// The derivative of `y` by `x`, with everything that `x` is computed from held constant.
pub fn derivative(y: Real, x: Real) -> Real {
    let mut differentiator = Differentiator::new(&[x]);
    let gradient = differentiator.gradient(y.node());
    gradient.first().map_or(0.0.into(), |(_, term)| differentiator.products.value(term))
}
