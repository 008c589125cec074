//! Rewrites a function of several variables as a sum of products, so that each factor can be
//! summed or integrated over its own variables only.

use rustc_hash::FxHashMap;

use crate::Op;
use crate::graph::{Kind, Node, NodeMap, reachable};
use crate::language::{Bool, Real, Traced};

/// A product that would have more terms than this stays whole.
const BUDGET: usize = 2048;

/// A set of variables, one bit each.
pub(crate) type Variables = u64;

/// A coefficient free of the variables, times factors that share none of them.
#[derive(Clone, Debug)]
pub struct Separated {
    /// The part that is free of the variables.
    pub coefficient: Real,
    /// Each factor's variables, one bit each, and its value. In ascending order of those.
    pub factors: Vec<(u64, Real)>,
}

/// What a node depends on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reach {
    pub(crate) variables: Variables,
    pub(crate) arguments: bool,
    /// Columns that are not among the variables.
    pub(crate) conditions: bool,
}

impl Reach {
    pub(crate) fn is_moving(self) -> bool {
        self.arguments || self.conditions
    }

    /// The reach of every node below `roots`.
    pub(crate) fn below(roots: &[Node], variables: &[Real]) -> NodeMap<Self> {
        let mut reach: NodeMap<Self> = NodeMap::default();
        for node in reachable(roots, |_| true) {
            let position = variables.iter().position(|x| x.node() == node);
            let own = Self {
                variables: position.map_or(0, |k| 1 << k),
                arguments: matches!(node.kind(), Kind::Argument(_)),
                conditions: position.is_none() && matches!(node.kind(), Kind::Column(_)),
            };
            let all = node.operands().iter().map(|x| reach[x]).fold(own, |a, b| Self {
                variables: a.variables | b.variables,
                arguments: a.arguments | b.arguments,
                conditions: a.conditions | b.conditions,
            });
            reach.insert(node, all);
        }
        reach
    }
}

impl Separated {
    pub(crate) fn whole(variables: Variables, value: Real) -> Self {
        match variables {
            0 => Self { coefficient: value, factors: Vec::new() },
            _ => Self { coefficient: 1.0.into(), factors: vec![(variables, value)] },
        }
    }

    fn times(&self, other: &Self) -> Self {
        let mut factors = self.factors.clone();
        for &(mut variables, mut value) in &other.factors {
            for shared in factors.extract_if(.., |f| f.0 & variables != 0).collect::<Vec<_>>() {
                (variables, value) = (variables | shared.0, shared.1 * value);
            }
            factors.push((variables, value));
        }
        factors.sort_by_key(|factor| factor.0);
        Self { coefficient: self.coefficient * other.coefficient, factors }
    }

    fn negated(&self) -> Self {
        Self { coefficient: -self.coefficient, factors: self.factors.clone() }
    }

    fn recip(&self) -> Self {
        let factors = self.factors.iter().map(|&(variables, f)| (variables, f.recip())).collect();
        Self { coefficient: self.coefficient.recip(), factors }
    }

    /// Zero where `condition`, on `variables`, fails, even if the term is NaN there.
    fn only_where(&self, variables: Variables, condition: Bool) -> Self {
        let mut term = self.times(&Self::whole(variables, 1.0.into()));
        for (_, factor) in term.factors.iter_mut().filter(|f| f.0 & variables != 0) {
            *factor = condition.select(*factor, 0.0);
        }
        term
    }
}

/// Terms that add up to `value`.
pub fn separate(value: Real, variables: &[Real]) -> Vec<Separated> {
    let reach = Reach::below(&[value.node()], variables);
    let opens = |node: Node| {
        use Op::*;
        let own = reach[&node];
        // A shifted variable stays whole: multiplying `(x - m)⁴` out would lose its digits.
        let shifted = |x: &[Node]| {
            x.iter().any(|&x| variables.contains(&Real::from_node(x)))
                && x.iter().any(|x| reach[x].variables == 0)
        };
        node.ty().is_float()
            && (own.variables.count_ones() > 1 || own.variables != 0 && own.is_moving())
            && match node.kind() {
                Kind::Apply(Add | Sub) => !shifted(&node.operands()),
                Kind::Apply(Mul | Div | Neg | MulAdd | Select) => true,
                Kind::Apply(Exp) => own.variables.count_ones() > 1,
                _ => false,
            }
    };
    let mut sums: NodeMap<Vec<Separated>> = NodeMap::default();
    for node in reachable(&[value.node()], opens).into_iter().filter(|node| node.ty().is_float()) {
        let own = reach[&node].variables;
        // In one variable, several integrals only beat one if all are constants.
        let pays = |terms: &Vec<Separated>| {
            let mut factors = terms.iter().flat_map(|term| &term.factors).map(|f| f.1.node());
            let moves = |factor: Node| match reach.get(&factor) {
                Some(known) => known.is_moving(),
                None => Reach::below(&[factor], variables)[&factor].is_moving(),
            };
            own.count_ones() > 1 || terms.len() == 1 || !factors.any(moves)
        };
        let terms = opens(node).then(|| expanded(node, &sums, &reach)).flatten().filter(pays);
        sums.insert(node, terms.unwrap_or(vec![Separated::whole(own, Real::from_node(node))]));
    }
    merged(sums.remove(&value.node()).unwrap_or_default())
}

