//! Draws from any shape by acceptance and rejection.
//!
//! The envelope lives on the shape's [`Chart`], where peaks, ridges and edges stay in place as
//! the conditions and the earlier observables vary, and where infinite ranges are finite. It is
//! found by probing, so it is not trusted: every proposal checks the bound, and the rate of
//! acceptance checks that no mass is missed.

mod cell;
mod envelope;

use std::sync::Arc;

use hessia_device::Choice;
use hessia_kernel::quadrature::Chart;
use hessia_kernel::{
    Array, Buffer, Device, Error, Int, Kernel, Loaded, Real, Result, Scaled, Sink, Step, Traced,
    trace,
};

use self::envelope::Envelope;
use super::batch::{Batch, representatives};
use super::method::{Method, Verdict, until_exact};
use super::search::{Search, cumulative, find};
use super::stage::{Place, Stage, listed, stored};

/// The most proposals that an event may need on average.
const MOST_PROPOSALS: f64 = 1e5;

/// An event gives up after this many times the average, which chance alone never reaches.
const PATIENCE: f64 = 100.0;

/// The pilot samples that must pass once one has failed: the probes may have missed more.
const ROUNDS_AFTER_A_FAULT: usize = 16;

/// The rows of conditions that an envelope is first built for.
const ROWS: usize = 24;

pub(super) struct Rejection {
    stage: Stage,
    pieces: Vec<usize>,
    host: Arc<dyn Device>,
    /// On the host: the logarithm of the norm for each row, and of the density for each probe
    /// and row.
    norms: Loaded,
    probes: Loaded,
    walk: Loaded,
    /// The conditions that the envelope covers.
    rows: Batch,
    tables: Option<Tables>,
}

/// An envelope, and its form on the device.
struct Tables {
    envelope: Envelope,
    search: Search,
    /// For each cell its bound, then the low end and width of each side.
    cells: Buffer,
    /// The integral of the bound, which is the mean number of proposals for an event.
    proposals: f64,
}

/// The kernel for the probes in own buffer 0, at rows whose norms are in buffer 1.
fn probes(place: &Place, chart: &Chart) -> Kernel {
    let (item, rows) = (Int::item().to_u32(), place.argument(0).to_u32());
    let (probe, dimensions) = (item / rows, place.shape.observables().len() as u32);
    let row = item - probe * rows;
    let coordinate = |k| Real::lookup(place.buffer(0), probe * dimensions + k);
    let (_, height) = chart.at(&(0..dimensions).map(coordinate).collect::<Vec<_>>());
    Kernel::new(&[Sink::Store(place.at_row(height.ln(), row) - Real::lookup(place.buffer(1), row))])
}

/// The walk that proposes points until one is accepted or at fault. For each event it lists the
/// point, the number of proposals, and a fault: zero for none, NaN for no density, and otherwise
/// a density above the bound. The point is then on the chart.
fn walk(place: &Place, chart: &Chart, ln_norm: Real) -> Kernel {
    let observables = place.shape.observables();
    Kernel::walk(&[Int::item().to_u32().node(), ln_norm.node()], u32::MAX, |step, state| {
        let (row, ln_norm) = (Int::from_node(state[0]), Real::from_node(state[1]));
        let u: Vec<Real> = place.uniforms(row, step).take(2 + observables.len()).collect();
        let cell = find(u[0], place.buffer(0), place.argument(0));
        let first = cell * (1 + 2 * observables.len() as u32);
        let entry = |k: usize| Real::lookup(place.buffer(2), first + k as u32);
        let along = |k: usize| u[2 + k].mul_add(entry(2 + 2 * k), entry(1 + 2 * k));
        let coordinates: Vec<Real> = (0..observables.len()).map(along).collect();

        let (point, height) = chart.at(&coordinates);
        let point: Vec<Real> = point.into_iter().map(|x| place.at_row(x, row)).collect();
        let height = place.at_row((height / Scaled::exp(ln_norm)).value(), row);
        // Rounding may put a point just outside the range, or on a pole.
        let usable = observables.iter().zip(&point).map(|(observable, &x)| observable.holds(x));
        let usable = usable.fold(!height.equals(f64::INFINITY), |all, inside| all & inside);
        let (height, bound) = (usable.select(height, 0.0), entry(0));

        let proposals = (step + 1).to_f64();
        let hopeless = !ln_norm.is_finite() | proposals.gt(place.argument(1));
        let (undefined, above) = (hopeless | !height.ge(-1e-9 * bound), height.gt(bound));
        let ended = undefined | height.gt(u[1] * bound);
        let fault = undefined.select(f64::NAN, above.select(height, 0.0));
        let point = point.into_iter().zip(coordinates).map(|(x, c)| above.select(c, x));
        let row = point.chain([proposals, fault]).map(Real::node).collect();
        let sinks = vec![Sink::Append { when: ended.node(), row }];
        Step { next: state.to_vec(), alive: !ended, sinks }
    })
}

impl Rejection {
    pub(super) fn new(place: &Place) -> Result<Self> {
        let (stage, pieces, [norms, probes, walk]) = trace(|| {
            let mut t = place.tracing()?;
            let chart = Chart::new(place.shape.raw(&mut t)?, &place.shape.fit_range(&t))?;
            let ln_norm = place.ln_norm(&mut t)?;
            let norms = Kernel::new(&[Sink::Store(ln_norm)]);
            let kernels = [norms, probes(place, &chart), walk(place, &chart, ln_norm)];
            Stage::new(place, t).map(|stage| (stage, chart.pieces(), kernels))
        })?;
        let host = Choice::Cpu.open(0.0)?;
        Ok(Self {
            stage,
            pieces,
            norms: norms.load(&*host)?,
            probes: probes.load(&*host)?,
            walk: walk.load(&*place.device)?,
            host,
            rows: Batch::default(),
            tables: None,
        })
    }

