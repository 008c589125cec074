//! Products in a normal form, so that equal ones are computed once however they arose.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Op;
use crate::graph::{Kind, Node, NodeMap};
use crate::language::{Real, Traced};

/// The varying factors of a product, in ascending order.
pub(crate) type Monomial = SmallVec<[Node; 6]>;

/// A product with more factors than this counts as one factor of the next.
const LONGEST: usize = 6;

/// A uniform scale times varying factors.
#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub(crate) scale: Real,
    pub(crate) factors: Monomial,
}

impl Term {
    pub(crate) fn uniform(scale: impl Into<Real>) -> Self {
        Self { scale: scale.into(), factors: Monomial::new() }
    }

    /// `value` as one factor.
    pub(crate) fn whole(value: Real) -> Self {
        if value.is_uniform() {
            return Self::uniform(value);
        }
        Self { scale: 1.0.into(), factors: Monomial::from_slice(&[value.node()]) }
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.scale.number() == Some(0.0)
    }

    pub(crate) fn times(&self, other: &Self) -> Self {
        Self { scale: self.scale * other.scale, factors: joined(&self.factors, &other.factors) }
    }
}

fn joined(a: &[Node], b: &[Node]) -> Monomial {
    let mut all: Monomial = a.iter().chain(b).copied().collect();
    all.sort_unstable();
    all
}

/// Converts between values and terms, and remembers which products exist.
#[derive(Default)]
pub(crate) struct Products {
    terms: NodeMap<Term>,
    nodes: FxHashMap<Monomial, Real>,
}

impl Products {
    /// `value` taken apart.
    pub(crate) fn term(&mut self, value: Real) -> Term {
        self.term_within(value.node(), 2 * LONGEST)
    }

    fn term_within(&mut self, node: Node, depth: usize) -> Term {
        let whole = Term::whole(Real::from_node(node));
        if node.is_uniform() || depth == 0 {
            return whole;
        }
        if let Some(term) = self.terms.get(&node) {
            return term.clone();
        }
        let operands = node.operands();
        let mut part = |k: usize| self.term_within(operands[k], depth - 1);
        let term = match node.kind() {
            Kind::Apply(Op::Neg) => part(0).times(&Term::uniform(-1.0)),
            Kind::Apply(Op::Mul) if !node.is_data() => part(0).times(&part(1)),
            Kind::Apply(Op::Div) if operands[1].is_uniform() => {
                part(0).times(&Term::uniform(Real::from_node(operands[1]).recip()))
            }
            _ => whole.clone(),
        };
        let term = if term.factors.len() > LONGEST { whole } else { term };
        if term.scale.number() == Some(1.0) {
            self.nodes.insert(term.factors.clone(), Real::from_node(node));
        }
        self.terms.insert(node, term.clone());
        term
    }

    /// `a * b`, kept short.
    pub(crate) fn multiply(&mut self, a: &Term, b: &Term) -> Term {
        let product = a.times(b);
        if product.factors.len() <= LONGEST {
            return product;
        }
        let whole = self.product(&a.factors) * self.product(&b.factors);
        Term { scale: product.scale, ..Term::whole(whole) }
    }

    /// The sum of `terms`. It keeps their factors if they all have the same.
    pub(crate) fn add(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        let mut distinct: Vec<Term> = Vec::new();
        for term in terms {
            match distinct.iter_mut().rev().take(8).find(|known| known.factors == term.factors) {
                Some(known) => known.scale = known.scale + term.scale,
                None => distinct.push(term),
            }
        }
        match distinct.len() {
            1 => distinct.swap_remove(0),
            _ => Term::whole(distinct.iter().map(|term| self.value(term)).sum()),
        }
    }

    pub(crate) fn value(&mut self, term: &Term) -> Real {
        term.scale * self.product(&term.factors)
    }

    pub(crate) fn product(&mut self, factors: &[Node]) -> Real {
        if let Some(known) = self.known(factors) {
            return known;
        }
        let (a, b) = self.halves(factors);
        self.nodes.insert(Monomial::from_slice(factors), a * b);
        a * b
    }

    pub(crate) fn known(&self, factors: &[Node]) -> Option<Real> {
        match factors {
            [] => Some(1.0.into()),
            &[only] => Some(Real::from_node(only)),
            _ => self.nodes.get(factors).copied(),
        }
    }

    /// Two values whose product is that of several `factors`, existing ones if possible.
    pub(crate) fn halves(&mut self, factors: &[Node]) -> (Real, Real) {
        let count = factors.len().min(8);
        for chosen in 1..1usize << (count - 1) {
            let side = |wanted: usize| -> Monomial {
                let on_side = |k: &usize| chosen.checked_shr(*k as u32).unwrap_or(0) & 1 == wanted;
                (0..factors.len()).filter(on_side).map(|k| factors[k]).collect()
            };
            if let (Some(a), Some(b)) = (self.known(&side(1)), self.known(&side(0))) {
                return (a, b);
            }
        }
        // The youngest factors are nearest the result, and so common to the most products.
        (Real::from_node(factors[0]), self.product(&factors[1..]))
    }
}
