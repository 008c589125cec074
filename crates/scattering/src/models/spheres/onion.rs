use hessia_kernel::Complex;

use super::layers::{count, exponential_rise, framed};
use crate::models::prelude::*;

model! {
    /// A sphere with up to ten shells, across each of which the SLD changes exponentially.
    ///
    /// `F = 4π ∫ (ρ(r) − ρ_solvent) sinc(qr) r² dr`. At the fraction `z` of the way across a shell,
    /// `ρ = ρ_in + (ρ_out − ρ_in) (exp(Az) − 1)/(exp(A) − 1)`, which tends to a straight line as `A`
    /// tends to zero. By convention, a fixed `A = 0` is a uniform shell of `sld_in`. A free `A` gives
    /// the straight line at zero, so that a fit may start there.
    ///
    /// Feigin and Svergun, *Structure Analysis by Small-Angle X-Ray and Neutron Scattering* (1987).
    Onion("onion", radii = ["outer radius"]) {
        /// Of the core
        sld_core: Real = sld(1.0),
        /// The core's radius
        radius_core: Real = size(200.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.4),
        /// The number of shells
        n_shells: Real = whole(1.0, 0.0, 10.0),
        /// At each shell's inner surface
        sld_in: Vec<Real> = sld(1.7).row(10, Some("n_shells")),
        /// At each shell's outer surface
        sld_out: Vec<Real> = sld(2.0).row(10, Some("n_shells")),
        /// Each shell's thickness
        thickness: Vec<Real> = size(40.0).row(10, Some("n_shells")),
        /// Each shell's exponent
        A: Vec<Real> = number(1.0).skipping_zero().row(10, Some("n_shells")),
    }
}

impl Onion {
    /// The radius within this many shells.
    fn radius(&self, shells: usize) -> Real {
        self.thickness[..shells].iter().fold(self.radius_core, |radius, &next| radius + next)
    }

    fn outer(&self) -> Real {
        self.radius(count(self.n_shells))
    }

    /// The SLD just inside the outer surface of a shell.
    fn sld_end(&self, shell: usize) -> Real {
        self.A[shell].equals(0.0).select(self.sld_in[shell], self.sld_out[shell])
    }
}

impl Physics for Onion {
    // By parts, each fall in the SLD adds a uniform sphere that ends there.
    fn amplitude(&self, q: Q) -> Option<Real> {
        let (mut total, mut inside) = (Real::from(0.0), self.sld_core);
        for k in 0..count(self.n_shells) {
            let graded = graded_ball(q.norm, self.radius(k), self.thickness[k], self.A[k]);
            total = total + (inside - self.sld_in[k]) * ball(q.norm, self.radius(k));
            inside = self.sld_end(k);
            total = total + (self.sld_in[k] - inside) * graded;
        }
        Some(total + (inside - self.sld_solvent) * ball(q.norm, self.outer()))
    }

    fn volume(&self) -> Real {
        ball_volume(self.outer())
    }

    fn extent(&self) -> Extent {
        Extent::ball(2.0 * self.outer())
    }

    fn radii(&self) -> Vec<Real> {
        vec![self.outer()]
    }

    fn profile(&self) -> Vec<(Real, Real)> {
        let shells = (0..count(self.n_shells)).flat_map(|k| {
            (0..=32).map(move |step| {
                let z = Real::from(f64::from(step) / 32.0);
                let change = (self.sld_end(k) - self.sld_in[k]) * exponential_rise(self.A[k], z);
                (self.radius(k) + z * self.thickness[k], self.sld_in[k] + change)
            })
        });
        let (core, solvent) = ((self.radius_core, self.sld_core), (self.outer(), self.sld_solvent));
        framed([core].into_iter().chain(shells).chain([solvent]))
    }
}

/// The mean of [`ball`] over the radii `inner + z thickness`, with weight `exp(rate z)` on [0, 1].
fn graded_ball(q: Real, inner: Real, thickness: Real, rate: Real) -> Real {
    // Starting from the heavier end, no exponential overflows.
    let rises = rate.gt(0.0);
    let start = rises.select(inner + thickness, inner);
    let (span, rate) = (rises.select(-thickness, thickness), rises.select(-rate, rate));

    // ball = 4π Im[(1 − iqr) exp(iqr)] / q³.
    let (x, y) = (q * start, q * span);
    let [level, ramp] = exponential_moments(Complex::new(rate, y));
    let wave = Complex::new(x.cos(), x.sin()) * (level - (level * x + ramp * y).times_i());
    let far = 4.0 * PI * wave.im / q.powi(3);

    // That cancels at small q, where the power series of ball is averaged instead.
    let outer = inner + thickness;
    let reach = (-40.0 / rate.min(-40.0)).detached();
    let powers = integrate_all(rate * reach, 8.0, |t| {
        let (radius, weight) = (start + span * reach * t, reach * (rate * reach * t).exp());
        std::array::from_fn::<_, 5, _>(|k| weight * ball_volume(radius) * radius.powi(2 * k as i32))
    });
    let divisors = [1.0, -10.0, 280.0, -15_120.0, 1_330_560.0];
    let series: Vec<Real> = powers.iter().zip(divisors).map(|(&p, d)| p / d).collect();
    branch((q * outer).lt(0.25), q.squared().polynomial(&series), far) * exprel(rate).recip()
}

/// `∫₀¹ exp(sz) dz` and `∫₀¹ z exp(sz) dz`.
fn exponential_moments(s: Complex) -> [Complex; 2] {
    let term = |k: u32| 1.0 / (f64::from(k + 2) * (1..=k).map(f64::from).product::<f64>());
    let near = (0..12).rev().fold(Complex::from(0.0), |sum, k| sum * s + term(k));
    let level = (s.exp() - 1.0) / s;
    let is_near = s.norm_squared().lt(0.1);
    [(s.exp() - s * near, level), (near, (s.exp() - level) / s)].map(|(near, far)| {
        Complex::new(branch(is_near, near.re, far.re), branch(is_near, near.im, far.im))
    })
}
