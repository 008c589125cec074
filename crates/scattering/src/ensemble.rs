//! A particle with its distributions of sizes, traced.

use hessia_infer::Tracer;
use hessia_kernel::{Axis, Real, derivative, separate};

use crate::distribution::{Distribution, Law, Spread};
use crate::gauss::rule;
use crate::physics::{Extent, Physics};
use crate::recipe::{Component, Given};

/// Columns from this number on stand for values that are substituted before a kernel is made.
const PLACEHOLDERS: usize = 1 << 20;

/// The order of the rule for means that do not oscillate, such as the volume's.
const SMOOTH_ORDER: usize = 40;

/// The nodes along one dispersed size.
#[derive(Clone)]
pub(crate) enum Nodes {
    /// These nodes and weights.
    Fixed(Vec<(f64, f64)>),
    /// A Gauss rule on [0, 1], or one on each half of it.
    Gauss {
        halves: bool,
        /// The order that the distribution needs by itself.
        least: f64,
    },
}

impl Nodes {
    /// The nodes and weights. A Gauss rule has this `order`.
    pub(crate) fn list(&self, order: usize) -> Vec<(f64, f64)> {
        match self {
            Self::Fixed(nodes) => nodes.clone(),
            Self::Gauss { halves: false, .. } => rule(order).to_vec(),
            Self::Gauss { halves: true, .. } => {
                let half = |start: f64| {
                    rule(order).iter().map(|(s, w)| (start + 0.5 * s, 0.5 * w)).collect::<Vec<_>>()
                };
                [half(0.0), half(0.5)].concat()
            }
        }
    }
}

/// One dispersed size.
pub(crate) struct Dimension {
    pub(crate) name: String,
    pub(crate) nodes: Nodes,
    /// What the physics sees in place of the size.
    pub(crate) symbol: Real,
    /// What stands for the node in `size` and `density`, which may depend on earlier ones too.
    node: Real,
    size: Real,
    density: Real,
    /// The least and greatest size.
    ends: [Real; 2],
    /// How much faster the size changes at its fastest than on average.
    skew: Real,
    is_length: bool,
}

/// A node and its weight, and the loop that they come from. Without a loop, the items are the nodes.
#[derive(Clone, Copy)]
pub(crate) struct Visit {
    pub(crate) axis: Option<Axis>,
    pub(crate) node: Real,
    pub(crate) weight: Real,
}

impl Visit {
    /// A loop over constant nodes.
    pub(crate) fn each(nodes: &[(f64, f64)]) -> Self {
        let axis = Axis::new(nodes.len() as u32);
        let (points, weights): (Vec<f64>, Vec<f64>) = nodes.iter().copied().unzip();
        let weight = if weights.iter().all(|&w| w == 1.0) {
            1.0.into()
        } else {
            Real::table(&weights, axis.index())
        };
        Self { axis: Some(axis), node: Real::table(&points, axis.index()), weight }
    }

    fn sum(self, term: Real) -> Real {
        self.axis.map_or(term, |axis| axis.sum(self.weight * term))
    }
}

pub(crate) struct Ensemble {
    /// The physics, in terms of each dimension's symbol.
    pub(crate) physics: Box<dyn Physics>,
    pub(crate) dimensions: Vec<Dimension>,
    /// Each symbol, and the centre of its distribution.
    centres: Vec<(Real, Real)>,
    /// The loops of the means that do not oscillate.
    smooth: Vec<Visit>,
}

impl Ensemble {
    /// `z` is the number of standard deviations that a normal distribution is followed for.
    pub(crate) fn new(component: &Component, tracer: &Tracer<'_>, z: f64) -> Self {
        let mut centres = Vec::new();
        let mut field = |given: &Given| {
            let value = tracer.trace(&given.value);
            let Some(distribution) = &given.distribution else { return value };
            let centre = match distribution {
                Distribution::Array(nodes) => {
                    nodes.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(value, |n| n.0.into())
                }
                _ => value,
            };
            centres.push((Real::column(PLACEHOLDERS + 2 * centres.len()), centre));
            centres[centres.len() - 1].0
        };
        let fields: Vec<Vec<Real>> =
            component.slots.iter().map(|row| row.iter().map(&mut field).collect()).collect();
        let physics = (component.definition.build)(&fields);
        let mut ensemble = Self { physics, dimensions: Vec::new(), centres, smooth: Vec::new() };
        for (given, distribution) in component.dispersed() {
            let dimension = ensemble.dimension(given, distribution, tracer, z);
            ensemble.smooth.push(Visit::each(&dimension.nodes.list(SMOOTH_ORDER)));
            ensemble.dimensions.push(dimension);
        }
        ensemble
    }

    /// `value` with every size at its centre.
    pub(crate) fn central(&self, value: Real) -> Real {
        value.substituted(&self.centres)
    }

