//! Traced unsigned integers.

use super::{Bool, Real, Traced, operators, ordering};
use crate::graph::{Kind, Node};
use crate::{Op, Type};

/// A traced `u32` or `u64`, whose arithmetic wraps. A constant takes the width of the value that
/// it meets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Int(Node);

impl Traced for Int {
    fn node(self) -> Node {
        self.0
    }

    fn from_node(node: Node) -> Self {
        debug_assert!(matches!(node.ty(), Type::U32 | Type::U64));
        Self(node)
    }
}

impl From<u32> for Int {
    fn from(value: u32) -> Self {
        Self(Node::constant(Type::U32, value.into()))
    }
}

impl Int {
    /// A `u64` constant.
    pub fn wide(value: u64) -> Self {
        Self(Node::constant(Type::U64, value))
    }

    /// The number of the item, a `u64` that counts from zero.
    pub fn item() -> Self {
        Self(Node::new(Kind::Item, Type::U64, &[]))
    }

    ordering!();

    /// The upper half of the full product.
    pub fn mul_high(self, other: impl Into<Self>) -> Self {
        Self(self.binary(Op::MulHigh, other.into()))
    }

    /// The lowest 32 bits.
    pub fn to_u32(self) -> Self {
        Self(Node::apply(Op::Cast(Type::U32), &[self.0]))
    }

    /// Widened to 64 bits.
    pub fn to_u64(self) -> Self {
        Self(Node::apply(Op::Cast(Type::U64), &[self.0]))
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> Real {
        Real::from_node(Node::apply(Op::Cast(Type::F64), &[self.0]))
    }

    /// The nearest `f32`.
    pub fn to_f32(self) -> Real {
        Real::from_node(Node::apply(Op::Cast(Type::F32), &[self.0]))
    }
}

operators!(Int: Add add Add, Sub sub Sub, Mul mul Mul, Div div Div);
operators!(Int: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
operators!(Int: Shl shl ShiftLeft, Shr shr ShiftRight);

impl std::ops::Not for Int {
    type Output = Self;
    fn not(self) -> Self {
        Self(Node::apply(Op::Not, &[self.0]))
    }
}
