//! Serves the many points that a logarithmic grid has at small `q` from one polynomial.
//!
//! A particle's intensity is an entire function of `q²`, so a few nodes give it to rounding as
//! long as `q` times the particle's size is moderate.

use hessia_kernel::Result;

use super::panel::{NODES, TAIL, series};
use crate::engine::Evaluated;
use crate::gauss::rule;
use crate::plan::quantised;

/// The greatest `q` times size that the polynomial follows to about 1e-11 of the intensity at zero.
const PHASE: f64 = 28.0;

/// The Legendre series at each of `x`, by Clenshaw's recurrence.
fn summed(series: &[f64], x: &[f64]) -> Vec<f64> {
    let (mut near, mut far) = (vec![0.0; x.len()], vec![0.0; x.len()]);
    for (k, coefficient) in series.iter().enumerate().rev() {
        let (up, back) = ((2 * k + 1) as f64 / (k + 1) as f64, (k + 1) as f64 / (k + 2) as f64);
        for ((far, near), x) in far.iter_mut().zip(&near).zip(x) {
            *far = coefficient + up * x * near - back * *far;
        }
        std::mem::swap(&mut near, &mut far);
    }
    near
}

/// The `intensity` of particles no larger than `size` at each `q`, to the relative `accuracy`.
pub(crate) fn interpolated(
    q: &[f64],
    size: f64,
    accuracy: f64,
    intensity: impl Fn(&[f64]) -> Result<Evaluated>,
) -> Result<Evaluated> {
    let reach = PHASE / quantised(size);
    let x: Vec<f64> =
        q.iter().filter(|&&q| q <= reach).map(|q| 2.0 * (q / reach).powi(2) - 1.0).collect();
    if x.len() < 2 * NODES || !reach.is_finite() {
        return intensity(q);
    }
    let mut nodes: Vec<f64> = rule(NODES).iter().map(|(s, _)| reach * s.sqrt()).collect();
    nodes.extend(q.iter().filter(|&&q| q > reach));
    let found = intensity(&nodes)?;
    let mut parts = Vec::new();
    for part in &found.parts {
        let series = series(&part[..NODES]);
        let near = summed(&series, &x);
        let error: f64 = series[TAIL..].iter().map(|coefficient| coefficient.abs()).sum();
        if parts.is_empty()
            && !(found.missed.is_empty() && near.iter().all(|y| error <= accuracy * y.abs()))
        {
            return intensity(q);
        }
        let (mut near, mut far) = (near.into_iter(), part[NODES..].iter().copied());
        parts.push(
            q.iter().filter_map(|&q| if q <= reach { near.next() } else { far.next() }).collect(),
        );
    }
    Ok(Evaluated { parts, missed: Vec::new() })
}
