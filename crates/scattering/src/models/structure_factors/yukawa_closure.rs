//! The mean spherical approximation for hard spheres with two Yukawa tails, as six quadratics.
//!
//! Lengths are in diameters, and `ρ = 12η`. Beyond the core, Baxter's `Q(r)` is a sum of the two
//! exponentials. Clearing their poles from its Laplace transform leaves an entire function,
//!
//! `F(s) = (s + z₁)(s + z₂) Q̂(s) = [R(s) + ρ N(s) exp(−s)] / s³`,
//!
//! where `N` is a cubic and `R` a monic quintic, whose first three coefficients cancel the pole at
//! zero. The transform of `r g(r)` is then `N(s) exp(−s) / (s² F(s))`. Three facts fix both:
//!
//! - `g` tends to one: `N(s) exp(−s) = F(s) + O(s²)`.
//! - `g` is zero in the core: `ρ² N(s) N(−s) − R(s) R(−s) = s⁶ (z₁² − s²)(z₂² − s²)`.
//! - `c(r)` has the tails: `F(z₁) F(−z₁) = 2ρ k₁ exp(z₁) (z₂² − z₁²)`, and likewise for `z₂`.

use std::array::from_fn;
use std::ops::{Add, Div, Mul, Sub};

use hessia_kernel::Solver;

use super::baxter::{damped_means, forward_factor, hard_contact};
use crate::models::prelude::*;

const UNKNOWNS: usize = 6;
type Vector<T = f64> = [T; UNKNOWNS];
type Matrix = [Vector; UNKNOWNS];

/// A plain number in the search, and a traced one in the steps that carry derivatives.
pub(super) trait Number:
    Copy
    + From<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Mul<f64, Output = Self>
    + Div<Output = Self>
{
}

impl Number for f64 {}
impl Number for Real {}

/// The unknowns in `F`.
pub(super) struct Factor<T> {
    /// The coefficients of `N`. `n[0]` is `F(0)`, and `n[3]` is `g` at contact.
    pub(super) n: [T; 4],
    /// `R(s)/s³` is `(s + z₁)(s + z₂) + ρ (u[0] + u[1] s)` and negative powers.
    pub(super) u: [T; 2],
}

impl<T: Number> Factor<T> {
    fn new([n0, n1, n2, n3, u0, u1]: Vector<T>) -> Self {
        Self { n: [n0, n1, n2, n3], u: [u0, u1] }
    }

    /// The rest of `F/ρ` is `n[3] exp(−s)` and the transform of a parabola within the core. That
    /// is `level A + (bulge − tilt s) B`, where `A` and `B` are the [`damped_means`] at `s`.
    pub(super) fn parabola(&self) -> [T; 3] {
        let [n0, n1, n2, _] = self.n;
        let edge = n1 * 0.5 - n0 * 0.25;
        [edge - n2, edge * (-1.0 / 6.0), n0 * (1.0 / 12.0)]
    }
}

impl Factor<Real> {
    /// The physical solution, or NaN if there is none.
    pub(super) fn solve(eta: Real, k: [Real; 2], z: [Real; 2]) -> Self {
        static SEARCH: Solver = Solver { name: "two_yukawa", solve: search };
        let closure = Closure::new(eta, k, z);
        let inputs = [&hard_spheres(eta, z)[..], &closure.flattened()].concat();
        let output = |index| SEARCH.output(index, &inputs);
        let inverse = from_fn(|i| from_fn(|j| output(UNKNOWNS * (i + 1) + j)));
        Self::new(closure.newton(&inverse, closure.newton(&inverse, from_fn(output))))
    }
}

/// The root without tails. Every part of it is positive.
fn hard_spheres(eta: Real, [z1, z2]: [Real; 2]) -> Vector<Real> {
    let (a, g) = (forward_factor(eta, 0.0.into()), hard_contact(eta));
    let (total, product, u1) = (z1 + z2, z1 * z2, g - 0.5 * a);
    [a * product, a * total + g * product, a + g * total, g, total * u1 + a - g, u1]
}

#[derive(Clone, Copy)]
struct Closure<T> {
    rho: T,
    k: [T; 2],
    z: [T; 2],
    /// How much the second pair of `probes` counts in the slope between `z₁` and `z₂`.
    blend: T,
    /// `s`, `exp(−s)` and the [`damped_means`], at `z₁` and at two pairs of points.
    probes: [[T; 4]; 5],
}

