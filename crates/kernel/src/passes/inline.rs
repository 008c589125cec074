//! Replaces calls by the bodies of their functions.

use rustc_hash::FxHashMap;

use crate::graph::{Kind, Node, rewrite};

/// Copies of `roots` that hold no call. The outputs of one call share one body.
pub(crate) fn inline(roots: &[Node]) -> Vec<Node> {
    let mut bodies = FxHashMap::default();
    rewrite(roots, Node::has_calls, |node, operands| match node.kind() {
        Kind::Call(function, output) => {
            let key = (function, operands.to_vec());
            bodies.entry(key).or_insert_with(|| function.inlined(operands))[output]
        }
        _ => node.with_operands(operands),
    })
}
