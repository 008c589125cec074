//! One integrand on a product of rules, and the search for rules that are fine enough.

use std::sync::Arc;

use super::Range;
use super::cuts::{corners, cuts};
use super::pieces::Pieces;
use super::rule::Rule;
use crate::graph::{Kind, Node, reachable, substitute};
use crate::{
    Array, Bool, Buffer, Device, Int, Kernel, Loaded, Real, Result, Scaled, Sink, Traced, watch,
};

/// The most nodes that one integral may take.
const MOST_NODES: usize = 1 << 23;

/// The error estimate accepted when rounding or [`MOST_NODES`] ends the refinement.
const ACCEPTED: f64 = 1e-6;

/// A rise of the exponent between neighbouring nodes that no integrable power reaches.
const STEEP: f64 = 20.0;

/// Where a kernel finds a rule: its nodes in a buffer, and each axis's length in an argument.
#[derive(Clone, Copy)]
pub(super) struct Slots {
    pub(super) buffer: usize,
    pub(super) lengths: usize,
}

/// An integrand, with the ends of the pieces of each variable. Those of a later variable may
/// depend on the earlier ones.
pub(super) struct Grid {
    integrand: Scaled,
    axes: Vec<(Real, Pieces)>,
}

impl Grid {
    pub(super) fn new(integrand: Scaled, ranges: &[Range]) -> Result<Self> {
        let variables: Vec<Real> = ranges.iter().map(|range| range.variable).collect();
        let roots = [integrand.factor.node(), integrand.exponent.node()];
        let (mut axes, mut inner) = (Vec::new(), Vec::new());
        for (k, range) in ranges.iter().enumerate().rev() {
            let mut cuts = cuts(&roots, &variables[k..], range.span())?;
            // In more dimensions the corners would multiply the nodes beyond their worth.
            if ranges.len() == 2 && k == 0 {
                cuts.extend(corners(&inner, &ranges[1], range.variable, range.span()));
            }
            inner.clone_from(&cuts);
            axes.insert(0, (range.variable, Pieces::new(range, &cuts)));
        }
        Ok(Self { integrand, axes })
    }

    /// The columns, other than its variables, that the integral depends on.
    pub(super) fn conditions(&self) -> Vec<usize> {
        let ends = self.axes.iter().flat_map(|(_, pieces)| pieces.values());
        let roots: Vec<Node> = ends
            .chain([self.integrand.factor, self.integrand.exponent])
            .map(|x| x.node())
            .collect();
        let column = |node: Node| match node.kind() {
            Kind::Column(k) if self.axes.iter().all(|(x, _)| x.node() != node) => Some(k),
            _ => None,
        };
        reachable(&roots, |_| true).into_iter().filter_map(column).collect()
    }

    /// The number of nodes.
    pub(super) fn length(&self, slots: Slots) -> Int {
        (0..self.axes.len()).map(|k| Real::argument(slots.lengths + k)).product::<Real>().to_u32()
    }

    /// The share of the node `index` in the integral. The first axis runs fastest.
    pub(super) fn share(&self, mut index: Int, slots: Slots) -> Scaled {
        let (mut first, mut nodes) = (Int::from(0), Vec::new());
        for k in 0..self.axes.len() {
            let length = Real::argument(slots.lengths + k).to_u32();
            let rest = if k + 1 < self.axes.len() { index / length } else { 0.into() };
            let at = (first + index - rest * length) * 3;
            nodes.push([0, 1, 2].map(|part| Real::lookup(slots.buffer, at + part)));
            (first, index) = (first + length, rest);
        }
        self.at(&nodes).1
    }

    /// The number of pieces of each variable.
    pub(super) fn piece_counts(&self) -> Vec<usize> {
        self.axes.iter().map(|(_, pieces)| pieces.len()).collect()
    }

