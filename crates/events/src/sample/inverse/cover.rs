//! Covers the range of an observable with pieces, from the density alone.

use hessia_infer::describe_point;
use hessia_kernel::{Error, Result, watch};

use super::piece::{Fit, NEGLIGIBLE, POINTS, Piece, fit, points};
use crate::sample::stage::Place;

/// How far the pieces' masses may add up from one: the error that a norm may have.
const MISMATCH: f64 = 3e-6;

/// The most pieces, finished or not.
const MOST_PIECES: usize = 1 << 20;

/// The ratio of successive distances toward an infinite end.
const RUNG: f64 = 16.0;

/// The density at each of some points.
pub(super) type Density<'a> = &'a dyn Fn(Vec<f64>) -> Result<Vec<f64>>;

/// The pieces of the shape at `place` in rising order. `marks` are its jumps, bends and peaks.
pub(super) fn cover(place: &Place, marks: &[f64], density: Density<'_>) -> Result<Vec<Piece>> {
    let mut mass: f64 = 0.0;
    // Where mass is missing, a peak without a mark has slipped between the points.
    for (parts, rungs) in [(2, 1), (64, 8), (4096, 16)] {
        let mut intervals = Vec::new();
        for &range in place.shape.observables()[0].ranges() {
            for ends in cuts(range, marks, rungs, density)?.windows(2) {
                let at = |k: usize| match k {
                    _ if k == parts => ends[1],
                    _ => (ends[0] + (ends[1] - ends[0]) * (k as f64 / parts as f64)).min(ends[1]),
                };
                let each = (0..parts).map(|k| (at(k), at(k + 1))).filter(|(a, b)| a < b);
                intervals.extend(each.take(MOST_PIECES + 1 - intervals.len()));
            }
        }
        let pieces = refine(place, intervals, density)?;
        mass = pieces.iter().fold(0.0, |sum, piece| sum + piece.mass);
        let blur = |piece: &Piece| {
            piece.mass * (f64::EPSILON * piece.high.abs() / (piece.high - piece.low)).min(1e-3)
        };
        if (mass - 1.0).abs() <= MISMATCH + pieces.iter().map(blur).sum::<f64>() {
            return Ok(pieces);
        }
    }
    Err(place.incomplete(mass))
}

/// Finite points that divide a range. They go toward an infinite end for at least `rungs` rungs,
/// and on until the tail beyond is negligible.
fn cuts(
    (low, high): (f64, f64),
    marks: &[f64],
    rungs: usize,
    density: Density<'_>,
) -> Result<Vec<f64>> {
    let candidates = marks.iter().copied().chain([low, high]);
    let mut cuts: Vec<f64> =
        candidates.filter(|&x| x.is_finite() && low <= x && x <= high).collect();
    cuts.extend(cuts.is_empty().then_some(0.0));
    let (least, greatest) = hessia_infer::span(&cuts);
    for (end, from) in [(low, least), (high, greatest)].into_iter().filter(|x| x.0.is_infinite()) {
        let distances = std::iter::successors(Some(end.signum()), |far| Some(far * RUNG));
        let ladder: Vec<f64> =
            distances.take_while(|far| far.abs() < 1e300).map(|far| from + far).collect();
        let heights = density(ladder.clone())?;
        let counts = |k: &usize| heights[*k] * (ladder[*k] - from).abs() > 1e-3 * NEGLIGIBLE;
        let needed = (0..ladder.len()).rfind(counts).map_or(0, |last| last + 2);
        cuts.extend(ladder.into_iter().take(needed.max(rungs)));
    }
    cuts.sort_by(f64::total_cmp);
    Ok(cuts)
}

/// Halves `intervals` until each is fitted. A round asks for all its densities at once.
fn refine(
    place: &Place,
    mut intervals: Vec<(f64, f64)>,
    density: Density<'_>,
) -> Result<Vec<Piece>> {
    let (shape, mut pieces) = (&place.shape, Vec::new());
    while !intervals.is_empty() {
        watch::check()?;
        if pieces.len() + intervals.len() > MOST_PIECES {
            return Err(Error::Model(format!(
                "{shape} cannot be sampled: its density is too rough for {MOST_PIECES} pieces."
            )));
        }
        let heights = density(intervals.iter().flat_map(|&(a, b)| points(a, b)).collect())?;
        for ((low, high), heights) in
            std::mem::take(&mut intervals).into_iter().zip(heights.as_chunks::<POINTS>().0)
        {
            if let Some(j) = heights.iter().position(|f| f * (high - low) < -1e-9) {
                let point = describe_point(shape.observables(), &[points(low, high)[j]]);
                return Err(Error::Model(format!(
                    "the density of {shape} is negative at {point}."
                )));
            }
            // A pole or 0/0 at one point has no mass. A stretch of them shows in the total.
            match fit(low, high, heights.map(|f| if f.is_finite() { f.max(0.0) } else { 0.0 })) {
                Fit::Good(piece) => pieces.push(piece),
                Fit::Empty => {}
                Fit::TooWide => {
                    let middle = 0.5 * low + 0.5 * high;
                    intervals.extend([(low, middle), (middle, high)]);
                }
            }
        }
    }
    pieces.sort_by(|a, b| a.low.total_cmp(&b.low));
    Ok(pieces)
}
