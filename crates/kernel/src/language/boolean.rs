//! Traced truth values.

use super::{Int, Real, Traced, aligned, operators};
use crate::graph::Node;
use crate::{Op, Type};

/// A traced truth value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bool(Node);

impl Traced for Bool {
    fn node(self) -> Node {
        self.0
    }

    fn from_node(node: Node) -> Self {
        debug_assert_eq!(node.ty(), Type::Bool);
        Self(node)
    }
}

impl From<bool> for Bool {
    fn from(value: bool) -> Self {
        Self(Node::constant(Type::Bool, value.into()))
    }
}

impl Bool {
    /// One of two numbers. The side that is not taken leaks into no value and no derivative.
    pub fn select(self, then: impl Into<Real>, otherwise: impl Into<Real>) -> Real {
        self.choose(then.into(), otherwise.into())
    }

    /// One of two integers.
    pub fn select_int(self, then: impl Into<Int>, otherwise: impl Into<Int>) -> Int {
        self.choose(then.into(), otherwise.into())
    }

    /// One of two values of any kind.
    pub fn choose<T: Traced>(self, then: T, otherwise: T) -> T {
        let [then, otherwise] = aligned([then.node(), otherwise.node()]);
        T::from_node(Node::apply(Op::Select, &[self.0, then, otherwise]))
    }

    /// The value, if it is a constant.
    pub fn known(self) -> Option<bool> {
        self.0.word().map(|word| word != 0)
    }

    fn binary(self, op: Op, other: Self) -> Node {
        Node::apply(op, &[self.0, other.0])
    }
}

operators!(Bool: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl std::ops::Not for Bool {
    type Output = Self;
    fn not(self) -> Self {
        Self(Node::apply(Op::Not, &[self.0]))
    }
}