    /// The variables and the share in the integral, for a piece, point and weight on each axis.
    pub(super) fn at(&self, nodes: &[[Real; 3]]) -> (Vec<Real>, Scaled) {
        let (mut weight, mut wide) = (Real::from(1.0), Bool::from(true));
        let mut points: Vec<(Node, Node)> = Vec::new();
        for ((variable, pieces), &[piece, t, own_weight]) in self.axes.iter().zip(nodes) {
            let (x, slope, has_width) = pieces.substituted(&points).locate(piece, t);
            points.push((variable.node(), x.node()));
            (weight, wide) = (weight * own_weight * slope, wide & has_width);
        }
        let variables = points.iter().map(|point| Real::from_node(point.1)).collect();
        let parts =
            substitute(&[self.integrand.factor.node(), self.integrand.exponent.node()], points);
        let (factor, exponent) = (Real::from_node(parts[0]), Real::from_node(parts[1]));
        let mut sliver = Scaled::from(0.0);
        if self.axes.iter().any(|(_, pieces)| pieces.moves()) {
            // Cuts that meet may part at once, so a piece without width still has a slope.
            let (factor, exponent) = (factor.detached(), exponent.detached());
            let opening = Scaled { factor: (weight - weight.detached()) * factor, exponent };
            sliver = Scaled::select(factor.is_finite() & exponent.is_finite(), opening, sliver);
        }
        (variables, Scaled::select(wide, Scaled { factor: weight * factor, exponent }, sliver))
    }

    /// Compiles the search for rules. The conditions are read from buffers of samples.
    pub(super) fn refiner(&self, slots: Slots, host: &Arc<dyn Device>) -> Result<Refiner> {
        let conditions = self.conditions();
        let (item, length) = (Int::item().to_u32(), self.length(slots));
        let sample = if conditions.is_empty() { 0.into() } else { item / length };
        let share = self.share(item - sample * length, slots);
        let sampled =
            conditions.iter().map(|&k| (Real::column(k).node(), Real::lookup(k, sample).node()));
        let parts = substitute(&[share.factor.node(), share.exponent.node()], sampled);
        let kernel = Kernel::new(&[Sink::Store(parts[0]), Sink::Store(parts[1])]).load(&**host)?;
        let rules = self.axes.iter().map(|(_, p)| Rule::first(p.len(), self.axes.len())).collect();
        Ok(Refiner {
            kernel,
            host: host.clone(),
            slots,
            rules,
            conditional: !conditions.is_empty(),
        })
    }
}

/// Rules that have been tried, with what they gave. For several samples, that is the last one's.
pub(super) struct Estimate {
    pub(super) nodes: usize,
    /// The integral divided by `exp(shift)`.
    pub(super) value: f64,
    /// Likewise, the integral of the absolute value.
    pub(super) size: f64,
    pub(super) shift: f64,
}

pub(super) struct Refiner {
    kernel: Loaded,
    host: Arc<dyn Device>,
    slots: Slots,
    rules: Vec<Rule>,
    conditional: bool,
}

