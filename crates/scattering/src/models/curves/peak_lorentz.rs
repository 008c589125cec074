use super::terms::lorentzian;
use crate::models::prelude::*;

model! {
    /// A Lorentzian peak of height `scale`.
    ///
    /// `I = 1 / (1 + ((q − q₀)/w)²)`.
    PeakLorentz("peak_lorentz") {
        /// q₀, the peak's position
        peak_pos: Real = number(0.05).unit("1/Å"),
        /// w, its half width at half maximum
        peak_hwhm: Real = number(0.005).unit("1/Å"),
    }
}

impl Physics for PeakLorentz {
    fn intensity(&self, q: Q) -> Real {
        lorentzian((q.norm - self.peak_pos) * self.peak_hwhm.recip(), 2.0)
    }

    fn extent(&self) -> Extent {
        Extent::ball(6.0 / self.peak_hwhm.abs())
    }

    fn conditions(&self) -> Vec<Condition> {
        vec![Condition::above(self.peak_hwhm.abs(), 0.0, "peak_hwhm != 0")]
    }
}
