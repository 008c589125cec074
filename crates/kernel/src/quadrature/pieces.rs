//! The range of one variable, divided at cuts that may move.

use super::Range;
use crate::graph::{Node, substitute};
use crate::{Bool, Real, Traced};

/// Numbered pieces, in rising order.
///
/// The few cuts that move are kept apart from the many that do not, such as a histogram's edges,
/// so that those stay in a table.
pub(super) struct Pieces {
    /// The ends of the pieces before the moving cuts divide them.
    undivided: Vec<[Real; 2]>,
    /// For each moving cut, the number of the piece that starts there, and its place.
    moving: Vec<[Real; 2]>,
}

fn count(conditions: impl Iterator<Item = Bool>) -> Real {
    conditions.map(|condition| condition.select(1.0, 0.0)).sum()
}

impl Pieces {
    /// The intervals of `range`, divided at those of `cuts` that lie inside them.
    pub(super) fn new(range: &Range, cuts: &[Real]) -> Self {
        let mut pieces = Self { undivided: Vec::new(), moving: Vec::new() };
        range.intervals.iter().for_each(|&(low, high)| pieces.push(low, high, cuts));
        pieces
    }

    fn push(&mut self, low: Real, high: Real, cuts: &[Real]) {
        let infinite = |end: Real| end.number().is_some_and(f64::is_infinite);
        let anchor = [low, high, 0.0.into()].into_iter().find(|&end| !infinite(end)).unwrap_or(low);
        let extra = (infinite(low) && infinite(high)).then_some(0.0);
        let mut numbers: Vec<f64> = cuts.iter().filter_map(|c| c.number()).chain(extra).collect();
        numbers.retain(|cut| cut.is_finite());
        numbers.sort_by(f64::total_cmp);
        let mut fixed: Vec<Real> =
            numbers.into_iter().map(|cut| Real::from(cut + 0.0).clamp(low, high)).collect();
        fixed.dedup();
        fixed.retain(|&cut| cut != low && cut != high);

        let mut sorted: Vec<Real> = Vec::new();
        for &cut in cuts.iter().filter(|cut| cut.number().is_none()) {
            let mut cut = (low.lt(cut) & cut.lt(high)).select(cut, anchor);
            for known in &mut sorted {
                let below = cut.lt(*known);
                (*known, cut) = (below.select(cut, *known), below.select(*known, cut));
            }
            sorted.push(cut);
        }
        for cut in sorted {
            let number = count(fixed.iter().map(|edge| edge.le(cut))) + (self.len() + 1) as f64;
            self.moving.push([number, cut]);
        }
        let edges = [&[low], &fixed[..], &[high]].concat();
        self.undivided.extend(edges.windows(2).map(|ends| [ends[0], ends[1]]));
    }

    pub(super) fn len(&self) -> usize {
        self.undivided.len() + self.moving.len()
    }

    /// Whether any cut moves.
    pub(super) fn moves(&self) -> bool {
        !self.moving.is_empty()
    }

    /// All that the pieces depend on.
    pub(super) fn values(&self) -> impl Iterator<Item = Real> {
        self.undivided.iter().chain(&self.moving).flatten().copied()
    }

    /// The pieces with the first node of each pair replaced by the second.
    pub(super) fn substituted(&self, pairs: &[(Node, Node)]) -> Self {
        let nodes: Vec<Node> = self.values().map(Real::node).collect();
        let nodes = substitute(&nodes, pairs.iter().copied());
        let mut undivided: Vec<_> =
            nodes.chunks(2).map(|pair| [pair[0], pair[1]].map(Real::from_node)).collect();
        Self { moving: undivided.split_off(self.undivided.len()), undivided }
    }

    /// The lower or upper end of the piece `number`.
    fn end(&self, number: Real, side: usize) -> Real {
        let whole = number - count(self.moving.iter().map(|[first, _]| first.le(number)));
        let ends = || self.undivided.iter().map(|ends| ends[side]);
        let constants: Vec<f64> = ends().map(|end| end.number().unwrap_or(0.0)).collect();
        let listed = match self.undivided[..] {
            [only] => only[side],
            _ => {
                let unlisted = ends().zip(0..).filter(|(end, _)| end.number().is_none());
                unlisted.fold(Real::table(&constants, whole.to_u32()), |other, (end, k)| {
                    whole.equals(f64::from(k)).select(end, other)
                })
            }
        };
        let edge = number + side as f64;
        self.moving
            .iter()
            .fold(listed, |other, &[first, cut]| edge.equals(first).select(cut, other))
    }

    /// The point at `t` in the piece `number`, its derivative, and whether the piece has a width.
    pub(super) fn locate(&self, number: Real, t: Real) -> (Real, Real, Bool) {
        let (a, b) = (self.end(number, 0), self.end(number, 1));
        // Cuts that agree to rounding leave a sliver, whose nodes would fall on a singularity.
        let wide = (b - a).gt(1e-12 * a.abs().min(b.abs()));
        let unbounded = |side: usize, infinity: f64| {
            let ever = self.undivided.iter().any(|ends| ends[side].number() == Some(infinity));
            Bool::from(ever) & [a, b][side].equals(infinity)
        };
        let (down, up) = (unbounded(0, f64::NEG_INFINITY), unbounded(1, f64::INFINITY));
        let x = down.select(b - t / (1.0 - t), up.select(a + t / (1.0 - t), a + (b - a) * t));
        (x, (down | up).select((1.0 - t).powi(-2), b - a), wide)
    }
}
