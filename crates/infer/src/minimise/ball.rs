//! The lowest point of a quadratic inside a ball.
//!
//! Moré and Sorensen, *Computing a Trust Region Step* (1983).

use crate::linalg::{Cholesky, add_scaled, dot, eigen, norm, times};

/// A step may be this much longer than the radius.
const SLACK: f64 = 1.02;

/// The step `s` that minimises `g·s + sᵀHs/2`, and the shift with `(H + shift) s = -g`.
///
/// There is none for an infinite radius, unless the matrix is positive definite.
pub fn lowest(gradient: &[f64], matrix: &[f64], radius: f64) -> Option<(Vec<f64>, f64)> {
    let mut shift = 0.0;
    for _ in 0..12 {
        let Some(factor) = Cholesky::new(matrix, gradient.len(), shift) else { break };
        let mut step: Vec<f64> = gradient.iter().map(|g| -g).collect();
        factor.solve(&mut step);
        let length = norm(&step);
        if !length.is_finite() {
            break;
        }
        if length <= SLACK * radius {
            return Some((step, shift));
        }
        factor.forward(&mut step);
        shift += (length / norm(&step)).powi(2) * (length / radius - 1.0);
    }
    radius.is_finite().then(|| by_eigenvectors(gradient, matrix, radius))?
}

fn by_eigenvectors(gradient: &[f64], matrix: &[f64], radius: f64) -> Option<(Vec<f64>, f64)> {
    let n = gradient.len();
    let (mut values, vectors) = eigen(matrix, n)?;
    // Curvature within rounding of zero must not send the step along a flat direction.
    let rounding = 1e-14 * values[0].abs().max(values[n - 1].abs());
    values.iter_mut().filter(|value| value.abs() < rounding).for_each(|value| *value = rounding);
    let lift = (-values[0]).max(0.0);
    values.iter_mut().for_each(|value| *value += lift);

    let slopes = times(&vectors, gradient);
    let mut shift =
        slopes.iter().zip(&values).map(|(g, value)| g.abs() / radius - value).fold(0.0, f64::max);
    let mut parts = vec![0.0; n];
    for _ in 0..50 {
        let mut weight = 0.0;
        for i in (0..n).filter(|&i| slopes[i] != 0.0 && values[i] + shift > 0.0) {
            parts[i] = -slopes[i] / (values[i] + shift);
            weight += parts[i] * parts[i] / (values[i] + shift);
        }
        let length = norm(&parts);
        if length <= SLACK * radius {
            break;
        }
        shift += length * length / weight * (length / radius - 1.0);
    }
    if lift > 0.0 && shift == 0.0 {
        // On a saddle, the gradient does not show the way down.
        parts[0] = (radius * radius - dot(&parts, &parts)).max(0.0).sqrt();
    }
    let mut step = vec![0.0; n];
    parts.iter().zip(vectors.chunks(n)).for_each(|(&part, row)| add_scaled(&mut step, part, row));
    norm(&step).is_finite().then_some((step, shift + lift))
}
