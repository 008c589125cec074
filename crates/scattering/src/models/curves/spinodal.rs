use crate::models::prelude::*;

model! {
    /// A mixture in spinodal decomposition, with a peak of height `scale`.
    ///
    /// `I = (1 + γ/2) x² / (γ/2 + x^(2+γ))`, with `x = q/q₀`. In `d` dimensions `γ` is `d + 1` off
    /// the critical composition and `2d` at it.
    ///
    /// Furukawa, *Physica A* 123, 497 (1984).
    Spinodal("spinodal") {
        /// γ, the exponent at large q
        gamma: Real = number(3.0),
        /// q₀, the peak's position
        q_0: Real = number(0.1).unit("1/Å"),
    }
}

impl Physics for Spinodal {
    fn intensity(&self, q: Q) -> Real {
        let (x, half) = (q.norm * self.q_0.recip(), 0.5 * self.gamma);
        (1.0 + half) * x.squared() / (half + pow(x, 2.0 + self.gamma))
    }

    fn extent(&self) -> Extent {
        Extent::ball(3.0 * (2.0 + self.gamma.abs()) / self.q_0)
    }

    fn conditions(&self) -> Vec<Condition> {
        vec![Condition::above(self.q_0, 0.0, "q_0 > 0")]
    }
}
