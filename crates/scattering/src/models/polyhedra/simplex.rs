//! Amplitudes of simplices, as divided differences of `exp(ix)`.
//!
//! The mean of `exp(i q·r)` over a simplex is `n! i⁻ⁿ` times the divided difference over the phases
//! at its `n + 1` corners (Hermite and Genocchi). The usual sum over corners has a pole wherever two
//! phases meet. Here the phases are sorted, so that only the outermost two are ever subtracted, and
//! a series takes over when they are close.

use hessia_kernel::Complex;

use crate::models::prelude::*;

/// Phases closer than this are summed by a series, of this many terms.
const CLOSE: f64 = 0.2;
const TERMS: usize = 11;

/// In ascending order. Whole values are swapped, so that derivatives stay right at ties.
pub(super) fn sorted<const N: usize>(mut x: [Real; N]) -> [Real; N] {
    for end in (1..N).rev() {
        for k in 0..end {
            let swap = x[k].gt(x[k + 1]);
            (x[k], x[k + 1]) = (swap.select(x[k + 1], x[k]), swap.select(x[k], x[k + 1]));
        }
    }
    x
}

/// The divided difference of each power of `x`, from the lowest that does not vanish.
pub(super) fn power_differences<const N: usize>(nodes: &[Real]) -> [Real; N] {
    let mut sums = [Real::from(0.0); N];
    sums[0] = 1.0.into();
    for &x in nodes {
        for k in 1..N {
            sums[k] = sums[k] + x * sums[k - 1];
        }
    }
    sums
}

pub(super) fn factorial(n: usize) -> f64 {
    (1..=n).map(|k| k as f64).product()
}

/// `exp(i phase)`.
pub(super) fn wave(phase: Real) -> Complex {
    Complex::new(phase.cos(), phase.sin())
}

/// The mean of `exp(i q·r)` over a simplex, from the ascending phases at its corners.
pub(super) fn mean_wave(phases: &[Real]) -> Complex {
    let (first, n) = (phases[0], phases.len() - 1);
    if n == 0 {
        return wave(first);
    }
    let spread = phases[n] - first;
    let far = (mean_wave(&phases[..n]) - mean_wave(&phases[1..])).times_i() * (n as f64 / spread);

    let offsets: Vec<Real> = phases[1..].iter().map(|&x| x - first).collect();
    let powers = power_differences::<TERMS>(&offsets);
    let series = (0..TERMS).rev().fold(Complex::from(0.0), |sum, k| {
        sum.times_i() + powers[k] * (factorial(n) / factorial(n + k))
    });
    let (near, close) = (wave(first) * series, spread.lt(CLOSE));
    Complex::new(branch(close, near.re, far.re), branch(close, near.im, far.im))
}

/// A centred regular tetrahedron, with a corner towards `−(1, 1, 1)`.
#[derive(Clone, Copy)]
pub(super) struct Regular {
    pub(super) circumradius: Real,
}

impl Regular {
    /// With the inversion that every intensity has, its symmetry is a cube's.
    pub(super) const SYMMETRY: Symmetry = Symmetry::Wedge(PI / 4.0);

    pub(super) fn volume(self) -> Real {
        8.0 / 243f64.sqrt() * self.circumradius.powi(3)
    }

    pub(super) fn extent(self) -> Extent {
        Extent::ball((8.0f64 / 3.0).sqrt() * self.circumradius)
    }

    /// `q·r` at each corner, ascending.
    pub(super) fn phases(self, Q { a, b, c, .. }: Q) -> [Real; 4] {
        let corners = sorted([-a - b - c, a + b - c, a - b + c, b - a + c]);
        corners.map(|x| x * (self.circumradius / 3f64.sqrt()))
    }

    /// The amplitude at unit contrast.
    pub(super) fn amplitude(self, q: Q) -> Complex {
        mean_wave(&self.phases(q)) * self.volume()
    }
}
