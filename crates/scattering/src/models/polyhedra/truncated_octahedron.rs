use super::simplex::{factorial, mean_wave, power_differences, sorted};
use crate::models::prelude::*;

model! {
    /// An octahedron, which may be stretched along its axes and have its six corners cut off.
    ///
    /// `F = 8 Δρ abc {t³ G(t) Σ cos(sx) + t⁴ C(t) Σ x sin(sx) − G(1)}`, where `s = 1 − t` and `x` runs
    /// over `a q_a`, `b q_b` and `c q_c`. `C(t)` and `G(t)` are the divided differences of `cos √u` and
    /// `√u sin √u` over the three `u = (tx)²`. At `t = 1/2` it is a cuboctahedron.
    ///
    /// Li et al., *J. Appl. Cryst.* 44 (2011) 545, for the regular octahedron.
    TruncatedOctahedron("truncated_octahedron", angles = [0.0, 0.0, 0.0]) {
        /// Of the particle
        sld: Real = sld(126.0),
        /// Of the solvent
        sld_solvent: Real = sld(9.4),
        /// The distance from its centre to a corner along a, before the cut
        radius_a: Real = size(400.0),
        /// That along b, over that along a
        b2a_ratio: Real = positive(1.0).dispersed(),
        /// That along c, over that along a
        c2a_ratio: Real = positive(1.0).dispersed(),
        /// The share of each edge that is cut from either end
        truncation: Real = number(0.0).within(0.0, 0.5).dispersed(),
    }
}

impl TruncatedOctahedron {
    fn semi_axes(&self) -> [Real; 3] {
        [self.radius_a, self.radius_a * self.b2a_ratio, self.radius_a * self.c2a_ratio]
    }

    /// The volume of the box around the uncut octahedron.
    fn box_volume(&self) -> Real {
        8.0 * self.semi_axes().into_iter().product::<Real>()
    }
}

impl Physics for TruncatedOctahedron {
    fn symmetry(&self) -> Symmetry {
        Symmetry::Wedge(FRAC_PI_2)
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        let ([a, b, c], t) = (self.semi_axes(), self.truncation);
        let phases = sorted([q.a.abs() * a, q.b.abs() * b, q.c.abs() * c]);
        let [_, uncut] = differences(phases);
        let [tip_cos, tip_sin] = differences(phases.map(|x| t * x));
        let tip =
            |x: Real| tip_sin * ((1.0 - t) * x).cos() + tip_cos * t * x * ((1.0 - t) * x).sin();
        let tips = t.powi(3) * phases.map(tip).into_iter().sum::<Real>();
        // The tips grow as t³, so skipping them at zero keeps both derivatives.
        let shape = branch(t.gt(0.0), tips, 0.0.into()) - uncut;
        Some((self.sld - self.sld_solvent) * self.box_volume() * shape)
    }

    fn volume(&self) -> Real {
        self.box_volume() * (1.0 - 3.0 * self.truncation.powi(3)) / 6.0
    }

    fn extent(&self) -> Extent {
        let [a, b, c] = self.semi_axes();
        Extent { azimuthal: 2.0 * a.max(b), ..Extent::ball(2.0 * a.max(b).max(c)) }
    }
}

/// The divided differences of `cos √u` and `√u sin √u` over the squares of `0 ≤ x ≤ y ≤ z`.
fn differences([x, y, z]: [Real; 3]) -> [Real; 2] {
    // Over two squares, sums of sines and cosines become products, and nothing cancels.
    let pair = |low: Real, high: Real| {
        let (mean, half) = (0.5 * (high + low), 0.5 * (high - low));
        [-0.5 * sinc(mean) * sinc(half), 0.5 * (mean.cos() * sinc(half) + sinc(mean) * half.cos())]
    };
    let (lower, upper) = (pair(x, y), pair(y, z));
    let apart = |k: usize| (upper[k] - lower[k]) * ((z - x) * (z + x)).recip();

    // Near the body diagonal, Leibniz's rule turns differences over x, y, z into those over squares.
    let triangle = mean_wave(&[x, y, z]) * -0.5;
    let plain = [triangle.re, z * triangle.im + mean_wave(&[x, y]).re];
    let diagonal = |k: usize| (plain[k] - lower[k]) / ((z + x) * (z + y));

    let powers = power_differences::<9>(&[x, y, z].map(Real::squared));
    let series = |k: usize| -> Real {
        let sign = |n: usize| (-1f64).powi((n + k) as i32);
        powers.iter().enumerate().map(|(n, &p)| p * (sign(n) / factorial(2 * n + 4 - k))).sum()
    };
    [0, 1].map(|k| branch(z.lt(1.0), series(k), branch((z - x).lt(0.1), diagonal(k), apart(k))))
}
