use super::terms::chain_from_end;
use crate::models::prelude::*;

model! {
    /// A star of equal Gaussian arms.
    ///
    /// `I = (2 (e⁻ˣ − 1 + x) + (f − 1)(1 − e⁻ˣ)²) / (f x²)`, with `x = q²Rg² f / (3f − 2)`.
    ///
    /// Benoit, *J. Polym. Sci.* 11, 507 (1953).
    StarPolymer("star_polymer") {
        /// Rg², the squared radius of gyration of the whole star
        rg_squared: Real = positive(100.0).unit("Å²"),
        /// f, the number of arms
        arms: Real = whole(3.0, 1.0, 6.0),
    }
}

impl Physics for StarPolymer {
    fn intensity(&self, q: Q) -> Real {
        let x = q.norm.squared() * (self.rg_squared * self.arms / (3.0 * self.arms - 2.0));
        (debye(x) + (self.arms - 1.0) * chain_from_end(x).squared()) / self.arms
    }
}