    /// `value` with the sizes so far in terms of their nodes.
    fn at_nodes(&self, value: Real) -> Real {
        value.substituted(&self.dimensions.iter().map(|d| (d.symbol, d.size)).collect::<Vec<_>>())
    }

    /// The next size's lower and upper bounds. A condition bounds the last size that it involves.
    fn bounds(&self, given: &Given) -> (Real, Real) {
        let (own, later) =
            self.centres[self.dimensions.len()..].split_first().expect("it is dispersed");
        let (mut low, mut high) =
            (Real::from(given.slot.limits.0), Real::from(given.slot.limits.1));
        for margin in self.physics.conditions().iter().map(|condition| condition.margin) {
            let slope = derivative(margin, own.0);
            if slope.number() != Some(0.0)
                && slope.is_uniform()
                && margin.substituted(later) == margin
            {
                let root = self.at_nodes(-margin.substituted(&[(own.0, 0.0.into())]) / slope);
                (low, high) = (
                    slope.gt(0.0).select(root.max(low), low),
                    slope.lt(0.0).select(root.min(high), high),
                );
            }
        }
        (low, high)
    }

    fn dimension(
        &self,
        given: &Given,
        distribution: &Distribution,
        tracer: &Tracer<'_>,
        z: f64,
    ) -> Dimension {
        let (symbol, centre) = self.centres[self.dimensions.len()];
        let node = Real::column(PLACEHOLDERS + 2 * self.dimensions.len() + 1);
        let (low, high) = self.bounds(given);
        let allowed =
            |size: Real, density: Real| (size.ge(low) & size.le(high)).select(density, 0.0);
        let listed = |nodes: Vec<(f64, f64)>, size: Real, density: Real| {
            let (first, last) =
                hessia_infer::span(&nodes.iter().map(|node| node.0).collect::<Vec<_>>());
            let ends = [first, last].map(|end| {
                size.substituted(&[(node, end.into())])
                    .clamp(given.slot.limits.0, given.slot.limits.1)
            });
            // A size that is left out is still computed, and so is moved to where that is safe.
            let (density, size) =
                (allowed(size, density), allowed_or_centre(size, low, high, centre));
            let (name, is_length) = (given.name.clone(), given.slot.unit == "Å");
            Dimension {
                name,
                nodes: Nodes::Fixed(nodes),
                symbol,
                node,
                size,
                density,
                ends,
                skew: 1.0.into(),

                is_length,
            }
        };
        let (law, width, sigmas) = match distribution {
            Distribution::Array(nodes) => return listed(nodes.clone(), node, 1.0.into()),
            Distribution::Grid { law, width, steps } => {
                let spread = Spread { law: *law, centre, width: tracer.trace(width) };
                let (size, ratio) =
                    (centre + centre.abs() * spread.width * node, 1.0 + spread.width * node);
                let density = spread.density(spread.at_steps(node));
                let density = if *law == Law::Lognormal {
                    ratio.gt(0.0).select(density / ratio, 0.0)
                } else {
                    density
                };
                return listed(steps.iter().map(|&step| (step, 1.0)).collect(), size, density);
            }
            Distribution::Continuous { law, width, sigmas } => (*law, tracer.trace(width), *sigmas),
        };
        let spread = Spread { law, centre, width };
        // At low q a size counts as the square of the volume does.
        let volume = |times: f64| {
            self.central(self.physics.volume().substituted(&[(symbol, times * centre)]))
        };
        let power =
            (2.0 * (volume(16.0) / volume(8.0)).ln() / 2.0_f64.ln()).max(2.0).min(6.0).detached();
        let (mut from, mut to) = spread.tails(z, power);
        if let Some(sigmas) = sigmas.filter(|_| law != Law::Uniform) {
            (from, to) = (
                spread.at_steps((-sigmas).into()).max(from),
                spread.at_steps(sigmas.into()).min(to),
            );
        }
        let ends =
            [from, to].map(|t| spread.size(t).clamp(given.slot.limits.0, given.slot.limits.1));
        let skew = if law == Law::Lognormal {
            hessia_kernel::math::exprel(-width * (to - from)).recip()
        } else {
            1.0.into()
        };
        let bound = |size: Real| {
            if size.number().is_some_and(f64::is_infinite) { size } else { spread.position(size) }
        };
        let (start, end) = (bound(low).max(from), bound(high).min(to));
        let halves = law == Law::Boltzmann;
        // A shape may have a square root where a condition cuts it off, so nodes crowd to the ends.
        let is_cut = (low, high) != (given.slot.limits.0.into(), given.slot.limits.1.into());
        let (s, pace, crowding) = match is_cut {
            true => (node.squared() * (3.0 - 2.0 * node), 6.0 * node * (1.0 - node), 1.6),
            false => (node, 1.0.into(), 1.0),
        };
        let (t, slope) = if halves {
            let (middle, early) = (Real::from(0.0).clamp(start, end), node.lt(0.5));
            let slope = 2.0 * early.select(middle - start, end - middle);
            (middle + (s - 0.5) * slope, slope)
        } else {
            (start + (end - start) * s, end - start)
        };
        let density = spread.density(t) * slope.max(0.0) * pace;
        let least = crowding
            * match law {
                Law::Uniform | Law::Rectangle => z + 2.0,
                Law::Boltzmann => 0.3 * z * z + 4.0,
                _ => 0.5 * z * sigmas.map_or(z, |sigmas| sigmas.min(z)) + 7.0,
            };
        let (name, is_length, size) = (
            given.name.clone(),
            given.slot.unit == "Å",
            slope.gt(0.0).select(spread.size(t), centre),
        );
        Dimension {
            name,
            nodes: Nodes::Gauss { halves, least },
            symbol,
            node,
            size,
            density,
            ends,
            skew: skew * crowding,
            is_length,
        }
    }

