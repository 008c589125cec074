//! Moves the work of each item to single precision.

use super::inline::inline;
use crate::graph::{Kind, Node, Operands, rewrite};
use crate::language::{Real, Traced};
use crate::{Op, Type};

/// The same values, computed in `f32` wherever they vary from item to item.
///
/// Uniform work, running sums and whatever a fold carries stay `f64`, as do the results.
pub fn in_single_precision(values: &[Real]) -> Vec<Real> {
    let cast = |node: Node, ty: Type| {
        if node.ty().is_float() { Node::apply(Op::Cast(ty), &[node]) } else { node }
    };
    let roots = inline(&values.iter().map(|value| value.node()).collect::<Vec<_>>());
    let narrowed = rewrite(
        &roots,
        |node| !node.is_uniform(),
        |node, operands| {
            let all = |ty: Type| operands.iter().map(|&x| cast(x, ty)).collect::<Operands>();
            match node.kind() {
                Kind::State(_) => node.with_operands(operands),
                Kind::Apply(Op::Cast(Type::F64)) => Node::apply(Op::Cast(Type::F32), operands),
                Kind::Apply(Op::Reinterpret(_))
                | Kind::Fold(_)
                | Kind::Sum
                | Kind::Column(_)
                | Kind::Lookup(_)
                | Kind::Table(_) => {
                    let before = node.operands();
                    let wide: Operands =
                        operands.iter().zip(before).map(|(&x, old)| cast(x, old.ty())).collect();
                    cast(node.with_operands(&wide), Type::F32)
                }
                kind => {
                    let is_carried =
                        operands.iter().any(|x| x.ty() == Type::F64 && !x.is_uniform());
                    let operands = all(if is_carried { Type::F64 } else { Type::F32 });
                    match kind {
                        Kind::Apply(op) => Node::apply(op, &operands),
                        _ => Node::new(
                            kind,
                            operands
                                .last()
                                .filter(|_| kind == Kind::Branch)
                                .map_or(node.ty(), |x| x.ty()),
                            &operands,
                        ),
                    }
                }
            }
        },
    );
    narrowed.into_iter().map(|node| Real::from_node(cast(node, Type::F64))).collect()
}
