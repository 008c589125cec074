//! Starts yields at the size of the sample.
//!
//! Yields that are several times too large or small all pull the same way, so the first steps
//! would starve the smallest component, and its shape would wander off to another minimum.

use hessia_kernel::Result;

use super::Problem;

/// Yields within this factor of the sample's size are left alone.
const TOLERATED: f64 = 1.5;

/// `start`, with each sample's free yields scaled to its size if that lowers the cost.
pub fn with_scaled_yields(problem: &mut Problem, start: &[f64]) -> Result<Vec<f64>> {
    let mut x = start.to_vec();
    for yields in problem.cost.yields() {
        let values = problem.all_values(&x);
        let (mut free, mut loose, mut wanted) = (Vec::new(), 0.0, yields.observed);
        for place in yields.places {
            match problem.free.binary_search(&place) {
                Ok(i) => {
                    free.push(i);
                    loose += values[place];
                }
                Err(_) => wanted -= values[place],
            }
        }
        let factor = wanted / loose;
        if !(loose > 0.0 && wanted > 0.0) || (1.0 / TOLERATED..=TOLERATED).contains(&factor) {
            continue;
        }
        let before = x.clone();
        for i in free {
            // Not quite to a limit, where the cost often loses its shape.
            let near = |limit: f64| limit + 0.01 * (before[i] - limit);
            let (low, high) = problem.limits[i];
            let scaled = factor * before[i];
            x[i] = if scaled <= low {
                near(low)
            } else if scaled >= high {
                near(high)
            } else {
                scaled
            };
        }
    }
    let is_better = x != start && problem.value(&x)? < problem.value(start)?;
    Ok(if is_better { x } else { start.to_vec() })
}
