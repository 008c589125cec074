//! One dispersed size: its nodes, and the size and density at each.

use hessia_infer::{Tracer, span};
use hessia_kernel::math::exprel;
use hessia_kernel::{Real, Routine, branch};

use crate::Slot;
use crate::distribution::{Distribution, Law, Spread};
use crate::gauss::rule;
use crate::recipe::Given;

/// Where the loop over a count ends regardless. A plan refuses fewer nodes than this.
const MOST_COUNTED: f64 = 4e6;

/// The nodes along one dispersed size.
#[derive(Clone)]
pub(crate) enum Nodes {
    /// These nodes and weights.
    Fixed(Vec<(f64, f64)>),
    /// A Gauss rule on each of so many equal pieces of [0, 1].
    Gauss {
        pieces: usize,
        /// The order that the distribution needs by itself.
        least: f64,
    },
    /// The whole numbers from zero. Those past the distribution's end have no density.
    Whole,
}

impl Nodes {
    /// The nodes and weights, with `order` of them in each piece unless they are fixed.
    pub(crate) fn list(&self, order: usize) -> Vec<(f64, f64)> {
        match *self {
            Self::Fixed(ref nodes) => nodes.clone(),
            Self::Gauss { pieces, .. } => {
                let (rule, count) = (rule(order), pieces as f64);
                let piece = |k| rule.iter().map(move |(s, w)| ((k as f64 + s) / count, w / count));
                (0..pieces).flat_map(piece).collect()
            }
            Self::Whole => (0..order).map(|k| (k as f64, 1.0)).collect(),
        }
    }
}

pub(crate) struct Dimension {
    pub(crate) name: String,
    pub(crate) slot: &'static Slot,
    pub(crate) nodes: Nodes,
    /// What the physics sees in place of the size.
    pub(crate) symbol: Real,
    /// What stands for the node in `size` and `density`, which may depend on earlier ones too.
    pub(crate) node: Real,
    pub(crate) size: Real,
    pub(crate) density: Real,
    /// The least and greatest size.
    pub(crate) ends: [Real; 2],
    /// How much faster the size changes at its fastest than on average.
    pub(crate) skew: Real,
}

impl Dimension {
    /// How many values a count takes.
    pub(crate) fn whole_numbers(&self) -> Real {
        (self.ends[1] - self.ends[0] + 1.0).detached().max(1.0).min(MOST_COUNTED)
    }
}

/// A size, and what the physics says about it.
pub(crate) struct Range<'a> {
    pub(crate) given: &'a Given,
    pub(crate) symbol: Real,
    pub(crate) centre: Real,
    pub(crate) node: Real,
    /// The least size that is possible.
    pub(crate) low: Real,
    /// The greatest.
    pub(crate) high: Real,
    /// The sizes at which the intensity jumps.
    pub(crate) steps: Vec<Real>,
    /// The power of the size that the forward intensity grows as.
    pub(crate) power: Real,
}

