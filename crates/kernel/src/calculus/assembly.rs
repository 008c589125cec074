//! Turns derivatives into the sums that a kernel must take, and those sums into numbers.

use rustc_hash::FxHashMap;

use super::Derivatives;
use crate::passes::differentiate::{Monomial, Outer, Products, Sparse, Term};
use crate::{Real, Routine, Sink};

/// From this many products on, an outer product goes to a blocked [`Sink::Gram`]. Smaller ones
/// are summed entry by entry, where equal entries of different products are shared.
const BLOCKED: usize = 15;

/// The derivative by `variable` is `scales[scale]` times the sum or row numbered `part`.
#[derive(Clone, Copy, Debug)]
struct Entry {
    variable: usize,
    scale: usize,
    part: usize,
}

/// One [`Outer`].
#[derive(Clone, Debug)]
struct Block {
    weight: usize,
    left: Vec<Entry>,
    right: Vec<Entry>,
    /// The number of the sum for each left and right part.
    sums: Vec<Vec<usize>>,
}

/// The recipe for a gradient and a matrix. Sum 0 is the number of items, and the sinks' follow.
#[derive(Clone, Debug)]
pub(super) struct Assembly {
    scales: Routine,
    gradient: Vec<Entry>,
    blocks: Vec<Block>,
}

struct Builder<'a> {
    products: &'a mut Products,
    sinks: &'a mut Vec<Sink<Real>>,
    count: usize,
    sums: FxHashMap<Monomial, usize>,
    scales: Vec<Real>,
    places: FxHashMap<Real, usize>,
}

impl Builder<'_> {
    fn scale(&mut self, scale: Real) -> usize {
        *self.places.entry(scale).or_insert_with(|| {
            self.scales.push(scale);
            self.scales.len() - 1
        })
    }

    /// Adds a sink, and returns the number of its first sum.
    fn sink(&mut self, sink: Sink<Real>) -> usize {
        let first = self.count;
        self.count += sink.sums();
        self.sinks.push(sink);
        first
    }

    fn sum(&mut self, factors: Monomial) -> usize {
        if let Some(&number) = self.sums.get(&factors) {
            return number;
        }
        let sink = self.products.known(&factors).map(Sink::Sum).unwrap_or_else(|| {
            let (a, b) = self.products.halves(&factors);
            Sink::Dot(a, b)
        });
        let number = self.sink(sink);
        self.sums.insert(factors, number);
        number
    }

    /// The entries of `rows` times `extra`, and their distinct monomials.
    fn parts(&mut self, rows: &Sparse, extra: &Monomial) -> (Vec<Entry>, Vec<Monomial>) {
        let extra = Term { scale: 1.0.into(), factors: extra.clone() };
        let mut places = FxHashMap::default();
        let mut parts = Vec::new();
        let entry = |(variable, term): &(usize, Term)| {
            let part = *places.entry(term.factors.clone()).or_insert_with(|| {
                parts.push(term.times(&extra).factors);
                parts.len() - 1
            });
            Entry { variable: *variable, scale: self.scale(term.scale), part }
        };
        (rows.iter().map(entry).collect(), parts)
    }

    fn block(&mut self, outer: &Outer) -> Block {
        // Squares in the weight are shared out, so that both sides can be the same rows.
        let (mut on_left, mut on_right) = (Monomial::new(), Monomial::new());
        for same in outer.weight.factors.chunk_by(|a, b| a == b) {
            on_left.extend_from_slice(&same[same.len() / 2..]);
            on_right.extend_from_slice(&same[..same.len() / 2]);
        }
        let (left, rows) = self.parts(&outer.left, &on_left);
        let (right, columns) = self.parts(&outer.right, &on_right);
        let factors = |(_, term): &(usize, Term)| term.factors.clone();
        let lower = outer.left.iter().map(factors).eq(outer.right.iter().map(factors));
        let mut sums = vec![vec![0; columns.len()]; rows.len()];
        if rows.len() * columns.len() >= BLOCKED && rows.len().min(columns.len()) > 1 {
            let [left, right] = [&rows, &columns]
                .map(|side| side.iter().map(|m| self.products.product(m)).collect());
            let gram = Sink::Gram { left, right, lower };
            for ((i, j), number) in gram.pairs().zip(self.sink(gram.clone())..) {
                sums[i][j] = number;
                if lower {
                    sums[j][i] = number;
                }
            }
        } else {
            for (row, sums) in rows.iter().zip(&mut sums) {
                for (column, sum) in columns.iter().zip(sums) {
                    let mut factors: Monomial = row.iter().chain(column).copied().collect();
                    factors.sort_unstable();
                    *sum = self.sum(factors);
                }
            }
        }
        Block { weight: self.scale(outer.weight.scale), left, right, sums }
    }
}

impl Assembly {
    /// The recipe for `gradient` and the sum of `outers`. It adds what it needs to `sinks`.
    pub(super) fn new(
        products: &mut Products,
        gradient: &[(usize, Term)],
        outers: &[Outer],
        sinks: &mut Vec<Sink<Real>>,
    ) -> Self {
        let count = 1 + sinks.iter().map(Sink::sums).sum::<usize>();
        let sums = [(Monomial::new(), 0)].into_iter().collect();
        let (scales, places) = Default::default();
        let mut builder = Builder { products, sinks, count, sums, scales, places };
        // Blocks come first, since the gradient can use the rows that they compute.
        let blocks = outers.iter().map(|outer| builder.block(outer)).collect();
        let entry = |(variable, term): &(usize, Term)| Entry {
            variable: *variable,
            scale: builder.scale(term.scale),
            part: builder.sum(term.factors.clone()),
        };
        let gradient = gradient.iter().map(entry).collect();
        Self { scales: Routine::new(&builder.scales), gradient, blocks }
    }

    /// Adds the gradient and the matrix to `total`. The variable `k` is at `place(k)` there.
    pub(super) fn add_to(
        &self,
        total: &mut Derivatives,
        place: impl Fn(usize) -> usize,
        arguments: &[f64],
        sums: &[f64],
    ) {
        let scales = self.scales.run(arguments);
        let count = total.gradient.len();
        // Zero outweighs NaN here: it marks the side of a choice that no item took.
        let times = |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        for entry in &self.gradient {
            total.gradient[place(entry.variable)] += times(scales[entry.scale], sums[entry.part]);
        }
        for block in &self.blocks {
            for left in &block.left {
                let (i, weight) =
                    (place(left.variable), times(scales[block.weight], scales[left.scale]));
                for right in &block.right {
                    let (j, sum) = (place(right.variable), sums[block.sums[left.part][right.part]]);
                    let value = times(weight, times(scales[right.scale], sum));
                    total.matrix[i * count + j] += value;
                    total.matrix[j * count + i] += value;
                }
            }
        }
    }

    pub(super) fn size(&self) -> usize {
        self.scales.size()
    }
}
