use crate::models::prelude::*;

model! {
    /// Guinier's law for any particle at small `q`.
    ///
    /// `I = exp(−q² Rg |Rg| / 3)`. A negative `rg` stands for a negative `Rg²`, which a particle with
    /// contrasts of both signs can have.
    ///
    /// Guinier and Fournet, *Small-Angle Scattering of X-Rays* (1955).
    Guinier("guinier") {
        /// The radius of gyration
        rg: Real = number(60.0).unit("Å"),
    }
}

impl Physics for Guinier {
    fn intensity(&self, q: Q) -> Real {
        (q.norm.squared() * (self.rg * self.rg.abs() / -3.0)).exp()
    }

    fn extent(&self) -> Extent {
        Extent::ball(6.0 * self.rg.abs())
    }
}
