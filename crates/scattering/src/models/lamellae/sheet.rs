//! Flat sheets without edges, alone and in stacks.
//!
//! Everything here is for a unit of area, so a model's volume is a length.

use std::iter::once;

use hessia_kernel::Complex;

use crate::models::prelude::*;

/// The intensity of randomly oriented sheets, from their squared amplitude along the normal.
pub(super) fn unoriented(q: Real, along_normal: Real) -> Real {
    2.0 * PI * PER_CM / q.squared() * along_normal
}

/// A sheet that is symmetric about its middle.
pub(super) struct Sheet {
    /// From the middle outwards: the full thickness that each layer encloses, and its SLD.
    layers: Vec<(Real, Real)>,
    solvent: Real,
}

impl Sheet {
    pub(super) fn uniform(thickness: Real, sld: Real, solvent: Real) -> Self {
        Self { layers: vec![(thickness, sld)], solvent }
    }

    /// Head, tail, tail and head, each given as its length and SLD.
    pub(super) fn bilayer(tail: (Real, Real), head: (Real, Real), solvent: Real) -> Self {
        Self { layers: vec![(2.0 * tail.0, tail.1), (2.0 * (tail.0 + head.0), head.1)], solvent }
    }

    pub(super) fn thickness(&self) -> Real {
        self.layers[self.layers.len() - 1].0
    }

    /// Each pair of interfaces: their distance, and the SLDs inside and outside them.
    fn interfaces(&self) -> impl Iterator<Item = (Real, Real, Real)> {
        let outside = self.layers[1..].iter().map(|layer| layer.1).chain(once(self.solvent));
        self.layers.iter().zip(outside).map(|(&(span, inside), outside)| (span, inside, outside))
    }

    /// The amplitude along the normal.
    pub(super) fn amplitude(&self, q: Real) -> Real {
        self.interfaces().map(|(span, inside, outside)| (inside - outside) * slab(q, span)).sum()
    }

    /// The SLD from the middle outwards.
    pub(super) fn profile(&self) -> Vec<(Real, Real)> {
        let steps = self
            .interfaces()
            .flat_map(|(span, inside, outside)| [(0.5 * span, inside), (0.5 * span, outside)]);
        let (middle, end) =
            ((0.0.into(), self.layers[0].1), (0.625 * self.thickness(), self.solvent));
        once(middle).chain(steps).chain(once(end)).collect()
    }
}

/// Caillé's structure factor for a whole number of layers that bend thermally.
pub(super) fn caille(q: Real, layers: Real, spacing: Real, eta: Real) -> Real {
    const EULER: f64 = 0.577_215_664_901_532_9;
    let phase = q * spacing;
    let (turn, damping) =
        (Complex::new(phase.cos(), phase.sin()), phase.squared() * (eta / (-4.0 * PI * PI)));
    // Horner's rule in exp(iqd), from the farthest pair inwards, saves a cosine for each term.
    let [pairs, _] = fold((layers - 1.0).to_u32(), [Real::from(0.0); 2], |round, [re, im]| {
        let count = round.to_f64() + 1.0;
        let correlation = (damping * ((PI * (layers - count)).ln() + EULER)).exp();
        let next = (Complex::new(re, im) + count * correlation) * turn;
        [next.re, next.im]
    });
    1.0 + 2.0 / layers * pairs
}
