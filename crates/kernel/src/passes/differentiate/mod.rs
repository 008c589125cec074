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
    gradients(&[y], &[x])[0][0]
}

/// The [`derivative`] of each of `functions` by each of `variables`.
pub fn gradients(functions: &[Real], variables: &[Real]) -> Vec<Vec<Real>> {
    let mut differentiator = Differentiator::new(variables);
    let gradient = |function: &Real| {
        let mut dense = vec![0.0.into(); variables.len()];
        for (variable, term) in differentiator.gradient(function.node()).iter() {
            dense[*variable] = differentiator.products.value(term);
        }
        dense
    };
    functions.iter().map(gradient).collect()
}