impl Closure<Real> {
    /// The equations of the two tails become one as `z₁` nears `z₂`, so the second is replaced by
    /// their divided difference. Where that would cancel, two wider differences interpolate it.
    fn new(eta: Real, k: [Real; 2], z: [Real; 2]) -> Self {
        let (middle, half) = (0.5 * (z[0] + z[1]), 0.5 * (z[0] - z[1]));
        let step = 1e-3 * (1.0 + middle.detached());
        let close = half.abs().lt(step);
        let points = [
            z[0],
            close.select(middle + step, z[0]),
            close.select(middle - step, z[1]),
            middle + 2.0 * step,
            middle - 2.0 * step,
        ];
        let probes = points.map(|s| {
            let [level, bulge] = damped_means(s);
            [s, (-s).exp(), level, bulge]
        });
        let blend = close.select(((half / step).squared() - 1.0) / 3.0, 0.0);
        Self { rho: 12.0 * eta, k, z, blend, probes }
    }

    fn flattened(&self) -> Vec<Real> {
        [&[self.rho, self.blend], &self.k, &self.z, self.probes.as_flattened()].concat()
    }
}

impl<T: Number> Closure<T> {
    /// The coefficients of `s` and `s²` in `R/ρ`, and of `s³` and `s⁴` in `R`.
    fn quintic(&self, Factor { n, u }: &Factor<T>) -> [T; 4] {
        let [z1, z2] = self.z;
        let (r3, r4) = (z1 * z2 + self.rho * u[0], z1 + z2 + self.rho * u[1]);
        [n[0] - n[1], n[1] - n[2] - n[0] * 0.5, r3, r4]
    }

    /// Two for each fact, divided by `ρ` where they would vanish with it.
    fn residuals(&self, unknowns: Vector<T>) -> Vector<T> {
        let Self { rho, k: [k1, k2], z: [z1, z2], blend, probes } = *self;
        let factor = Factor::new(unknowns);
        let Factor { n: [n0, n1, n2, n3], u: [u0, u1] } = factor;
        let [r1, r2, r3, r4] = self.quintic(&factor);
        let [level, tilt, bulge] = factor.parabola();
        // F(s) F(−s) exp(−s)/ρ, less a term that is zero at both z.
        let tails = probes.map(|[s, decay, a, b]| {
            let (even, odd) = (level * a + bulge * b, tilt * s * b);
            let ahead = (s + z1) * (s + z2) + rho * (u0 + u1 * s + n3 * decay + even - odd);
            ahead * ((u0 - u1 * s) * decay + n3 + even + odd)
        });
        let slope = |i: usize| (tails[i] - tails[i + 1]) / (probes[i][0] - probes[i + 1][0]);
        [
            r3 + rho * (n3 - n2 + n1 * 0.5 - n0 * (1.0 / 6.0)) - n0,
            r4 + rho * (n2 * 0.5 - n3 - n1 * (1.0 / 6.0) + n0 * (1.0 / 24.0)) + r1,
            u1 * (z1 + z2 + r4) - u0 * 2.0,
            u0 * (z1 * z2 + r3) + (r1 - r2 * r4) * 2.0 - rho * n3 * n3,
            tails[0] + k1 * (z1 - z2) * (z1 + z2) * 2.0,
            slope(1) + blend * (slope(3) - slope(1)) + (k1 + k2) * (z1 + z2) * 2.0,
        ]
    }

    /// One step, with this inverse of the Jacobian.
    fn newton(&self, inverse: &[Vector<T>; UNKNOWNS], x: Vector<T>) -> Vector<T> {
        let residuals = self.residuals(x);
        from_fn(|i| inverse[i].iter().zip(residuals).fold(x[i], |x, (&a, r)| x - a * r))
    }
}

impl Closure<f64> {
    fn unflattened(values: &[f64]) -> Self {
        let probes = from_fn(|i| from_fn(|j| values[6 + 4 * i + j]));
        let (k, z) = ([values[2], values[3]], [values[4], values[5]]);
        Self { rho: values[0], blend: values[1], k, z, probes }
    }