    /// The sum of `value` over the sizes, with weights that are not normalised, and whether it
    /// had to be multiplied out to be factored.
    pub(crate) fn total(&self, value: Real, visits: &[Visit]) -> (Real, bool) {
        let weighted =
            self.dimensions.iter().fold(self.at_nodes(value), |value, d| value * d.density);
        let variables: Vec<Real> = self.dimensions.iter().map(|d| d.node).collect();
        let nodes: Vec<(Real, Real)> =
            variables.iter().zip(visits).map(|(&x, visit)| (x, visit.node)).collect();
        let summed = |set: u64, factor: Real| {
            let own = visits.iter().enumerate().rev().filter(|(k, _)| set >> k & 1 == 1);
            own.fold(factor.substituted(&nodes), |term, (_, visit)| visit.sum(term))
        };
        if variables.len() < 2 {
            return (summed(1, weighted), false);
        }
        let terms = separate(weighted, &variables);
        let product = |term: &hessia_kernel::Separated| {
            let absent = term.factors.iter().fold(u64::MAX, |absent, (set, _)| absent & !set);
            let counts = (0..visits.len())
                .filter(|k| absent >> k & 1 == 1)
                .map(|k| summed(1 << k, 1.0.into()));
            term.factors
                .iter()
                .map(|&(set, factor)| summed(set, factor))
                .chain(counts)
                .product::<Real>()
                * term.coefficient
        };
        (terms.iter().map(product).sum(), terms.len() > 1)
    }

    /// [`Ensemble::total`] for a `value` that does not depend on `q`.
    pub(crate) fn smooth_total(&self, value: Real) -> Real {
        self.total(value, &self.smooth).0
    }

    /// The number mean of a `value` that does not depend on `q`.
    pub(crate) fn mean(&self, value: Real) -> Real {
        self.smooth_total(value) / self.smooth_total(1.0.into())
    }

    /// `value` with each size at its upper end, or at its lower one where `lower` has its bit.
    fn at_corner(&self, value: Real, lower: usize) -> Real {
        let corner = self
            .dimensions
            .iter()
            .enumerate()
            .map(|(k, d)| (d.symbol, d.ends[1 - (lower >> k & 1)]));
        value.substituted(&corner.collect::<Vec<_>>())
    }

    /// What sets the orders of quadrature: the polar and azimuthal extents, and then for each
    /// size how far it moves the particle's surfaces.
    pub(crate) fn demands(&self, extent: Extent) -> Vec<Real> {
        // A corner may be impossible and give NaN, which `max` passes over.
        let widest = |value: Real| {
            (0..1 << self.dimensions.len())
                .fold(self.central(value), |most, corner| self.at_corner(value, corner).max(most))
        };
        let (whole, mut demands) =
            (widest(extent.whole), vec![widest(extent.polar), widest(extent.azimuthal)]);
        for (k, dimension) in self.dimensions.iter().enumerate() {
            let (change, mut outer) = (dimension.ends[1] - dimension.ends[0], Real::from(0.0));
            for corner in (0..1 << self.dimensions.len()).filter(|corner| corner >> k & 1 == 0) {
                outer = (self.at_corner(extent.whole, corner)
                    - self.at_corner(extent.whole, corner | 1 << k))
                .abs()
                .max(outer);
            }
            // A size may also move a surface inside the particle, which the extent does not show.
            let inner = match dimension.is_length {
                true => outer.gt(0.9 * change).select(1.05 * outer.max(change), 2.0 * change),
                false => whole * (change / dimension.ends[1].abs()).min(1.0),
            };
            let travel = whole.gt(0.0).select(inner.max(outer), 0.0);
            demands.push(travel * dimension.skew);
        }
        demands
    }
}

/// `size` where it is allowed, and otherwise the centre.
fn allowed_or_centre(size: Real, low: Real, high: Real, centre: Real) -> Real {
    (size.ge(low) & size.le(high)).select(size, centre)
}
