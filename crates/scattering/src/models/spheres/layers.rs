//! Concentric layers.

use crate::models::prelude::*;

/// Uniform layers in a solvent.
pub(super) struct Layers {
    /// Each layer's outer radius and SLD, from the core outward.
    layers: Vec<(Real, Real)>,
    solvent: Real,
}

impl Layers {
    /// From each layer's thickness and SLD. The core comes first, and its thickness is its radius.
    pub(super) fn new(layers: impl IntoIterator<Item = (Real, Real)>, solvent: Real) -> Self {
        let stacked = layers.into_iter().scan(Real::from(0.0), |radius, (thickness, sld)| {
            *radius = *radius + thickness;
            Some((*radius, sld))
        });
        Self { layers: stacked.collect(), solvent }
    }

    /// Each boundary's radius, with the SLDs inside and outside it.
    fn boundaries(&self) -> impl Iterator<Item = (Real, Real, Real)> {
        let beyond = self.layers.iter().skip(1).map(|layer| layer.1).chain([self.solvent]);
        self.layers.iter().zip(beyond).map(|(&(radius, inside), outside)| (radius, inside, outside))
    }

    /// The radius of the whole.
    pub(super) fn outer(&self) -> Real {
        self.layers[self.layers.len() - 1].0
    }

    pub(super) fn amplitude(&self, q: Real) -> Real {
        self.boundaries().map(|(r, inside, outside)| (inside - outside) * ball(q, r)).sum()
    }

    pub(super) fn profile(&self) -> Vec<(Real, Real)> {
        framed(self.boundaries().flat_map(|(r, inside, outside)| [(r, inside), (r, outside)]))
    }
}

/// A profile, continued level to the centre and some way into the solvent.
pub(super) fn framed(points: impl IntoIterator<Item = (Real, Real)>) -> Vec<(Real, Real)> {
    let mut points: Vec<_> = points.into_iter().collect();
    let (first, last) = (points[0], points[points.len() - 1]);
    points.insert(0, (0.0.into(), first.1));
    points.push((1.25 * last.0, last.1));
    points
}

/// The value of a [`whole`] parameter.
pub(super) fn count(whole: Real) -> usize {
    whole.number().expect("a whole parameter is a constant") as usize
}

/// The share of its whole change that `exp(rate z)` has made at `z`, from 0 to 1.
pub(super) fn exponential_rise(rate: Real, z: Real) -> Real {
    z * (ln_exprel(rate * z) - ln_exprel(rate)).exp()
}
