//! Small dense linear algebra on symmetric matrices stored row by row.

use faer::linalg::solvers::DenseSolveCore;
use faer::{MatRef, Side};

/// Up to this size, plain loops beat faer's set-up.
const SMALL: usize = 32;

/// A pivot below this share of its diagonal element is rounding error.
const LOST: f64 = 4e-15;

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn norm(a: &[f64]) -> f64 {
    dot(a, a).sqrt()
}

/// `target += factor · a`.
pub fn add_scaled(target: &mut [f64], factor: f64, a: &[f64]) {
    target.iter_mut().zip(a).for_each(|(t, a)| *t += factor * a);
}

pub fn times(matrix: &[f64], vector: &[f64]) -> Vec<f64> {
    matrix.chunks(vector.len().max(1)).map(|row| dot(row, vector)).collect()
}

/// The rows and columns `keep` of an `n` by `n` matrix.
pub fn submatrix(matrix: &[f64], n: usize, keep: &[usize]) -> Vec<f64> {
    let mut part = Vec::with_capacity(keep.len() * keep.len());
    for &i in keep {
        part.extend(keep.iter().map(|&j| matrix[i * n + j]));
    }
    part
}

/// `outer · inner · outer`.
pub fn sandwich(outer: &[f64], inner: &[f64], n: usize) -> Vec<f64> {
    let half: Vec<_> = outer.chunks(n.max(1)).map(|row| times(inner, row)).collect();
    let mut whole = vec![0.0; n * n];
    for i in 0..n {
        for j in 0..=i {
            whole[i * n + j] = dot(&half[i], &outer[j * n..][..n]);
            whole[j * n + i] = whole[i * n + j];
        }
    }
    whole
}

/// The factor `L` of a positive definite matrix `L Lᵀ`.
pub struct Cholesky {
    n: usize,
    lower: Vec<f64>,
}

impl Cholesky {
    /// Factors `matrix + shift · I`, if that is positive definite beyond rounding.
    pub fn new(matrix: &[f64], n: usize, shift: f64) -> Option<Self> {
        let mut lower = matrix.to_vec();
        lower.iter_mut().step_by(n + 1).for_each(|diagonal| *diagonal += shift);
        if n > SMALL {
            let factor = MatRef::from_row_major_slice(&lower, n, n).llt(Side::Lower).ok()?;
            let factor = factor.L();
            for (i, row) in lower.chunks_mut(n).enumerate() {
                (factor[(i, i)].powi(2) > LOST * row[i]).then_some(())?;
                (0..=i).for_each(|j| row[j] = factor[(i, j)]);
            }
            return Some(Self { n, lower });
        }
        for i in 0..n {
            let (above, row) = lower.split_at_mut(i * n);
            for j in 0..i {
                row[j] = (row[j] - dot(&row[..j], &above[j * n..])) / above[j * n + j];
            }
            let pivot = row[i] - dot(&row[..i], &row[..i]);
            (pivot > LOST * row[i].abs()).then_some(())?;
            row[i] = pivot.sqrt();
        }
        Some(Self { n, lower })
    }

    /// Replaces `v` with `L⁻¹ v`.
    pub fn forward(&self, v: &mut [f64]) {
        for i in 0..self.n {
            let row = &self.lower[i * self.n..];
            v[i] = (v[i] - dot(&v[..i], row)) / row[i];
        }
    }

    /// Replaces `v` with `L⁻ᵀ v`.
    pub fn backward(&self, v: &mut [f64]) {
        for i in (0..self.n).rev() {
            let row = &self.lower[i * self.n..];
            v[i] /= row[i];
            let known = v[i];
            add_scaled(&mut v[..i], -known, row);
        }
    }

    /// Replaces `v` with `(L Lᵀ)⁻¹ v`.
    pub fn solve(&self, v: &mut [f64]) {
        self.forward(v);
        self.backward(v);
    }
}

/// The exactly symmetric inverse of a positive definite matrix.
pub fn inverse(matrix: &[f64], n: usize) -> Option<Vec<f64>> {
    let mut inverse = vec![0.0; n * n];
    if n > SMALL {
        let whole = MatRef::from_row_major_slice(matrix, n, n).llt(Side::Lower).ok()?.inverse();
        inverse.iter_mut().enumerate().for_each(|(k, entry)| *entry = whole[(k % n, k / n)]);
    } else {
        let factor = Cholesky::new(matrix, n, 0.0)?;
        for (i, row) in inverse.chunks_mut(n.max(1)).enumerate() {
            row[i] = 1.0;
            factor.solve(row);
        }
    }
    for i in 0..n {
        (0..i).for_each(|j| inverse[j * n + i] = inverse[i * n + j]);
    }
    inverse.iter().all(|entry| entry.is_finite()).then_some(inverse)
}

/// The eigenvalues in rising order, and their eigenvectors as rows.
pub fn eigen(matrix: &[f64], n: usize) -> Option<(Vec<f64>, Vec<f64>)> {
    (n > 0 && matrix.iter().all(|entry| entry.is_finite())).then_some(())?;
    let found = MatRef::from_row_major_slice(matrix, n, n).self_adjoint_eigen(Side::Lower).ok()?;
    let (values, vectors) = (found.S().column_vector(), found.U());
    let rows = (0..n * n).map(|k| vectors[(k % n, k / n)]).collect();
    Some((values.iter().copied().collect(), rows))
}
