use super::terms::{decay, power_law};
use crate::models::prelude::*;

model! {
    /// A broad peak on a power law.
    ///
    /// `I = A/qⁿ + C / (1 + (|q − q₀| ξ)ᵐ)ᵖ`. The peak is a Lorentzian for `m = 2, p = 1`.
    BroadPeak("broad_peak") {
        /// A, the power law's coefficient
        porod_scale: Real = number(1e-5),
        /// n, the power law's exponent
        porod_exp: Real = number(3.0),
        /// C, the peak's height
        peak_scale: Real = number(10.0),
        /// ξ, the inverse of the peak's width
        correlation_length: Real = number(50.0).unit("Å"),
        /// q₀, the peak's position
        peak_pos: Real = number(0.1).unit("1/Å"),
        /// m, the exponent of the distance from the peak
        width_exp: Real = number(2.0),
        /// p, the exponent of the peak's denominator
        shape_exp: Real = number(1.0),
    }
}

impl Physics for BroadPeak {
    fn intensity(&self, q: Q) -> Real {
        let offset = (q.norm - self.peak_pos).abs() * self.correlation_length;
        let peak = self.peak_scale * decay(pow(offset, self.width_exp), self.shape_exp);
        power_law(q.norm, self.porod_scale, self.porod_exp) + peak
    }

    fn extent(&self) -> Extent {
        Extent::ball(
            3.0 * self.correlation_length.abs()
                * self.width_exp.abs().max(2.0)
                * self.shape_exp.max(1.0).sqrt(),
        )
    }
}