    /// Central differences are exact for quadratics, so the steps may be as large as `sizes`.
    fn inverse_jacobian(&self, x: Vector, sizes: Vector) -> Matrix {
        let columns: Matrix = from_fn(|j| {
            let [above, below] = [0.5, -0.5].map(|side| {
                self.residuals(from_fn(|i| if i == j { x[i] + side * sizes[i] } else { x[i] }))
            });
            from_fn(|i| (above[i] - below[i]) / sizes[j])
        });
        inverted(from_fn(|i| from_fn(|j| columns[j][i])))
    }

    /// The physical root and its inverse Jacobian, if Newton's method reaches it from `x`.
    fn root_near(&self, mut x: Vector, scales: Vector) -> Option<(Vector, Matrix)> {
        for _ in 0..12 {
            let sizes = from_fn(|i| x[i].abs() + scales[i]);
            let inverse = self.inverse_jacobian(x, sizes);
            let last = x;
            x = self.newton(&inverse, last);
            if (0..UNKNOWNS).all(|i| (x[i] - last[i]).abs() < 1e-7 * sizes[i]) {
                return self.is_physical(x).then(|| (x, self.inverse_jacobian(x, sizes)));
            }
        }
        None
    }

    /// Whether `g(r)` decays, which needs an `F` without zeros in the right half-plane.
    ///
    /// On the imaginary axis `|R| > ρ|N|`, by the second fact. By Rouché's theorem the zeros of `F`
    /// can then be counted from those of `R`, which must have just one there, as for hard spheres.
    /// Routh's array counts them.
    fn is_physical(&self, x: Vector) -> bool {
        let [r1, r2, r3, r4] = self.quintic(&Factor::new(x));
        let rho = self.rho.max(1e-30);
        let (mut upper, mut lower) = ([1.0, r3, rho * r1], [r4, rho * r2, -rho * x[0]]);
        let mut zeros = 0;
        for _ in 0..5 {
            zeros += usize::from((upper[0] > 0.0) != (lower[0] > 0.0));
            let ratio = upper[0] / lower[0];
            let next = [upper[1] - ratio * lower[1], upper[2] - ratio * lower[2], 0.0];
            (upper, lower) = (lower, next);
        }
        zeros == 1
    }
}

/// From the root for hard spheres and a flattened closure, the physical root and the rows of its
/// inverse Jacobian. It turns the tails on by degrees, repulsion first, since that never
/// destabilises the fluid.
fn search(inputs: &[f64]) -> Vec<f64> {
    let hard: Vector = from_fn(|i| inputs[i]);
    let closure = Closure::unflattened(&inputs[UNKNOWNS..]);
    let repulsion = closure.k.map(|k| k.max(0.0));
    let follow = |from: [f64; 2], to: [f64; 2], mut x: Vector| {
        let (mut done, mut step) = (0.0, 1.0);
        for _ in 0..400 {
            let reach = f64::min(done + step, 1.0);
            let k = from_fn(|i| to[i] - (1.0 - reach) * (to[i] - from[i]));
            match (Closure { k, ..closure }).root_near(x, hard) {
                Some(found) if reach == 1.0 => return Some(found),
                Some((root, _)) => (x, done, step) = (root, reach, 2.0 * step),
                None if step < 1e-6 * done + 1e-14 => break,
                None => step = 0.25 * (reach - done),
            }
        }
        None
    };
    follow([0.0; 2], repulsion, hard)
        .and_then(|(root, _)| follow(repulsion, closure.k, root))
        .map_or_else(Vec::new, |(root, inverse)| [&root, inverse.as_flattened()].concat())
}

/// By Gauss-Jordan elimination with partial pivoting. A singular matrix gives NaN.
fn inverted(mut matrix: Matrix) -> Matrix {
    let mut inverse: Matrix = from_fn(|i| from_fn(|j| f64::from(i == j)));
    for j in 0..UNKNOWNS {
        let size = |i: &usize| matrix[*i][j].abs();
        let best = (j..UNKNOWNS).max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(j);
        matrix.swap(j, best);
        inverse.swap(j, best);
        let column = matrix.map(|row| row[j]);
        for rows in [&mut matrix, &mut inverse] {
            let pivot = rows[j].map(|entry| entry / column[j]);
            for (row, lead) in rows.iter_mut().zip(column) {
                *row = from_fn(|k| row[k] - lead * pivot[k]);
            }
            rows[j] = pivot;
        }
    }
    inverse
}
