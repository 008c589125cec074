//! Numbers whose exponent may lie beyond the range of a float.

use std::ops::{Div, Mul};

use super::{Bool, Real, Traced};
use crate::Op;
use crate::graph::{Kind, Node, NodeMap, reachable};

/// `factor · exp(exponent)`. The factor carries the sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scaled {
    /// The part of moderate size.
    pub factor: Real,
    /// The logarithm of the rest.
    pub exponent: Real,
}

impl<T: Into<Real>> From<T> for Scaled {
    fn from(factor: T) -> Self {
        Self { factor: factor.into(), exponent: 0.0.into() }
    }
}

impl Scaled {
    /// An exponent that goes with a zero factor, and so never sets the scale of a sum.
    pub const NEGLIGIBLE: f64 = -1e300;

    /// `exp(exponent)`.
    pub fn exp(exponent: Real) -> Self {
        Self { factor: 1.0.into(), exponent }
    }

    /// `value`, with the exponentials that it is built from kept as exponents.
    pub fn of(value: Real) -> Self {
        let splits = |node: Node| {
            use Op::*;
            matches!(node.kind(), Kind::Apply(Add | Sub | Mul | Div | Neg | Select))
                && node.ty().is_float()
        };
        // Each value as a sum, which is only taken once its last term is known.
        let mut sums: NodeMap<Vec<Self>> = NodeMap::default();
        for node in reachable(&[value.node()], splits) {
            let x = node.operands();
            let part = |k: usize| {
                Self::sum(sums.get(&x[k]).cloned().unwrap_or(vec![Real::from_node(x[k]).into()]))
            };
            let plain = !splits(node) || x.iter().all(|operand| !sums.contains_key(operand));
            let terms = match node.kind() {
                Kind::Apply(Op::Exp) => vec![Self::exp(Real::from_node(x[0]))],
                _ if plain => continue,
                Kind::Apply(Op::Mul) => vec![part(0) * part(1)],
                Kind::Apply(Op::Div) => vec![part(0) / part(1)],
                Kind::Apply(Op::Neg) => vec![part(0) * -1.0],
                Kind::Apply(Op::Select) => {
                    vec![Self::select(Bool::from_node(x[0]), part(1), part(2))]
                }
                kind => {
                    let side = |k: usize| sums.get(&x[k]).filter(|terms| terms.len() < 64).cloned();
                    let [left, right] = [0, 1].map(|k| side(k).unwrap_or_else(|| vec![part(k)]));
                    let sign = if kind == Kind::Apply(Op::Sub) { -1.0 } else { 1.0 };
                    left.into_iter().chain(right.into_iter().map(|term| term * sign)).collect()
                }
            };
            sums.insert(node, terms);
        }
        sums.remove(&value.node()).map_or(value.into(), Self::sum)
    }

    /// The sum, scaled by the largest exponent.
    pub fn sum(terms: impl IntoIterator<Item = Self>) -> Self {
        let terms: Vec<Self> =
            terms.into_iter().filter(|t| t.factor.number() != Some(0.0)).collect();
        let Some(first) = terms.first() else { return 0.0.into() };
        if terms.iter().all(|term| term.exponent == first.exponent) {
            return Self { factor: terms.iter().map(|term| term.factor).sum(), ..*first };
        }
        let largest = terms.iter().fold(first.exponent, |top, term| top.max(term.exponent));
        let exponent = largest.detached();
        let share = |term: &Self| term.factor * (term.exponent - exponent).exp();
        Self { factor: terms.iter().map(share).sum(), exponent }
    }

    /// One of two.
    pub fn select(condition: Bool, then: Self, otherwise: Self) -> Self {
        let exponent = |side: Self| match side.factor.number() {
            Some(0.0) => Self::NEGLIGIBLE.into(),
            _ => side.exponent,
        };
        Self {
            factor: condition.select(then.factor, otherwise.factor),
            exponent: condition.select(exponent(then), exponent(otherwise)),
        }
    }

    /// The number itself, which may overflow.
    pub fn value(self) -> Real {
        self.factor * self.exponent.exp()
    }

    /// The natural logarithm.
    pub fn ln(self) -> Real {
        self.exponent + self.factor.ln()
    }

    /// Divided by a positive number, of which the factor keeps no trace.
    pub fn normalised(self, by: Self) -> Self {
        Self { exponent: self.exponent - by.ln(), ..self }
    }
}

impl<T: Into<Scaled>> Mul<T> for Scaled {
    type Output = Self;
    fn mul(self, other: T) -> Self {
        let other = other.into();
        Self { factor: self.factor * other.factor, exponent: self.exponent + other.exponent }
    }
}

impl<T: Into<Scaled>> Div<T> for Scaled {
    type Output = Self;
    fn div(self, other: T) -> Self {
        let other = other.into();
        Self { factor: self.factor / other.factor, exponent: self.exponent - other.exponent }
    }
}

impl std::iter::Product for Scaled {
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        factors.fold(1.0.into(), Mul::mul)
    }
}
