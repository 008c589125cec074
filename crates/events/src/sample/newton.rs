//! Draws from a conditional shape of one observable whose integral has a closed form.
//!
//! Each event solves `F(x) = u` by Newton's method, inside a bracket that every step narrows.

use hessia_kernel::quadrature::{Range, landmarks};
use hessia_kernel::{Int, Kernel, Loaded, Node, Real, Result, Scaled, Sink, Step, Traced, trace};

use super::batch::Batch;
use super::method::{Method, Verdict};
use super::stage::{Place, Stage, listed};
use crate::tracing::Tracing;

/// The largest `|F(x) - u|` of a solution.
const TOLERANCE: f64 = 1e-13;

/// The steps after which every second one bisects, in case Newton's method is circling.
const TRUSTED: u32 = 24;

/// Enough steps to bisect all `f64`s.
const MOST_STEPS: u32 = 6000;

pub(super) struct Newton {
    stage: Stage,
    kernel: Loaded,
}

impl Newton {
    /// The method for the shape at `place`, if it suits.
    pub(super) fn new(place: &Place) -> Result<Option<Self>> {
        if place.shape.observables().len() > 1 {
            return Ok(None);
        }
        let traced = trace(|| {
            let mut t = place.tracing()?;
            let without_integrals = t.integrals.buffers();
            // The limit is not the observable's column, which a quadrature would integrate over.
            let limit = Real::column(place.buffer(0));
            match masses_below(place, &mut t, limit) {
                Ok(masses) if t.integrals.buffers() == without_integrals => {
                    let kernel = kernel(place, &mut t, limit, &masses)?;
                    Stage::new(place, t).map(|stage| Some((stage, kernel)))
                }
                _ => Ok(None),
            }
        })?;
        let Some((stage, kernel)) = traced else { return Ok(None) };
        Ok(Some(Self { stage, kernel: kernel.load(&*place.device)? }))
    }
}

/// The mass below `limit` of each range of the observable.
fn masses_below(place: &Place, t: &mut Tracing<'_>, limit: Real) -> Result<Vec<Scaled>> {
    let Range { variable, intervals } = t.range(&place.shape.observables()[0]);
    let mass = |(low, high): (Real, Real)| {
        let below = Range { variable, intervals: vec![(low, limit.min(high))] };
        Ok(Scaled::select(limit.gt(low), place.shape.mass(t, &[below])?, 0.0.into()))
    };
    intervals.into_iter().map(mass).collect()
}

/// The point of `ranges` that is nearest to `x`, which is within their span.
fn snapped(x: Real, ranges: &[(f64, f64)]) -> Real {
    ranges.windows(2).fold(x, |x, pair| {
        let (below, above) = (pair[0].1, pair[1].0);
        (x.gt(below) & x.lt(above)).select(x.lt(0.5 * (below + above)).select(below, above), x)
    })
}

/// The walk that lists each event's solution, or NaN.
fn kernel(place: &Place, t: &mut Tracing<'_>, limit: Real, masses: &[Scaled]) -> Result<Kernel> {
    let observable = &place.shape.observables()[0];
    let (column, (low, high), raw) = (t.column(observable), observable.span(), place.shape.raw(t)?);
    let middle = [0.5 * (low + high), low + 1.0, high - 1.0].into_iter().find(|x| x.is_finite());
    let marks = landmarks(&[raw.factor, raw.exponent], column, &[], (low, high)).into_iter();
    let start = marks.rev().fold(Real::from(middle.unwrap_or(0.0)), |other, mark| {
        observable.holds(mark).select(mark, other)
    });
    let u = place.uniforms(Int::item(), 0.into()).next().expect("there are uniforms");
    let reals = [u, place.ln_norm(t)?, low.into(), start, high.into()].map(Real::node);
    let birth = [&reals[..], &[Int::item().to_u32().node()]].concat();
    Ok(Kernel::walk(&birth, MOST_STEPS, |step, state| {
        let [u, ln_norm, low, x, high] = std::array::from_fn(|k| Real::from_node(state[k]));
        let here = |value: Real| {
            place.at_row(value.substituted(&[(column, x), (limit, x)]), Int::from_node(state[5]))
        };
        let normalised = |value: &Scaled| (*value / Scaled::exp(ln_norm)).value();
        let excess = here(masses.iter().map(normalised).sum()) - u;
        let density = observable.holds(x).select(here(normalised(&raw)), 0.0);
        let (low, high) = (excess.lt(0.0).select(x, low), excess.lt(0.0).select(high, x));

        // Toward an infinite end the search may only grow geometrically.
        let reach = 8.0 * (1.0 + x.abs());
        let from = low.is_finite().select(low, x - reach);
        let to = high.is_finite().select(high, x + reach);
        let inside = |point: Real| from.lt(point) & point.lt(to);
        let (newton, halfway) = (x - excess / density, 0.5 * from + 0.5 * to);
        let trusted = inside(newton) & (step.lt(TRUSTED) | (step & 1).equals(0));

        let negative = (density * (to - from)).lt(-1e-9);
        let failed = !excess.is_finite() | negative | step.equals(MOST_STEPS - 1);
        let stuck = !inside(halfway) | (newton.equals(x) & density.is_finite());
        let ended = failed | stuck | excess.abs().le(TOLERANCE);
        let result = failed.select(f64::NAN, snapped(x, observable.ranges()));
        let next: [Node; 5] =
            [u, ln_norm, low, trusted.select(newton, halfway), high].map(Real::node);
        Step {
            next: [&next[..], &state[5..]].concat(),
            alive: !ended,
            sinks: vec![Sink::Append { when: ended.node(), row: vec![result.node()] }],
        }
    }))
}

impl Method for Newton {
    fn prepare(&mut self, values: &[f64], pilot: &Batch) -> Result<()> {
        self.stage.settle(values, pilot)
    }

    fn draw(&mut self, batch: &mut Batch) -> Result<Verdict> {
        let place = &self.stage.place;
        let outcome =
            self.stage.run((&self.kernel, &*place.device), batch.count, batch, (&[], &[]))?;
        let drawn = listed(outcome).swap_remove(0);
        place.refuse_undefined(batch, &drawn)?;
        batch.columns[place.columns(place.shape.observables())[0]] = drawn;
        Ok(Verdict::Exact)
    }
}
