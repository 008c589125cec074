//! Folds constants and identities as nodes are made.
//!
//! No rule reassociates, so the rounding that a formula was written for is kept. Zero times
//! anything is zero, which keeps derivatives sparse.

use crate::graph::{Kind, Node};
use crate::{Op, Type};

/// A simpler or canonical node that equals the one described, if there is one.
pub(crate) fn simplified(kind: Kind, ty: Type, operands: &[Node]) -> Option<Node> {
    match kind {
        Kind::Apply(op) => folded(op, ty, operands).or_else(|| identity(op, ty, operands)),
        Kind::Branch => choice(kind, ty, operands),
        Kind::Call(function, output) if operands.iter().all(|x| x.word().is_some()) => {
            Some(function.inlined(operands)[output])
        }
        Kind::Solve(..) if !operands.iter().all(|x| x.is_uniform()) => {
            Some(Node::constant(ty, f64::NAN.to_bits()))
        }
        Kind::Sum if operands[1].number() == Some(0.0) => Some(operands[1]),
        _ => None,
    }
}

fn folded(op: Op, ty: Type, operands: &[Node]) -> Option<Node> {
    let mut words = [0; 3];
    for (word, operand) in words.iter_mut().zip(operands) {
        *word = operand.word()?;
    }
    Some(Node::constant(ty, op.apply(operands.last()?.ty(), words)))
}

fn identity(op: Op, ty: Type, operands: &[Node]) -> Option<Node> {
    let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
    let is = |node: Node, value: f64| node.number() == Some(value);
    let inside = |node: Node, op: Op| node.operands_of(op).map(|inner| inner[0]);
    let opposite = || inside(a, Op::Not) == Some(b) || inside(b, Op::Not) == Some(a);
    // Operands that commute are sorted, with a constant last.
    let commutes = matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Equal);
    if commutes && (a.word().is_some(), a) > (b.word().is_some(), b) {
        return Some(Node::apply(op, &[b, a]));
    }
    match op {
        Op::Add | Op::Sub | Op::Or | Op::Xor | Op::ShiftLeft | Op::ShiftRight if is(b, 0.0) => {
            Some(a)
        }
        Op::Mul | Op::And if is(b, 0.0) => Some(b),
        Op::Div if is(a, 0.0) => Some(a),
        Op::Mul | Op::Div if is(b, 1.0) => Some(a),
        Op::Mul | Op::Div if is(b, -1.0) => Some(Node::apply(Op::Neg, &[a])),
        Op::Sub if ty.is_float() && is(a, 0.0) => Some(Node::apply(Op::Neg, &[b])),
        Op::Add => match (inside(a, Op::Neg), inside(b, Op::Neg)) {
            (_, Some(b)) => Some(Node::apply(Op::Sub, &[a, b])),
            (Some(a), _) => Some(Node::apply(Op::Sub, &[b, a])),
            _ => None,
        },
        Op::Sub => inside(b, Op::Neg).map(|b| Node::apply(Op::Add, &[a, b])),
        Op::Neg | Op::Not => inside(a, op),
        Op::Abs => inside(a, Op::Neg).or(inside(a, Op::Abs)).map(|a| Node::apply(op, &[a])),
        Op::Min | Op::Max | Op::And | Op::Or if a == b => Some(a),
        Op::And if ty == Type::Bool && is(b, 1.0) => Some(a),
        Op::Or if ty == Type::Bool && is(b, 1.0) => Some(b),
        Op::And | Op::Or if ty == Type::Bool && opposite() => {
            Some(Node::constant(ty, (op == Op::Or).into()))
        }
        Op::Cast(_) | Op::Reinterpret(_) if a.ty() == ty => Some(a),
        Op::Select => choice(Kind::Apply(op), ty, operands),
        _ => None,
    }
}

fn choice(kind: Kind, ty: Type, operands: &[Node]) -> Option<Node> {
    let &[condition, then, otherwise] = operands else { unreachable!("a choice has three parts") };
    if let Some(word) = condition.word() {
        return Some(if word != 0 { then } else { otherwise });
    }
    if then == otherwise {
        return Some(then);
    }
    if let Some(inner) = condition.operands_of(Op::Not) {
        return Some(Node::new(kind, ty, &[inner[0], otherwise, then]));
    }
    // A side that asks the same question again knows the answer.
    let settled = |side: Node, taken: usize| {
        let again = side.kind() == kind && side.operands()[0] == condition;
        if again { side.operands()[taken] } else { side }
    };
    let sides = (settled(then, 1), settled(otherwise, 2));
    (sides != (then, otherwise)).then(|| Node::new(kind, ty, &[condition, sides.0, sides.1]))
}
