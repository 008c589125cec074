use std::f64::consts::FRAC_1_SQRT_2;

use super::layers::{count, exponential_rise, framed};
use crate::models::prelude::*;

model! {
    /// Up to ten uniform concentric layers, each followed by a graded interface.
    ///
    /// `F = 4π ∫ (ρ(r) − ρ_solvent) sinc(qr) r² dr`. The first layer is the core, and the last
    /// interface leads to the solvent. Each interface is `n_steps` straight pieces of equal width,
    /// whose ends lie on a curve. At the fraction `z` of the way across, the curve has made this
    /// share of its change:
    ///
    /// | `shape` | Share |
    /// |---|---|
    /// | 0 | `1/2 + erf(ν (2z − 1)/√2) / (2 erf(ν/√2))` |
    /// | 1 | `z^ν` |
    /// | 2 | `1 − (1 − z)^ν` |
    /// | 3 | `(exp(−νz) − 1)/(exp(−ν) − 1)` |
    /// | 4 | `(exp(νz) − 1)/(exp(ν) − 1)` |
    /// | 5 | `1 − (1 − z²)^(ν/2 − 2)`, for `ν > 4` |
    ///
    /// Feigin and Svergun, *Structure Analysis by Small-Angle X-Ray and Neutron Scattering* (1987).
    /// Shape 5 is from Boucher, Chieux, Convert and Tournarie, *J. Phys. F* 13 (1983) 1339.
    SphericalSld("spherical_sld", radii = ["outer radius"]) {
        /// The number of layers, with the core
        n_shells: Real = whole(1.0, 1.0, 10.0),
        /// Of the solvent
        sld_solvent: Real = sld(1.0),
        /// Of each layer
        sld: Vec<Real> = sld(4.06).row(10, Some("n_shells")),
        /// Each layer's thickness
        thickness: Vec<Real> = size(100.0).row(10, Some("n_shells")),
        /// The thickness of the interface outside each layer
        interface: Vec<Real> = size(50.0).row(10, Some("n_shells")),
        /// Each interface's curve
        shape: Vec<Real> = whole(0.0, 0.0, 5.0).row(10, Some("n_shells")),
        /// Each curve's steepness, ν
        nu: Vec<Real> = number(2.5).within(1.0, INF).row(10, Some("n_shells")),
        /// The number of straight pieces in an interface
        n_steps: Real = whole(35.0, 0.0, INF),
    }
}

/// Up to this many pieces in all are written out, so that their SLDs are not found again at each q.
const UNROLLED: usize = 72;

impl SphericalSld {
    /// The radius within this many layers and their interfaces.
    fn radius(&self, layers: usize) -> Real {
        (0..layers).map(|k| self.thickness[k] + self.interface[k]).sum()
    }

    fn outer(&self) -> Real {
        self.radius(count(self.n_shells))
    }

    /// The radius and the SLD at the fraction `z` of the way across interface `k`.
    fn point(&self, k: usize, z: Real) -> (Real, Real) {
        let nu = self.nu[k];
        let share = match count(self.shape[k]) {
            0 => 0.5 + 0.5 / erf(FRAC_1_SQRT_2 * nu) * erf(FRAC_1_SQRT_2 * nu * (2.0 * z - 1.0)),
            1 => pow(z, nu),
            2 => 1.0 - pow(1.0 - z, nu),
            3 => exponential_rise(-nu, z),
            4 => exponential_rise(nu, z),
            _ => 1.0 - pow(1.0 - z.squared(), 0.5 * nu - 2.0),
        };
        let beyond = self.sld.get(k + 1).copied().unwrap_or(self.sld_solvent);
        let radius = self.radius(k) + self.thickness[k] + z * self.interface[k];
        (radius, self.sld[k] + (beyond - self.sld[k]) * share)
    }

    /// By parts, a straight piece adds its fall in SLD times the mean of [`ball`] across it.
    fn piece(&self, q: Real, k: usize, step: Real) -> Real {
        let [(inner, inside), (outer, outside)] =
            [step, step + 1.0].map(|end| self.point(k, end / self.n_steps));
        let (middle, half) = (0.5 * (inner + outer), 0.5 * self.interface[k] / self.n_steps);
        let spread = 4.0 / 3.0 * PI * half.squared() * spherical_j1c(q * half);
        (inside - outside) * (ball(q, middle) * sinc(q * half) + middle * sinc(q * middle) * spread)
    }
}

impl Physics for SphericalSld {
    fn amplitude(&self, q: Q) -> Option<Real> {
        let (layers, steps) = (count(self.n_shells), count(self.n_steps));
        let interface = |k| {
            if steps <= UNROLLED / layers {
                (0..steps).map(|step| self.piece(q.norm, k, (step as f64).into())).sum()
            } else {
                sum(self.n_steps.to_u32(), |step| self.piece(q.norm, k, step.to_f64()))
            }
        };
        Some((0..layers).map(interface).sum())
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

    fn conditions(&self) -> Vec<Condition> {
        let boucher = (0..count(self.n_shells)).filter(|&k| count(self.shape[k]) == 5);
        boucher
            .map(|k| Condition::above(self.nu[k], 4.0, "nu > 4 where shape is 5"))
            .chain([Condition::at_least(self.n_steps, 1.0, "n_steps >= 1")])
            .collect()
    }

    fn profile(&self) -> Vec<(Real, Real)> {
        // A plot cannot show more pieces than this.
        let steps = count(self.n_steps).clamp(1, 200);
        framed((0..count(self.n_shells)).flat_map(|k| {
            (0..=steps).map(move |step| self.point(k, (step as f64 / steps as f64).into()))
        }))
    }
}