fn expanded(
    node: Node,
    sums: &NodeMap<Vec<Separated>>,
    reach: &NodeMap<Reach>,
) -> Option<Vec<Separated>> {
    let x = node.operands();
    let terms = |k: usize| &sums[&x[k]];
    let product = |a: &[Separated], b: &[Separated]| {
        let pairs = a.iter().flat_map(|a| b.iter().map(|b| a.times(b)));
        (a.len() * b.len() <= BUDGET).then(|| merged(pairs.collect()))
    };
    match node.kind() {
        Kind::Apply(Op::Add) => Some([&terms(0)[..], terms(1)].concat()),
        Kind::Apply(Op::Sub) => {
            Some(terms(0).iter().cloned().chain(terms(1).iter().map(Separated::negated)).collect())
        }
        Kind::Apply(Op::Neg) => Some(terms(0).iter().map(Separated::negated).collect()),
        Kind::Apply(Op::Mul) => {
            let sums_alike =
                terms(0).len().min(terms(1).len()) > 1 && reach[&node].variables.count_ones() == 1;
            product(terms(0), terms(1)).filter(|_| !sums_alike)
        }
        Kind::Apply(Op::MulAdd) => Some([product(terms(0), terms(1))?, terms(2).clone()].concat()),
        Kind::Apply(Op::Div) => {
            let whole = Separated::whole(reach[&x[1]].variables, Real::from_node(x[1]));
            let divisor = if let [only] = &terms(1)[..] { only } else { &whole };
            product(terms(0), &[divisor.recip()])
        }
        Kind::Apply(Op::Select) => {
            let (variables, condition) = (reach[&x[0]].variables, Bool::from_node(x[0]));
            let side =
                |k, condition| terms(k).iter().map(move |t| t.only_where(variables, condition));
            (variables != 0)
                .then(|| merged(side(1, condition).chain(side(2, !condition)).collect()))
        }
        // Multiplied out, `exp(-(x - y)²/w²)` would lose its digits and its ridge.
        Kind::Apply(Op::Exp) if multiplies_sums(x[0], sums, reach) => None,
        Kind::Apply(Op::Exp) => {
            let factor = |term: &Separated| {
                let variables = term.factors.iter().fold(0, |all, f| all | f.0);
                let value = term.factors.iter().fold(term.coefficient, |p, f| p * f.1);
                Separated::whole(variables, value.exp())
            };
            Some(vec![terms(0).iter().map(factor).reduce(|a, b| a.times(&b))?])
        }
        _ => None,
    }
    .filter(|terms| terms.len() <= BUDGET)
}

/// Whether `root` holds a product of two sums that share a variable.
fn multiplies_sums(root: Node, sums: &NodeMap<Vec<Separated>>, reach: &NodeMap<Reach>) -> bool {
    let is_sum = |node: Node| sums.get(&node).is_some_and(|terms| terms.len() > 1);
    let mut products =
        reachable(&[root], is_sum).into_iter().filter_map(|n| n.operands_of(Op::Mul));
    products.any(|x| {
        is_sum(x[0]) && is_sum(x[1]) && reach[&x[0]].variables & reach[&x[1]].variables != 0
    })
}

/// `terms` with those that have equal factors joined, and zeros left out.
fn merged(terms: Vec<Separated>) -> Vec<Separated> {
    let mut places = FxHashMap::default();
    let mut joined: Vec<Separated> = Vec::new();
    for term in terms.into_iter().filter(|term| term.coefficient.number() != Some(0.0)) {
        let at = *places.entry(term.factors.clone()).or_insert(joined.len());
        match joined.get_mut(at) {
            Some(known) => known.coefficient = known.coefficient + term.coefficient,
            None => joined.push(term),
        }
    }
    joined
}
