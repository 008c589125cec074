//! Reorders products and sums so that staging finds as much as there is to find.
//!
//! `p * a(x) * q * b(x)` becomes `(p q) * (a b)`, a division by a uniform becomes a
//! multiplication, and `p a(x) + p b(x)` becomes `p (a + b)`. Nothing is multiplied out, so no
//! cancellation arises that the formula did not have.

use rustc_hash::FxHashMap;

use crate::Op;
use crate::graph::{Kind, Node, NodeMap, reachable, rewrite};
use crate::language::{Real, Traced};

/// A value as a product of parts, by what they depend on.
#[derive(Clone, Copy)]
struct Parts {
    constant: f64,
    uniform: Real,
    data: Real,
    mixed: Real,
}

impl Parts {
    fn whole(node: Node) -> Self {
        let (one, value) = (Real::from(1.0), Real::from_node(node));
        let unit = Self { constant: 1.0, uniform: one, data: one, mixed: one };
        match node.number() {
            Some(constant) => Self { constant, ..unit },
            None if node.is_uniform() => Self { uniform: value, ..unit },
            None if node.is_data() => Self { data: value, ..unit },
            None => Self { mixed: value, ..unit },
        }
    }

    fn times(self, other: Self) -> Self {
        Self {
            constant: self.constant * other.constant,
            uniform: self.uniform * other.uniform,
            data: self.data * other.data,
            mixed: self.mixed * other.mixed,
        }
    }

    fn negated(self) -> Self {
        Self { constant: -self.constant, ..self }
    }

    fn value(self) -> Real {
        (self.uniform * self.constant) * (self.data * self.mixed)
    }
}

/// Copies of `roots` that differ from them by rounding.
pub(crate) fn regroup(roots: &[Node]) -> Vec<Node> {
    let is_sum = |node: Node| matches!(node.kind(), Kind::Apply(Op::Add | Op::Sub));
    // Whether a node's one reader is a sum, of which it is then only a part.
    let mut inner: NodeMap<bool> = roots.iter().map(|&root| (root, false)).collect();
    for node in reachable(roots, |_| true) {
        for operand in node.operands() {
            inner.entry(operand).and_modify(|only| *only = false).or_insert(is_sum(node));
        }
    }
    let mut products: NodeMap<Parts> = NodeMap::default();
    let mut sums: NodeMap<Vec<Parts>> = NodeMap::default();
    rewrite(
        roots,
        |_| true,
        |node, operands| {
            let plain = node.with_operands(operands);
            if !node.ty().is_float() || node.is_data() || node.word().is_some() {
                return plain;
            }
            let old = node.operands();
            let parts =
                |k: usize| products.get(&old[k]).copied().unwrap_or(Parts::whole(operands[k]));
            let product = match node.kind() {
                Kind::Apply(Op::Neg) => parts(0).negated(),
                Kind::Apply(Op::Mul) => parts(0).times(parts(1)),
                Kind::Apply(Op::Div)
                    if !node.is_uniform() && (old[1].is_uniform() || old[1].is_data()) =>
                {
                    parts(0).times(Parts::whole(Real::from_node(operands[1]).recip().node()))
                }
                Kind::Apply(op @ (Op::Add | Op::Sub)) if !node.is_uniform() => {
                    let [mut terms, right] =
                        [0, 1].map(|k| sums.remove(&old[k]).unwrap_or(vec![parts(k)]));
                    terms.extend(
                        right.into_iter().map(|t| if op == Op::Sub { t.negated() } else { t }),
                    );
                    if inner[&node] {
                        sums.insert(node, terms);
                        return plain;
                    }
                    return collected(&terms).map_or(plain, Real::node);
                }
                _ => return plain,
            };
            products.insert(node, product);
            if node.is_uniform() { plain } else { product.value().node() }
        },
    )
}

/// The sum of `terms` with those that differ only in their data joined, if there are any.
fn collected(terms: &[Parts]) -> Option<Real> {
    let mut places = FxHashMap::default();
    let mut joined: Vec<Parts> = Vec::new();
    for &term in terms {
        let at = *places.entry((term.uniform, term.mixed)).or_insert(joined.len());
        match joined.get_mut(at).filter(|_| term.uniform.number().is_none()) {
            Some(known) => {
                known.data = known.data * known.constant + term.data * term.constant;
                known.constant = 1.0;
            }
            None => joined.push(term),
        }
    }
    (joined.len() < terms.len()).then(|| joined.into_iter().map(Parts::value).sum())
}
