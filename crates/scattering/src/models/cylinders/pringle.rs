use hessia_kernel::Complex;

use super::rod::Rod;
use crate::gauss::rule;
use crate::models::prelude::*;

model! {
    /// A disc bent into a saddle or a bowl, of height `z = r² (α + β cos 2φ)`.
    ///
    /// `F = Δρ d sinc(q_c d/2) ∬ exp(i (q_a x + q_b y + q_c z)) dx dy` over `x² + y² < R²`, for a
    /// thickness `d` along the axis. The mean of `|F|²` over azimuth is the series in
    /// `Jₙ(q∥ β r²) J₂ₙ(q⊥ r)` of Rautu and Edler (2012, unpublished), with all of its terms.
    Pringle(
        "pringle",
        radii = ["equivalent cylinder excluded volume", "equivalent volume sphere", "radius"],
    ) {
        /// The radius, seen along the axis
        radius: Real = size(60.0),
        /// The thickness along the axis
        thickness: Real = size(10.0),
        /// The curvature of the bowl, per Å
        alpha: Real = number(0.001).dispersed(),
        /// The curvature of the saddle, per Å
        beta: Real = number(0.02).dispersed(),
        /// Of the disc
        sld: Real = sld(1.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.3),
    }
}

impl Pringle {
    fn flat(&self) -> Rod {
        Rod { radius: self.radius, length: self.thickness }
    }
}

impl Physics for Pringle {
    fn symmetry(&self) -> Symmetry {
        Symmetry::Wedge(FRAC_PI_2)
    }

    fn intensity(&self, q: Q) -> Real {
        let wave = |along: Real, curvature: Real| Wave {
            linear: along * self.radius,
            quadratic: q.c * curvature * self.radius.squared(),
        };
        let sheet =
            over_unit_disc(wave(q.a, self.alpha + self.beta), wave(q.b, self.alpha - self.beta));
        let weight =
            (self.sld - self.sld_solvent) * self.radius.squared() * slab(q.c, self.thickness);
        PER_CM * weight.squared() * sheet.norm_squared()
    }

    fn volume(&self) -> Real {
        self.flat().volume()
    }

    fn extent(&self) -> Extent {
        let rise =
            self.radius.squared() * (self.beta.abs() + self.alpha.abs().max(self.beta.abs()));
        Extent::cylinder(2.0 * self.radius, rise + self.thickness)
    }

    fn radii(&self) -> Vec<Real> {
        vec![self.flat().virial_radius(), ball_radius(self.volume()), self.radius]
    }
}

/// `cos(linear x) exp(i quadratic x²)`.
#[derive(Clone, Copy)]
struct Wave {
    linear: Real,
    quadratic: Real,
}

impl Wave {
    fn at(self, x: Real) -> Complex {
        let phase = self.quadratic * x.squared();
        Complex::new(phase.cos(), phase.sin()) * (self.linear * x).cos()
    }
}

/// The nodes in a panel, and the radians of phase that they integrate to about 1e-9.
const NODES: usize = 8;
const PANEL_PHASE: f64 = 8.0;

/// `∬ f(x) g(y) dx dy` over the unit disc.
///
/// At the rim point `(cos u, sin u)`, the chord's integral of `g` is a running integral in `u`.
/// Gauss collocation carries it along at the full order of the rule, so one pass over `u` does the
/// work of two nested ones.
fn over_unit_disc(f: Wave, g: Wave) -> Complex {
    let rate = hypot(f.linear, g.linear) + f.quadratic.abs() + g.quadratic.abs() + 4.0;
    let panels = (rate.detached().min(1e6) * (FRAC_PI_2 / PANEL_PHASE)).floor() + 1.0;
    let width = FRAC_PI_2 / panels;
    let rule = rule(NODES);
    let [_, _, re, im] = fold(panels.to_u32(), [Real::from(0.0); 4], |panel, state| {
        let (chord, total) = (Complex::new(state[0], state[1]), Complex::new(state[2], state[3]));
        let turn = |angle: Real| Complex::new(angle.cos(), angle.sin());
        let start = turn(panel.to_f64() * width);
        let rim: Vec<_> = rule.iter().map(|&(node, _)| start * turn(node * width)).collect();
        let growth: Vec<_> = rim.iter().map(|p| g.at(p.im) * (p.re * width)).collect();
        let chord_at = |end: f64| {
            (0..NODES).fold(chord, |sum, j| sum + growth[j] * partial_weight(&rule, j, end))
        };
        let total = rule.iter().zip(&rim).fold(total, |sum, (&(node, weight), p)| {
            sum + f.at(p.re) * chord_at(node) * (weight * width * p.im)
        });
        let chord = chord_at(1.0);
        [chord.re, chord.im, total.re, total.im]
    });
    Complex::new(re, im) * 4.0
}

/// The integral from zero to `end` of the polynomial that is one at node `j` and zero at the rest.
fn partial_weight(rule: &[(f64, f64)], j: usize, end: f64) -> f64 {
    let others = || rule.iter().enumerate().filter(|&(k, _)| k != j).map(|(_, &(node, _))| node);
    let basis = |t: f64| others().map(|node| (t - node) / (rule[j].0 - node)).product::<f64>();
    end * rule.iter().map(|&(node, weight)| weight * basis(end * node)).sum::<f64>()
}
