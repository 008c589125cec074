use crate::models::prelude::*;

model! {
    /// Gaussian polymer chains of one length.
    ///
    /// `I = I₀ · 2 (e⁻ˣ − 1 + x) / x²`, with `x = q²Rg²`. Every chain has the same `I₀`, so a
    /// distribution of `rg` is one by intensity. For one of molar masses, use `poly_gauss_coil`.
    ///
    /// Debye, *J. Phys. Colloid Chem.* 51, 18 (1947).
    MonoGaussCoil("mono_gauss_coil", radii = ["R_g", "2R_g", "3R_g", "sqrt(5/3)*R_g"]) {
        /// I₀, the intensity at q = 0
        i_zero: Real = positive(70.0).unit("1/cm"),
        /// The radius of gyration
        rg: Real = size(75.0),
    }
}

impl Physics for MonoGaussCoil {
    fn intensity(&self, q: Q) -> Real {
        self.i_zero * debye((q.norm * self.rg).squared())
    }

    fn radii(&self) -> Vec<Real> {
        [1.0, 2.0, 3.0, (5.0f64 / 3.0).sqrt()].map(|factor| factor * self.rg).to_vec()
    }
}
