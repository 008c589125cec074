//! The derivatives of single nodes by their operands.

use crate::Op;
use crate::graph::{Kind, Node};
use crate::language::{Bool, Real, Traced, branch};

/// A condition that picks one of two values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Choice {
    pub(super) condition: Bool,
    /// Whether the sides may be skipped.
    pub(super) lazy: bool,
}

impl Choice {
    /// The choice that `node` makes, and its two sides.
    pub(super) fn of(node: Node) -> Option<(Self, [Node; 2])> {
        let (kind, x) = (node.kind(), node.operands());
        let less = |a, b| Node::apply(Op::Less, &[a, b]);
        let (condition, sides) = match kind {
            Kind::Branch | Kind::Apply(Op::Select) => (x[0], [x[1], x[2]]),
            Kind::Apply(Op::Min) => (less(x[0], x[1]), [x[0], x[1]]),
            Kind::Apply(Op::Max) => (less(x[1], x[0]), [x[0], x[1]]),
            _ => return None,
        };
        Some((Self { condition: Bool::from_node(condition), lazy: kind == Kind::Branch }, sides))
    }

    pub(super) fn pick(self, then: Real, otherwise: Real) -> Real {
        if self.lazy {
            branch(self.condition, then, otherwise)
        } else {
            self.condition.select(then, otherwise)
        }
    }
}

/// Whether derivatives pass through `node` to its operands.
pub(super) fn is_differentiable(node: Node) -> bool {
    node.ty().is_float()
        && !Real::from_node(node).is_detached()
        && match node.kind() {
            Kind::Apply(Op::Floor | Op::Reinterpret(_)) => false,
            Kind::Apply(Op::Cast(_)) => node.operands()[0].ty().is_float(),
            Kind::Apply(_) | Kind::Branch | Kind::Call(..) | Kind::Sum | Kind::Fold(_) => true,
            _ => false,
        }
}

/// The derivative by each operand of a differentiable primitive or call that is no [`Choice`].
pub(super) fn partials(node: Node) -> Vec<Real> {
    let y = Real::from_node(node);
    let x: Vec<Real> = node.operands().into_iter().map(Real::from_node).collect();
    let one = Real::from(1.0);
    match node.kind() {
        Kind::Call(function, output) => (function.partials)(&x, output),
        Kind::Apply(Op::Add) => vec![one, one],
        Kind::Apply(Op::Sub) => vec![one, -one],
        Kind::Apply(Op::Mul) => vec![x[1], x[0]],
        Kind::Apply(Op::Div) => vec![x[1].recip(), -(y * x[1].recip())],
        Kind::Apply(Op::Neg) => vec![-one],
        Kind::Apply(Op::Abs) => vec![x[0].lt(0.0).select(-1.0, 1.0)],
        Kind::Apply(Op::Sqrt) => vec![0.5 * y.recip()],
        Kind::Apply(Op::Exp) => vec![y],
        Kind::Apply(Op::Log) => vec![x[0].recip()],
        Kind::Apply(Op::Sin) => vec![x[0].cos()],
        Kind::Apply(Op::Cos) => vec![-x[0].sin()],
        Kind::Apply(Op::MulAdd) => vec![x[1], x[0], one],
        Kind::Apply(Op::MulSub) => vec![x[1], x[0], -one],
        Kind::Apply(Op::NegMulAdd) => vec![-x[1], -x[0], one],
        Kind::Apply(Op::Cast(_)) => vec![one],
        kind => unreachable!("{kind:?} has no partial derivatives"),
    }
}
