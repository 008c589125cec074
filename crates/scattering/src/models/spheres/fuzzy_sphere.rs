use crate::models::prelude::*;

model! {
    /// A sphere blurred by a Gaussian, such as a microgel particle.
    ///
    /// `F = Δρ V · 3j₁(qR)/(qR) · exp(−q²σ²/2)`. For `σ ≪ R`, the contrast has fallen to half at
    /// `R`, and nearly to nothing at `R + 2σ`.
    ///
    /// Stieger, Pedersen, Lindner and Richtering, *Langmuir* 20 (2004) 7283.
    FuzzySphere("fuzzy_sphere", radii = ["radius", "radius + fuzziness"]) {
        /// Of the sphere
        sld: Real = sld(1.0),
        /// Of the solvent
        sld_solvent: Real = sld(3.0),
        /// The radius before blurring, R
        radius: Real = size(60.0),
        /// The Gaussian's standard deviation, σ
        fuzziness: Real = size(10.0).damping(),
    }
}

impl Physics for FuzzySphere {
    fn amplitude(&self, q: Q) -> Option<Real> {
        let blur = (-0.5 * (q.norm * self.fuzziness).squared()).exp();
        Some((self.sld - self.sld_solvent) * ball(q.norm, self.radius) * blur)
    }

    fn volume(&self) -> Real {
        ball_volume(self.radius)
    }

    fn extent(&self) -> Extent {
        Extent::ball(2.0 * self.radius + 9.0 * self.fuzziness)
    }

    fn radii(&self) -> Vec<Real> {
        vec![self.radius, self.radius + self.fuzziness]
    }
}
