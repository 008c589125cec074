//! Finds where a profile reaches a level.

use hessia_kernel::Result;

use super::ray::{Ray, Visit};

/// A profile still below its level this many times further out than expected is open-ended.
const HORIZON: f64 = 1e8;

/// The distance along `ray` at which the profile has risen by `sigmas² / 2`, or the ray ends.
///
/// Newton's method runs on `√(2 rise)`, which is straight for a parabola, inside a bracket.
pub fn crossing(ray: &mut Ray, sigmas: f64) -> Result<f64> {
    if ray.length <= 0.0 {
        return Ok(0.0);
    }
    let expected = ray.guess(sigmas);
    let (mut inside, mut outside) = (0.0, f64::INFINITY);
    let mut distance = expected.min(ray.length);
    let (mut failures, mut last_miss) = (0, f64::INFINITY);
    for _ in 0..300 {
        // A narrow bracket's outer end is visited again, since it may have failed only by a poor start.
        let is_narrow = outside - inside <= 1e-9 * expected.max(inside);
        if is_narrow {
            distance = outside;
        }
        let mut newton = f64::NAN;
        match ray.visit(distance)? {
            Visit::Reached { rise, slope } => {
                let height = (2.0 * rise).sqrt();
                let (miss, change) = ((sigmas - height).abs(), (sigmas - height) * height / slope);
                if height < sigmas {
                    if distance >= ray.length || distance > HORIZON * expected {
                        return Ok(ray.length);
                    }
                    inside = distance;
                    if is_narrow {
                        outside = f64::INFINITY;
                    }
                } else if is_narrow {
                    return Ok(distance);
                } else {
                    outside = distance;
                }
                // The error after a last Newton step is of the order of that step squared.
                let tolerance = if ray.has_walls() { 2e-5 } else { 2e-3 } * sigmas.min(1.0);
                if miss < tolerance && slope > 0.0 && change.abs() < 2.0 * tolerance * distance {
                    return Ok((distance + change).min(ray.length));
                }
                if slope > 0.0 && (miss < 0.7 * last_miss || outside.is_infinite()) {
                    newton = distance + change;
                }
                last_miss = miss;
            }
            Visit::Forbidden if is_narrow => return Ok(inside),
            Visit::Undefined(error) if is_narrow => return Err(error),
            Visit::Failed(error) if is_narrow || failures >= 8 => return Err(error),
            Visit::Failed(_) => (outside, failures) = (distance, failures + 1),
            Visit::Forbidden | Visit::Undefined(_) => outside = distance,
        }
        distance = if newton > inside && newton < outside {
            newton.min(4.0 * distance)
        } else if outside.is_finite() {
            0.5 * (inside + outside)
        } else {
            4.0 * distance
        };
        distance = distance.min(ray.length);
    }
    Err(ray.error(&ray.place(distance), "does not settle on its level"))
}
