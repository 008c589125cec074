//! Sparse gradients, carried forward through the graph.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::rules::{Choice, is_differentiable, partials};
use super::term::{Products, Term};
use crate::graph::{Kind, Node, NodeMap, reachable};
use crate::language::{Real, Traced};

/// The derivatives that are not zero, by ascending number of the variable.
pub(crate) type Sparse = Rc<Vec<(usize, Term)>>;

/// Differentiates by one list of variables, and remembers its results.
pub(crate) struct Differentiator {
    pub(crate) products: Products,
    pub(super) variables: NodeMap<usize>,
    pub(super) gradients: NodeMap<Sparse>,
}

impl Differentiator {
    pub(crate) fn new(variables: &[Real]) -> Self {
        let variables: NodeMap<usize> = variables.iter().map(|x| x.node()).zip(0..).collect();
        let seed = |(&node, &k)| (node, Rc::new(vec![(k, Term::uniform(1.0))]));
        let gradients = variables.iter().map(seed).collect();
        Self { products: Products::default(), variables, gradients }
    }

    pub(crate) fn gradient(&mut self, root: Node) -> Sparse {
        let mut nodes = reachable(&[root], |node| {
            !self.gradients.contains_key(&node) && is_differentiable(node)
        });
        // An enclosing fold is the younger, and its states may feed those inside it.
        for &node in nodes.iter().rev() {
            if matches!(node.kind(), Kind::Fold(_)) && !self.gradients.contains_key(&node) {
                self.seed_states(node);
            }
        }
        nodes.retain(|node| !self.gradients.contains_key(node));
        for node in nodes {
            let gradient = if is_differentiable(node) { self.forward(node) } else { Rc::default() };
            self.gradients.insert(node, gradient);
        }
        self.gradients[&root].clone()
    }

    /// Gives each state of a fold a companion state for each variable that may reach it.
    fn seed_states(&mut self, fold: Node) {
        let known = reachable(&[fold], |node| !self.gradients.contains_key(&node));
        let gradients = known.iter().filter_map(|node| self.gradients.get(node));
        let support: BTreeSet<usize> = gradients.flat_map(|g| g.iter().map(|(k, _)| *k)).collect();
        let operands = fold.operands();
        for &state in operands[1..=operands.len() / 3].iter().filter(|s| s.ty().is_float()) {
            let tangent = || Term::whole(Real::from_node(Node::state(operands[0], state.ty())));
            let seed = || Rc::new(support.iter().map(|&k| (k, tangent())).collect());
            self.gradients.entry(state).or_insert_with(seed);
        }
    }

    fn forward(&mut self, node: Node) -> Sparse {
        let operands = node.operands();
        if operands.iter().all(|operand| self.gradients[operand].is_empty()) {
            return Rc::default();
        }
        let mut entries = match (node.kind(), Choice::of(node)) {
            (_, Some((choice, sides))) => self.through_choice(choice, sides),
            (Kind::Sum, _) => self.through_sum(operands[0], operands[1]),
            (Kind::Fold(output), _) => self.through_fold(output, &operands),
            _ => self.chain_rule(node, &operands),
        };
        entries.retain(|(_, term)| !term.is_zero());
        Rc::new(entries)
    }

    fn chain_rule(&mut self, node: Node, operands: &[Node]) -> Vec<(usize, Term)> {
        let mut entries = Vec::new();
        for (operand, partial) in operands.iter().zip(partials(node)) {
            let gradient = &self.gradients[operand];
            if partial.number() == Some(1.0) {
                entries.extend_from_slice(gradient);
            } else if !gradient.is_empty() {
                let partial = self.products.term(partial);
                let scaled =
                    |(k, term): &(usize, Term)| (*k, self.products.multiply(&partial, term));
                entries.extend(gradient.iter().map(scaled));
            }
        }
        entries.sort_by_key(|(k, _)| *k);
        let total = |same: &[(usize, Term)]| match same {
            [only] => only.clone(),
            _ => (same[0].0, self.products.add(same.iter().map(|(_, term)| term.clone()))),
        };
        entries.chunk_by(|a, b| a.0 == b.0).map(total).collect()
    }

    /// The derivative of `node` by one variable, as a value.
    fn entry(&mut self, node: Node, variable: usize) -> Real {
        let gradient = &self.gradients[&node];
        let found = gradient.binary_search_by_key(&variable, |(k, _)| *k);
        found.map_or(0.0.into(), |at| self.products.value(&gradient[at].1))
    }

    fn through_choice(&mut self, choice: Choice, sides: [Node; 2]) -> Vec<(usize, Term)> {
        let entries = sides.iter().flat_map(|side| self.gradients[side].iter());
        let support: BTreeSet<usize> = entries.map(|(k, _)| *k).collect();
        let pick = |k| {
            let [then, otherwise] = sides.map(|side| self.entry(side, k));
            (k, Term::whole(choice.pick(then, otherwise)))
        };
        support.into_iter().map(pick).collect()
    }

    fn through_sum(&mut self, axis: Node, summand: Node) -> Vec<(usize, Term)> {
        let summed = |(k, term): &(usize, Term)| {
            let inside = self.products.product(&term.factors).node();
            let sum = Real::from_node(Node::new(Kind::Sum, inside.ty(), &[axis, inside]));
            (*k, Term::whole(sum).times(&Term::uniform(term.scale)))
        };
        self.gradients[&summand].iter().map(summed).collect()
    }

    /// A longer fold over the same axis, which carries the derivatives beside the values.
    fn through_fold(&mut self, output: usize, operands: &[Node]) -> Vec<(usize, Term)> {
        let count = operands.len() / 3;
        let mut parts: [Vec<Node>; 3] =
            std::array::from_fn(|part| operands[1 + part * count..][..count].to_vec());
        let mut outputs = Vec::new();
        for k in 0..count {
            for &(variable, _) in self.gradients[&parts[0][k]].clone().iter() {
                if k == output {
                    outputs.push((variable, parts[0].len()));
                }
                for part in &mut parts {
                    let (ty, entry) = (part[k].ty(), self.entry(part[k], variable).node());
                    part.push(Node::apply(crate::Op::Cast(ty), &[entry]));
                }
            }
        }
        let longer = [&operands[..1], &parts.concat()].concat();
        let result =
            |k: usize| Real::from_node(Node::new(Kind::Fold(k), parts[0][k].ty(), &longer));
        outputs.into_iter().map(|(variable, k)| (variable, Term::whole(result(k)))).collect()
    }
}
