use crate::models::prelude::*;

model! {
    /// Gaussian polymer chains with a Schulz-Zimm distribution of molar masses.
    ///
    /// `I = I₀ · 2 ((1 + Ux)^(−1/U) − 1 + x) / ((1 + U) x²)`, with `U = Mw/Mn − 1` and
    /// `x = q²Rg² / (1 + 2U)`.
    ///
    /// Glatter and Kratky (eds), *Small Angle X-ray Scattering* (1982).
    PolyGaussCoil("poly_gauss_coil") {
        /// I₀, the intensity at q = 0
        i_zero: Real = positive(70.0).unit("1/cm"),
        /// The radius of gyration, as a z-average
        rg: Real = length(75.0),
        /// Mw/Mn
        polydispersity: Real = number(2.0).within(1.0, INF),
    }
}

/// `ln(1 + t) / t` and `(t − ln(1 + t)) / t²`.
fn logarithm_ratios(t: Real) -> (Real, Real) {
    let series: [f64; 18] = std::array::from_fn(|k| 1.0 / (k + 2) as f64);
    let (near, far) = ((-t).polynomial(&series), ln_1p(t) / t);
    let is_near = t.lt(0.1);
    (branch(is_near, 1.0 - t * near, far), branch(is_near, near, (1.0 - far) / t))
}

impl Physics for PolyGaussCoil {
    fn intensity(&self, q: Q) -> Real {
        let u = self.polydispersity - 1.0;
        let x = q.norm.squared() * (self.rg.squared() / (1.0 + 2.0 * u));
        // Taking out Debye's function of ln(1 + Ux)/U leaves two positive terms, regular at U = 0.
        let (first, second) = logarithm_ratios(u * x);
        self.i_zero / self.polydispersity * (first.squared() * debye(first * x) + 2.0 * u * second)
    }
}
