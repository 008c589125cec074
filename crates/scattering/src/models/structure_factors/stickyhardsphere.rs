use super::baxter::{core_factor, forward_factor, hard_contact, liquid_extent};
use crate::models::prelude::*;

model! {
    /// Hard spheres with a narrow attractive well, in the Percus-Yevick closure.
    ///
    /// A well of width `Δ` and depth `U` has `perturb = Δ/(2R + Δ)` and
    /// `stickiness = exp(−U/kT)/(12 perturb)`, so a smaller `stickiness` attracts more strongly.
    /// Hold `perturb` fixed in a fit. `S` is that of Baxter's adhesive spheres with the diameter
    /// `d = 2R + Δ` and the volume fraction `η = φ/(1 − perturb)³`:
    /// `1/S = |1 − 12η ∫₀¹ Q(r) exp(iqdr) dr|²`, where `Q` is a parabola that ends at `λ/12`, and
    /// `λ` is the smaller root of `ηλ²/12 − [stickiness + η/(1 − η)] λ + (1 + η/2)/(1 − η)²`.
    ///
    /// Baxter, *J. Chem. Phys.* 49, 2770 (1968). Menon, Manohar and Rao, *J. Chem. Phys.* 95,
    /// 9186 (1991).
    StickyHardSphere("stickyhardsphere") {
        /// The radius of the hard core
        radius_effective: Real = length(50.0),
        /// The fraction of the volume that the cores fill
        volfraction: Real = number(0.2).within(0.0, 0.74),
        /// The width of the well over its outer diameter
        perturb: Real = number(0.05).within(0.01, 0.1),
        /// Baxter's temperature: the smaller, the stickier
        stickiness: Real = number(0.2),
    }
}

impl StickyHardSphere {
    fn outer_radius(&self) -> Real {
        self.radius_effective / (1.0 - self.perturb)
    }

    fn eta(&self) -> Real {
        self.volfraction / (1.0 - self.perturb).powi(3)
    }

    /// `ηλ`, which is NaN where `λ` is not real.
    fn contact(&self) -> Real {
        let eta = self.eta();
        let linear = self.stickiness + eta / (1.0 - eta);
        let constant = eta * hard_contact(eta);
        2.0 * constant / (linear + (linear.squared() - constant / 3.0).sqrt())
    }
}

impl Physics for StickyHardSphere {
    fn intensity(&self, q: Q) -> Real {
        core_factor(q.norm * self.outer_radius(), self.eta(), self.contact()).norm_squared().recip()
    }

    fn extent(&self) -> Extent {
        liquid_extent(self.outer_radius())
    }

    fn conditions(&self) -> Vec<Condition> {
        let stable = "a larger stickiness, or the fluid separates into two phases";
        vec![
            Condition::above(1.0, self.eta(), "volfraction < (1 - perturb)³"),
            Condition::above(self.stickiness, 0.0, "stickiness > 0"),
            Condition::above(forward_factor(self.eta(), self.contact()), 0.0, stable),
        ]
    }
}