impl Range<'_> {
    /// `z` is the number of standard deviations that a normal distribution is followed for.
    pub(crate) fn dimension(
        &self,
        distribution: &Distribution,
        tracer: &Tracer<'_>,
        z: f64,
    ) -> Dimension {
        let (node, centre) = (self.node, self.centre);
        match distribution {
            Distribution::Array(nodes) => self.listed(nodes.clone(), node, 1.0.into()),
            Distribution::Grid { law, width, steps } => {
                let spread = Spread { law: *law, centre, width: tracer.trace(width) };
                let (size, ratio) =
                    (centre + centre.abs() * spread.width * node, 1.0 + spread.width * node);
                let mut density = spread.density(spread.at_steps(node));
                if *law == Law::Lognormal {
                    density = ratio.gt(0.0).select(density / ratio, 0.0);
                }
                if spread.width.number().is_none() {
                    return self.listed(
                        steps.iter().map(|&step| (step, 1.0)).collect(),
                        size,
                        density,
                    );
                }
                // With a fixed width the weights are constants.
                let weight = Routine::new(&[density.substituted(&[(node, Real::argument(0))])]);
                let mut nodes: Vec<_> = steps.iter().map(|&t| (t, weight.run(&[t])[0])).collect();
                if nodes.iter().any(|node| node.1 > 0.0) {
                    nodes.retain(|node| node.1 > 0.0);
                }
                self.listed(nodes, size, 1.0.into())
            }
            Distribution::Continuous { law, width, sigmas } => {
                let spread = Spread { law: *law, centre, width: tracer.trace(width) };
                let z = if self.given.slot.damps { 2.0 * z } else { z };
                let (mut from, mut to) = spread.tails(z, self.power);
                if let Some(sigmas) = sigmas.filter(|_| *law != Law::Uniform) {
                    from = spread.at_steps((-sigmas).into()).max(from);
                    to = spread.at_steps(sigmas.into()).min(to);
                }
                if self.given.slot.rounded {
                    return self.counted(spread, [from, to]);
                }
                let least = match law {
                    Law::Uniform | Law::Rectangle => z + 2.0,
                    Law::Boltzmann => 0.3 * z * z + 4.0,
                    _ => 0.5 * z * sigmas.map_or(z, |sigmas| sigmas.min(z)) + 7.0,
                };
                self.continuous(spread, [from, to], least)
            }
        }
    }

    fn with(&self, nodes: Nodes, size: Real, density: Real, ends: [Real; 2]) -> Dimension {
        let (name, slot) = (self.given.name.clone(), self.given.slot);
        let (symbol, node) = (self.symbol, self.node);
        let ends = ends.map(|end| end.clamp(slot.limits.0, slot.limits.1));
        Dimension { name, slot, nodes, symbol, node, size, density, ends, skew: 1.0.into() }
    }

    fn listed(&self, nodes: Vec<(f64, f64)>, size: Real, density: Real) -> Dimension {
        let (first, last) = span(&nodes.iter().map(|node| node.0).collect::<Vec<_>>());
        let ends = [first, last].map(|end| size.substituted(&[(self.node, end.into())]));
        // A size that is left out is still computed, and so is moved to where that is safe.
        let is_open = self.high.number() == Some(f64::INFINITY);
        let allowed = size.ge(self.low) & (size.le(self.high) | is_open);
        let (size, density) = (allowed.select(size, self.centre), allowed.select(density, 0.0));
        self.with(Nodes::Fixed(nodes), size, density, ends)
    }

    /// The part of `tails` whose sizes are possible.
    fn possible(&self, spread: Spread, tails: [Real; 2]) -> (Real, Real) {
        let bound = |size: Real| {
            if size.number().is_some_and(f64::is_infinite) { size } else { spread.position(size) }
        };
        (bound(self.low).max(tails[0]), bound(self.high).min(tails[1]))
    }

    /// Each whole number, with the mass of all that rounds to it.
    fn counted(&self, spread: Spread, tails: [Real; 2]) -> Dimension {
        let (start, end) = self.possible(spread, tails);
        let ends = tails.map(|t| (spread.size(t) + 0.5).floor().detached());
        let count = ends[0].max(self.given.slot.limits.0) + self.node;
        let below = spread.position(count - 0.5).max(start).min(end);
        let above = spread.position(count + 0.5).min(end).max(below);
        let size = above.gt(below).select(count, self.centre);
        self.with(Nodes::Whole, size, spread.mass(below, above), ends)
    }

    /// Gauss rules between the places where the density or the intensity is not smooth.
    fn continuous(&self, spread: Spread, tails: [Real; 2], mut least: f64) -> Dimension {
        let (start, end) = self.possible(spread, tails);
        let cusp = (spread.law == Law::Boltzmann).then(|| Real::from(0.0));
        let mut edges = vec![start, end];
        for cut in self.steps.iter().map(|&size| spread.position(size)).chain(cusp) {
            // The order of the cuts depends on the parameters, so this is an insertion sort.
            let between = edges.windows(2).map(|pair| cut.max(pair[0]).min(pair[1]));
            edges = [start].into_iter().chain(between).chain([end]).collect();
        }
        let pieces = edges.len() - 1;
        let place = self.node * pieces as f64;
        let (mut first, mut last, mut s) = (start, edges[1], place);
        for k in 1..pieces {
            let is_later = place.ge(k as f64);
            first = is_later.select(edges[k], first);
            last = is_later.select(edges[k + 1], last);
            s = is_later.select(place - k as f64, s);
        }

        let (mut pace, mut skew) = (Real::from(pieces as f64), Real::from(1.0));
        let limits = self.given.slot.limits;
        if (self.low, self.high) != (limits.0.into(), limits.1.into()) {
            // A shape may have a square root where a condition cuts it off, so nodes crowd to the ends.
            (s, pace) = (s.squared() * (3.0 - 2.0 * s), pace * 6.0 * s * (1.0 - s));
            (skew, least) = (skew * 1.6, least * 1.6);
        }
        match spread.law {
            Law::Lognormal => skew = skew / exprel(-spread.width * (tails[1] - tails[0])),
            Law::Schulz => {
                // The density starts as a power `1/w² − 1` of the size, which this lifts to a cube.
                let power = (4.0 * spread.width.squared()).max(1.0);
                let factor = branch(power.gt(1.0), ((power - 1.0) * s.ln()).exp(), 1.0.into());
                (s, pace, skew) = (s * factor, pace * power * factor, skew * power);
            }
            _ => {}
        }
        let (t, length) = (first + (last - first) * s, last - first);
        let size = length.gt(0.0).select(spread.size(t), self.centre);
        let density = spread.density(t) * length.max(0.0) * pace;
        let ends = tails.map(|t| spread.size(t));
        Dimension { skew, ..self.with(Nodes::Gauss { pieces, least }, size, density, ends) }
    }
}
