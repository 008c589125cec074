use hessia_kernel::Complex;

use crate::models::prelude::*;

model! {
    /// A mixture of hard spheres of two sizes, with their interactions in the Percus-Yevick closure.
    ///
    /// `I = Σᵢⱼ √(nᵢnⱼ) Fᵢ Fⱼ Sᵢⱼ(q)`, in absolute units, where `n` is a number density and `F` the
    /// amplitude of a `sphere`. The closure is good up to a total volume fraction of about 0.4.
    ///
    /// Ashcroft and Langreth, *Phys. Rev.* 156 (1967) 685, in the factored form of Baxter,
    /// *J. Chem. Phys.* 52 (1970) 4559.
    BinaryHardSphere("binary_hard_sphere") {
        /// The radius of the large spheres
        radius_lg: Real = length(100.0),
        /// The radius of the small spheres
        radius_sm: Real = length(25.0),
        /// The volume fraction of the large spheres
        volfraction_lg: Real = number(0.1).within(0.0, 1.0),
        /// The volume fraction of the small spheres
        volfraction_sm: Real = number(0.2).within(0.0, 1.0),
        /// Of the large spheres
        sld_lg: Real = sld(3.5),
        /// Of the small spheres
        sld_sm: Real = sld(0.5),
        /// Of the solvent
        sld_solvent: Real = sld(6.36),
    }
}

impl BinaryHardSphere {
    fn packing(&self) -> Real {
        self.volfraction_lg + self.volfraction_sm
    }
}

impl Physics for BinaryHardSphere {
    // Baxter's `S⁻¹ = QᴴQ` makes the intensity the squared length of `Q⁻ᵀF`. Unlike the direct
    // correlation functions, `Q` has no terms that cancel at small q.
    fn intensity(&self, q: Q) -> Real {
        let (q, radius) = (q.norm, [self.radius_lg, self.radius_sm]);
        let fraction = [self.volfraction_lg, self.volfraction_sm];
        let contrast = [self.sld_lg, self.sld_sm].map(|sld| sld - self.sld_solvent);
        let crowding = (1.0 - self.packing()).recip();
        let surface = 3.0 * (fraction[0] / radius[0] + fraction[1] / radius[1]);
        let shape = radius.map(|r| spherical_j1c(q * r));

        let baxter = |i: usize, j: usize| {
            let (r, phase) = (radius[i], q * radius[i]);
            let re = (1.0 + crowding * surface * r) * shape[j]
                + 3.0 * r / radius[j] * sinc(q * radius[j]);
            let coupling = Complex::new(re, -phase * shape[j]) * (fraction[i] * crowding);
            Complex::new(phase.cos(), phase.sin()) * coupling + if i == j { 1.0 } else { 0.0 }
        };
        let determinant = baxter(0, 0) * baxter(1, 1) - baxter(0, 1) * baxter(1, 0);
        let share = |i: usize, j: usize| {
            let dressed =
                baxter(j, j) * (contrast[i] * shape[i]) - baxter(j, i) * (contrast[j] * shape[j]);
            fraction[i] * ball_volume(radius[i]) * dressed.norm_squared()
        };
        PER_CM * (share(0, 1) + share(1, 0)) / determinant.norm_squared()
    }

    fn extent(&self) -> Extent {
        // The first peak narrows as the packing rises.
        let reach = 1.0 + 6.0 * self.packing() / (1.0 - self.packing()).squared();
        Extent::ball(2.0 * self.radius_lg.max(self.radius_sm) * reach)
    }

    fn conditions(&self) -> Vec<Condition> {
        vec![
            Condition::above(1.0, self.packing(), "volfraction_lg + volfraction_sm < 1"),
            Condition::above(self.radius_lg, 0.0, "radius_lg > 0"),
            Condition::above(self.radius_sm, 0.0, "radius_sm > 0"),
        ]
    }
}
