use crate::models::prelude::*;

model! {
    /// Swollen or collapsed polymer chains.
    ///
    /// `I = 2 ∫₀¹ (1 − x) exp(−U x^(2ν)) dx`, with `ν = 1/m` and `U = q²Rg² (2ν + 1)(2ν + 2)/6`.
    /// It falls as `q⁻ᵐ`, and describes chains for `m` from 5/3 to 3.
    ///
    /// Benoit, *C. R. Acad. Sci.* 245, 2244 (1957); Hammouda, *Adv. Polym. Sci.* 106, 87 (1993).
    PolymerExclVolume("polymer_excl_volume") {
        /// The radius of gyration
        rg: Real = length(60.0),
        /// m, the inverse of the Flory exponent
        porod_exp: Real = positive(3.0),
    }
}

/// Up to this `U`, 48 terms of the series reach double precision.
const SERIES_END: f64 = 12.0;

/// The coefficients of `exp(U) M(a)` in powers of `U / SERIES_END` (DLMF 8.7.1).
fn kummer_series(a: Real) -> impl Iterator<Item = Real> {
    (1..=48).scan(Real::from(1.0), move |term, k| {
        Some(std::mem::replace(term, *term * (SERIES_END / (a + f64::from(k)))))
    })
}

impl Physics for PolymerExclVolume {
    fn intensity(&self, q: Q) -> Real {
        let m = self.porod_exp;
        let u = q.norm.squared() * (self.rg.squared() * (2.0 / m + 1.0) * (2.0 / m + 2.0) / 6.0);
        // The integral is 2 M(m/2) − M(m), with M(a) = Γ(a + 1) P(a, U) / Uᵃ.
        let series: Vec<_> =
            kummer_series(0.5 * m).zip(kummer_series(m)).map(|(a, b)| 2.0 * a - b).collect();
        let near = (-u).exp() * (u / SERIES_END).polynomial(&series);
        let is_complete = u.gt(45.0 + 3.0 * m);
        let far = |a: Real| {
            (ln_gamma(a + 1.0) - a * u.ln()).exp() * branch(is_complete, 1.0.into(), gamma_p(a, u))
        };
        branch(u.lt(SERIES_END), near, 2.0 * far(0.5 * m) - far(m))
    }

    fn conditions(&self) -> Vec<Condition> {
        vec![Condition::above(self.porod_exp, 0.0, "porod_exp > 0")]
    }
}
