//! Starts the fit of a large sample on small ones.

use hessia_kernel::Result;

use super::{Descent, Ending, Goal, Problem, descend, enter};
use crate::THINNINGS;

/// A point that subsamples prefer to the start.
pub struct HeadStart {
    pub x: Vec<f64>,
    /// The most that the whole sample should gain from here.
    noise: f64,
    /// Whether they preferred it by far more than their own noise.
    is_decisive: bool,
    /// The range in which the whole sample's minimum should lie.
    expected: std::ops::RangeInclusive<f64>,
}

impl HeadStart {
    /// Whether the whole sample behaved as the subsamples foretold, so that the start, which they
    /// rejected, needs no pass of its own.
    pub fn was_fair(&self, whole: &Descent) -> bool {
        self.is_decisive
            && whole.gain <= 3.0 * self.noise
            && self.expected.contains(&whole.point.value)
    }
}

/// Fits ever larger subsamples. A stage that meets any trouble is as if it had not run.
pub fn head_start(problem: &mut Problem, start: &[f64]) -> Result<Option<HeadStart>> {
    let n = start.len();
    let mut best: Option<HeadStart> = None;
    let mut is_quadratic = false;
    for thinning in THINNINGS {
        // So large a part pays only where Newton's method needs many steps.
        if thinning < 16 && is_quadratic {
            break;
        }
        if n == 0 || problem.summary.rows / thinning < (100 * n).max(1500) {
            continue;
        }
        problem.thinning = thinning;
        let from = best.as_ref().map_or(start, |best| &best.x);
        let Ok(point) = enter(problem, from.to_vec(), None)? else { continue };
        // A subsample's minimum is about this far from the whole sample's. The last Newton step
        // is taken unchecked, and leaves much less than it covers.
        let typical = 0.5 * (thinning * n) as f64;
        let (enough, steps) = (0.5 * typical, 60 + n);
        let goal =
            Goal { enough, wanted: enough, variance: 1.0, steps, verify: false, report: true };
        let passes = problem.calls.thinned;
        let found = descend(problem, point, goal)?;
        is_quadratic = problem.calls.thinned - passes <= 1;
        let noise = typical * found.sigma.powi(2) * (1.0 + 3.0 * (2.0 / n as f64).sqrt());
        let gain = found.gain + found.edm;
        let ran_to_limit =
            (0..n).any(|i| problem.is_at_limit(&found.next, i) && found.next[i] != start[i]);
        if found.ending == Ending::Converged && !ran_to_limit && (gain > noise || best.is_some()) {
            let is_decisive = gain > 3.0 * noise || best.is_some_and(|best| best.is_decisive);
            let x = if problem.walls.is_empty() { found.next } else { found.point.x };
            // One row's term scatters by about one.
            let scatter =
                5.0 * ((problem.summary.rows * thinning) as f64).sqrt() * found.sigma.powi(2);
            let expected = found.point.value - scatter..=found.point.value + scatter;
            best = Some(HeadStart { x, noise, is_decisive, expected });
        }
    }
    problem.thinning = 1;
    Ok(best)
}