impl Refiner {
    /// Leaves fine enough rules in their slots, or says why there are none.
    pub(super) fn refine(
        &self,
        arguments: &mut [f64],
        buffers: &mut [Buffer],
        samples: usize,
    ) -> Result<std::result::Result<Estimate, &'static str>> {
        let samples = if self.conditional { samples } else { 1 };
        let goal = match self.rules.len() {
            1 => 1e-10,
            2 => 1e-8,
            _ => ACCEPTED,
        };
        let mut rules = self.rules.clone();
        let mut best: Option<(f64, Vec<Rule>, Estimate)> = None;
        for round in 0..200 {
            watch::check()?;
            let nodes = rules.iter().fold(1, |nodes: usize, rule| nodes.saturating_mul(rule.len()));
            if nodes.saturating_mul(samples) > MOST_NODES {
                break;
            }
            self.install(&rules, arguments, buffers);
            let stores = self
                .kernel
                .run(nodes * samples, arguments, &buffers.iter().collect::<Vec<_>>())?
                .stores;
            let parts = stores
                .into_iter()
                .map(|store| store.into_f64(&*self.host))
                .collect::<Result<Vec<_>>>()?;
            let Some((estimate, errors)) = assess(&rules, nodes, &parts[0], &parts[1]) else {
                if round == 0 {
                    return Ok(Err("is not finite"));
                }
                break;
            };
            let error: f64 = errors.iter().flatten().sum();
            if error <= goal {
                return Ok(Ok(estimate));
            }
            match &best {
                Some((least, ..)) if *least <= ACCEPTED && error >= *least => break,
                Some((least, ..)) if error >= *least => {}
                _ => best = Some((error, rules.clone(), estimate)),
            }
            let panels: usize = errors.iter().map(Vec::len).sum();
            let worst = errors.iter().flatten().fold(0.0, |worst: f64, &e| worst.max(e));
            let limit = (0.5 * goal / panels as f64).max(1e-3 * worst);
            let refined =
                rules.iter_mut().zip(&errors).map(|(rule, errors)| rule.refine(errors, limit));
            if refined.filter(|&any| any).count() == 0 {
                break;
            }
        }
        Ok(best.filter(|(error, ..)| *error <= ACCEPTED).ok_or("does not converge").map(
            |(_, rules, estimate)| {
                self.install(&rules, arguments, buffers);
                estimate
            },
        ))
    }

    fn install(&self, rules: &[Rule], arguments: &mut [f64], buffers: &mut [Buffer]) {
        for (length, rule) in arguments[self.slots.lengths..].iter_mut().zip(rules) {
            *length = rule.len() as f64;
        }
        buffers[self.slots.buffer] =
            Array::F64(rules.iter().flat_map(Rule::nodes).flatten().collect()).into();
    }
}

/// The integral, and the largest relative error of each panel of each axis among the samples.
fn assess(
    rules: &[Rule],
    nodes: usize,
    factors: &[f64],
    exponents: &[f64],
) -> Option<(Estimate, Vec<Vec<f64>>)> {
    let mut estimate = Estimate { nodes, value: 0.0, size: 0.0, shift: 0.0 };
    let mut worst: Vec<Vec<f64>> = vec![Vec::new(); rules.len()];
    for (factors, exponents) in factors.chunks(nodes).zip(exponents.chunks(nodes)) {
        let pairs = || factors.iter().zip(exponents);
        let top = pairs().filter(|(f, _)| **f != 0.0).map(|(_, &e)| e).reduce(f64::max);
        let shift = top.filter(|top| *top != f64::NEG_INFINITY).unwrap_or(0.0);
        let share =
            |(&f, &e): (&f64, &f64)| if f == 0.0 || e == shift { f } else { f * (e - shift).exp() };
        let mut shares: Vec<f64> = pairs().map(share).collect();
        let size: f64 = shares.iter().map(|share| share.abs()).sum();
        if !(size + shift).is_finite() {
            return None;
        }
        for (rule, worst) in rules.iter().zip(&mut worst) {
            let mut marginal = vec![0.0; rule.len()];
            for line in shares.chunks(rule.len()) {
                marginal.iter_mut().zip(line).for_each(|(sum, share)| *sum += share);
            }
            let known = worst.iter().copied().chain(std::iter::repeat(0.0));
            *worst = rule
                .errors(&marginal)
                .zip(known)
                .map(|(error, known)| known.max(error / size))
                .collect();
            shares = shares.chunks(rule.len()).map(|line| line.iter().sum()).collect();
        }
        if let [rule] = rules {
            // A peak narrower than the gap at the end of a piece shows only in the exponent.
            for (panel, [last, next]) in rule.ends() {
                if factors[last] != 0.0
                    && factors[next] != 0.0
                    && exponents[last] - exponents[next] > STEEP
                {
                    worst[0][panel] = 1.0;
                }
            }
        }
        estimate = Estimate { nodes, value: shares[0], size, shift };
    }
    Some((estimate, worst))
}
