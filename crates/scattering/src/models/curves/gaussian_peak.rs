use crate::models::prelude::*;

model! {
    /// A Gaussian peak of height `scale`.
    ///
    /// `I = exp(−(q − q₀)² / 2σ²)`.
    GaussianPeak("gaussian_peak") {
        /// q₀, the peak's position
        peak_pos: Real = number(0.05).unit("1/Å"),
        /// σ, its standard deviation
        sigma: Real = positive(0.005).unit("1/Å"),
    }
}

impl Physics for GaussianPeak {
    fn intensity(&self, q: Q) -> Real {
        (-0.5 * ((q.norm - self.peak_pos) * self.sigma.recip()).squared()).exp()
    }

    fn extent(&self) -> Extent {
        Extent::ball(6.0 / self.sigma)
    }

    fn conditions(&self) -> Vec<Condition> {
        vec![Condition::above(self.sigma, 0.0, "sigma > 0")]
    }
}