    /// The logarithm of the highest density among the rows, for each of some points.
    fn probe(&self) -> Result<impl Fn(Vec<f64>) -> Result<Vec<f64>>> {
        let (stage, host, rows) = (&self.stage, &*self.host, &self.rows);
        let norms = stored(stage.run((&self.norms, host), rows.count, rows, (&[], &[]))?, host)?;
        stage.place.refuse_undefined(rows, &norms)?;
        let norms = Buffer::from(Array::F64(norms));
        Ok(move |points: Vec<f64>| {
            let items = points.len() / self.pieces.len() * rows.count;
            let own = (&[rows.count as f64][..], &[Array::F64(points).into(), norms.clone()][..]);
            let found = stored(stage.run((&self.probes, host), items, rows, own)?, host)?;
            let highest = |found: &[f64]| {
                found.iter().copied().filter(|x| x.is_finite()).fold(f64::NEG_INFINITY, f64::max)
            };
            Ok(found.chunks(rows.count).map(highest).collect())
        })
    }

    fn install(&mut self, envelope: Envelope) -> Result<()> {
        let (place, bounds) = (&self.stage.place, envelope.bounds());
        let cells = || envelope.cells.iter().zip(&bounds);
        let weights = || cells().map(|(cell, bound)| bound * cell.volume());
        let proposals: f64 = weights().sum();
        if proposals.is_nan() || proposals > MOST_PROPOSALS {
            return Err(Error::Model(format!(
                "{} is too sharply peaked to be sampled: an event would take {proposals:.0e} \
                 trials. Write it as a Product of shapes of fewer observables.",
                place.shape
            )));
        }
        let mut starts = cumulative(weights());
        starts.pop();
        let rows = cells().flat_map(|(cell, &bound)| {
            std::iter::once(bound).chain(cell.sides.iter().flat_map(|&(low, width)| [low, width]))
        });
        let cells = place.device.upload(Array::F64(rows.collect()))?;
        let search = Search::new(starts, &*place.device)?;
        self.tables = Some(Tables { envelope, search, cells, proposals });
        Ok(())
    }

    /// Raises the envelope over the `points` of the events of `batch` that have a fault.
    fn raise(&mut self, batch: &Batch, points: &[Vec<f64>], faults: &[f64]) -> Result<()> {
        let place = &self.stage.place;
        let at_fault: Vec<usize> = (0..faults.len()).filter(|&row| faults[row] > 0.0).collect();
        let spread = |most: usize| at_fault.iter().copied().step_by(at_fault.len().div_ceil(most));
        if !place.shape.conditions().is_empty() {
            for k in place.columns(place.shape.conditions()) {
                self.rows.columns[k].extend(spread(8).map(|row| batch.columns[k][row]));
            }
            self.rows.count += spread(8).count();
        }
        let witness = |row: usize| (points.iter().map(|axis| axis[row]).collect(), faults[row]);
        let mut envelope = self.tables.take().expect("the envelope has been used").envelope;
        envelope.raise(spread(1024).map(witness).collect(), &self.probe()?)?;
        self.install(envelope)
    }
}

impl Method for Rejection {
    fn prepare(&mut self, values: &[f64], pilot: &Batch) -> Result<()> {
        self.stage.settle(values, pilot)?;
        let shape = self.stage.place.shape.clone();
        let count = if shape.conditions().is_empty() { 1 } else { ROWS };
        let columns = representatives(&pilot.columns, count);
        self.rows = Batch { count, columns, ..Batch::default() };
        let envelope = Envelope::new(&self.pieces, count, &self.probe()?)?;
        self.install(envelope)?;
        // Faults that the pilot finds are mended alike for every seed and count.
        let (mut pilot, mut rounds) = (pilot.clone(), 1);
        until_exact(&shape, || {
            for _ in 0..std::mem::replace(&mut rounds, ROUNDS_AFTER_A_FAULT) {
                pilot.first += pilot.count;
                if self.draw(&mut pilot)? == Verdict::Void {
                    return Ok(Verdict::Void);
                }
            }
            Ok(Verdict::Exact)
        })
    }

    fn draw(&mut self, batch: &mut Batch) -> Result<Verdict> {
        let place = &self.stage.place;
        let Tables { search, cells, proposals: mean, .. } =
            self.tables.as_ref().expect("a method is prepared before it draws");
        let arguments = [search.length(), PATIENCE * mean];
        let buffers = [search.buffers[0].clone(), search.buffers[1].clone(), cells.clone()];
        let kernel = (&self.walk, &*place.device);
        let mut points =
            listed(self.stage.run(kernel, batch.count, batch, (&arguments, &buffers))?);
        let tallies = points.split_off(self.pieces.len());
        let (proposals, faults) = (&tallies[0], &tallies[1]);
        if faults.iter().any(|&fault| fault > 0.0) {
            self.raise(batch, &points, faults)?;
            return Ok(Verdict::Void);
        }
        // The proposals of an event are geometric, with a deviation below their mean.
        let count = batch.count as f64;
        let mass = count * mean / proposals.iter().sum::<f64>();
        if mass.recip() > 1.0 + 7.0 / count.sqrt() + 30.0 / count {
            return Err(place.incomplete(mass));
        }
        place.refuse_undefined(batch, faults)?;
        for (k, column) in place.columns(place.shape.observables()).into_iter().zip(points) {
            batch.columns[k] = column;
        }
        Ok(Verdict::Exact)
    }
}
