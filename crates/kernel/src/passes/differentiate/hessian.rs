//! Second derivatives, as `Σ adjoint(v) · ∂²v/∂a∂b · ∇a ∇bᵀ` over the nonlinear nodes `v(a, b)`.

use std::rc::Rc;

use super::gradient::{Differentiator, Sparse};
use super::rules::{Choice, is_differentiable, partials};
use super::term::Term;
use crate::graph::{Kind, Node, NodeMap, reachable, substitute};
use crate::language::{Real, Traced};
use crate::{Op, derivative};

/// The matrix `weight · (left rightᵀ + right leftᵀ)`.
///
/// A scale may be NaN where the factors beside it are zero. The product is zero then.
pub(crate) struct Outer {
    pub(crate) weight: Term,
    pub(crate) left: Sparse,
    pub(crate) right: Sparse,
}

/// The derivative of the root by a node. Where `guard` fails it is zero, whatever `term` is:
/// the node lies on a side that was not taken, and may be NaN.
#[derive(Clone)]
struct Adjoint {
    term: Term,
    guard: Option<Choice>,
}

impl Differentiator {
    /// Matrices that add up to the Hessian of `root`.
    pub(crate) fn hessian(&mut self, root: Node) -> Vec<Outer> {
        self.gradient(root);
        let active = |this: &Self, node: Node| {
            this.gradients.get(&node).is_some_and(|gradient| !gradient.is_empty())
                && !this.variables.contains_key(&node)
                && is_differentiable(node)
        };
        let mut shares: NodeMap<Vec<Adjoint>> = NodeMap::default();
        shares.insert(root, vec![Adjoint { term: Term::uniform(1.0), guard: None }]);
        let mut outers = Vec::new();
        for node in reachable(&[root], |node| active(self, node)).into_iter().rev() {
            let Some(own) = shares.remove(&node).filter(|_| active(self, node)) else { continue };
            let adjoint = self.merged(own);
            if let Some((choice, sides)) = Choice::of(node) {
                for (side, condition) in
                    sides.into_iter().zip([choice.condition, !choice.condition])
                {
                    let guard =
                        Some(adjoint.guard.map_or(Choice { condition, ..choice }, |outer| {
                            Choice {
                                condition: outer.condition & condition,
                                lazy: outer.lazy | choice.lazy,
                            }
                        }));
                    shares.entry(side).or_default().push(Adjoint { guard, ..adjoint.clone() });
                }
            } else if matches!(node.kind(), Kind::Sum | Kind::Fold(_)) {
                self.of_loop(node, &adjoint, &mut outers);
            } else {
                self.of_primitive(node, &adjoint, &mut outers);
                for (operand, partial) in node.operands().into_iter().zip(partials(node)) {
                    if active(self, operand) {
                        let partial = self.products.term(partial);
                        let term = self.products.multiply(&adjoint.term, &partial);
                        shares.entry(operand).or_default().push(Adjoint { term, ..adjoint });
                    }
                }
            }
        }
        outers
    }

    fn merged(&mut self, shares: Vec<Adjoint>) -> Adjoint {
        let guard = shares[0].guard;
        if shares.iter().all(|share| share.guard == guard) {
            return Adjoint { term: self.products.add(shares.into_iter().map(|s| s.term)), guard };
        }
        let either = |a: Option<Choice>, b: Option<Choice>| {
            Some(Choice { condition: a?.condition | b?.condition, lazy: a?.lazy & b?.lazy })
        };
        let guard = shares.iter().map(|share| share.guard).fold(guard, either);
        let value = |share: &Adjoint| {
            let value = self.products.value(&share.term);
            share.guard.map_or(value, |guard| guard.pick(value, 0.0.into()))
        };
        let term = Term::whole(shares.iter().map(value).sum());
        Adjoint { term, guard: guard.filter(|guard| guard.condition.known() != Some(true)) }
    }

    fn of_primitive(&mut self, node: Node, adjoint: &Adjoint, outers: &mut Vec<Outer>) {
        if matches!(node.kind(), Kind::Apply(Op::Add | Op::Sub | Op::Neg | Op::Abs)) {
            return;
        }
        // Stand-ins make the operands independent of one another.
        let operands = node.operands();
        let stand_in = |(k, x): (usize, &Node)| match x.word() {
            Some(_) => *x,
            None => Node::new(Kind::Argument(usize::MAX - k), x.ty(), &[]),
        };
        let stand_ins: Vec<Node> = operands.iter().enumerate().map(stand_in).collect();
        let first = partials(Node::verbatim(node.kind(), node.ty(), &stand_ins));
        let active: Vec<usize> =
            (0..operands.len()).filter(|&k| !self.gradients[&operands[k]].is_empty()).collect();
        for &a in &active {
            for &b in active.iter().filter(|&&b| b <= a) {
                let second = derivative(first[b], Real::from_node(stand_ins[a]));
                let actual = stand_ins.iter().copied().zip(operands.iter().copied());
                let second = Real::from_node(substitute(&[second.node()], actual)[0]);
                let weight = self.products.term(if a == b { 0.5 * second } else { second });
                let [left, right] = [a, b].map(|k| self.gradients[&operands[k]].clone());
                outers.extend(self.weighted(adjoint, Outer { weight, left, right }));
            }
        }
    }

    /// A loop's gradient is differentiated again, entry by entry.
    fn of_loop(&mut self, node: Node, adjoint: &Adjoint, outers: &mut Vec<Outer>) {
        for (row, term) in self.gradients[&node].clone().iter() {
            let entry = self.products.value(term);
            let mut right = self.gradient(entry.node()).to_vec();
            right.retain(|(column, _)| column <= row);
            if let Some((_, diagonal)) = right.last_mut().filter(|(column, _)| column == row) {
                diagonal.scale = 0.5 * diagonal.scale;
            }
            let left = Rc::new(vec![(*row, Term::uniform(1.0))]);
            let outer = Outer { weight: Term::uniform(1.0), left, right: Rc::new(right) };
            outers.extend(self.weighted(adjoint, outer));
        }
    }

    /// `outer` times `adjoint`, unless that is zero.
    fn weighted(&mut self, adjoint: &Adjoint, outer: Outer) -> Option<Outer> {
        let weight = adjoint.term.times(&outer.weight);
        if weight.is_zero() {
            return None;
        }
        let Some(guard) = adjoint.guard else { return Some(Outer { weight, ..outer }) };
        let mut guarded = |term: &Term| {
            let inside = guard.pick(self.products.product(&term.factors), 0.0.into());
            Term { scale: term.scale, ..Term::whole(inside) }
        };
        let weight = if weight.factors.is_empty() && guard.condition.node().is_uniform() {
            Term::uniform(guard.pick(weight.scale, 0.0.into()))
        } else {
            guarded(&weight)
        };
        let [left, right] = [outer.left, outer.right].map(|rows| {
            let row = |(k, term): &(usize, Term)| {
                (*k, if term.factors.is_empty() { term.clone() } else { guarded(term) })
            };
            Rc::new(rows.iter().map(row).collect())
        });
        Some(Outer { weight, left, right })
    }
}
