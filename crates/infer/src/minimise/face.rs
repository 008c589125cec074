//! The directions that stay on a set of limits and walls.

use crate::linalg::{add_scaled, dot, norm, submatrix, times};

pub struct Face {
    /// The coordinates that no limit holds. The face's own vectors run over these.
    pub loose: Vec<usize>,
    /// An orthonormal basis of the walls' normals.
    pub normals: Vec<Vec<f64>>,
    /// Each wall's normal in that basis: the columns of a triangular matrix.
    columns: Vec<Vec<f64>>,
}

impl Face {
    pub fn new(loose: Vec<usize>) -> Self {
        Self { loose, normals: Vec::new(), columns: Vec::new() }
    }

    /// Adds a wall, unless less than `tolerance` of its unit normal points in a new direction.
    pub fn add(&mut self, normal: &[f64], tolerance: f64) -> bool {
        let mut rest = self.gather(normal);
        let mut column: Vec<f64> = self.normals.iter().map(|known| dot(known, &rest)).collect();
        // Twice, since once leaves nearly parallel normals far from orthogonal.
        self.project(&mut rest);
        self.project(&mut rest);
        let length = norm(&rest);
        if length > tolerance {
            rest.iter_mut().for_each(|part| *part /= length);
            column.push(length);
            self.normals.push(rest);
            self.columns.push(column);
        }
        length > tolerance
    }

    pub fn gather(&self, whole: &[f64]) -> Vec<f64> {
        self.loose.iter().map(|&i| whole[i]).collect()
    }

    pub fn scatter(&self, part: &[f64], n: usize) -> Vec<f64> {
        let mut whole = vec![0.0; n];
        self.loose.iter().zip(part).for_each(|(&i, &value)| whole[i] = value);
        whole
    }

    /// Removes the part of a vector that crosses the walls.
    pub fn project(&self, vector: &mut [f64]) {
        for normal in &self.normals {
            add_scaled(vector, -dot(normal, vector), normal);
        }
    }

    /// The matrix along the face, with unit curvature across the walls to keep it invertible.
    pub fn restrict(&self, matrix: &[f64], n: usize) -> Vec<f64> {
        let mut part = submatrix(matrix, n, &self.loose);
        for normal in &self.normals {
            let image = times(&part, normal);
            let across = dot(&image, normal);
            for (i, row) in part.chunks_mut(normal.len()).enumerate() {
                add_scaled(row, -normal[i], &image);
                add_scaled(row, across * normal[i] - image[i], normal);
                add_scaled(row, normal[i], normal);
            }
        }
        part
    }

    /// The multiples of the walls' normals that add up to `force`, as nearly as any do.
    pub fn multipliers(&self, force: &[f64]) -> Vec<f64> {
        let force = self.gather(force);
        let mut found: Vec<f64> = self.normals.iter().map(|normal| dot(normal, &force)).collect();
        for (k, column) in self.columns.iter().enumerate().rev() {
            found[k] /= column[k];
            let known = found[k];
            add_scaled(&mut found[..k], -known, column);
        }
        found
    }
}
