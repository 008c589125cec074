use hessia_kernel::Complex;

use super::baxter::liquid_extent;
use super::yukawa_closure::Factor;
use crate::models::prelude::*;

model! {
    /// Hard spheres with two Yukawa tails, in the mean spherical approximation.
    ///
    /// With `r` in diameters, `U/kT = [k₁ exp(−z₁(r − 1)) + k₂ exp(−z₂(r − 1))] / r` beyond
    /// contact, so a positive `k` repels and a negative one attracts. One of each describes
    /// particles that form clusters. Either `k` may be zero, and the two `z` may be equal. Too
    /// strong an attraction leaves no uniform fluid, and so no solution. The core is not rescaled,
    /// so a strong repulsion at low density makes `g(r)` negative near contact: `hayter_msa` is
    /// the model for that.
    ///
    /// Høye and Blum, *J. Stat. Phys.* 16, 399 (1977). Liu, Chen and Chen, *J. Chem. Phys.* 122,
    /// 044507 (2005).
    TwoYukawa("two_yukawa") {
        /// The radius of the hard core
        radius_effective: Real = length(50.0),
        /// The fraction of the volume that the cores fill
        volfraction: Real = positive(0.1),
        /// The first tail's repulsion at contact, in kT
        k1: Real = number(6.0),
        /// The second tail's repulsion at contact, in kT
        k2: Real = number(-2.0),
        /// The diameter over the first tail's decay length
        z1: Real = positive(10.0),
        /// The diameter over the second tail's decay length
        z2: Real = positive(2.0),
    }
}

impl TwoYukawa {
    fn factor(&self) -> Factor<Real> {
        Factor::solve(self.volfraction, [self.k1, self.k2], [self.z1, self.z2])
    }
}

impl Physics for TwoYukawa {
    fn intensity(&self, q: Q) -> Real {
        let (x, factor) = (q.norm * self.radius_effective, self.factor());
        let (s, phase) = (Complex::new(0.0, -2.0 * x), Complex::new(x.cos(), x.sin()));
        let poles = (s + self.z1) * (s + self.z2);
        let [level, tilt, bulge] = factor.parabola();
        let core = (s * -tilt + bulge) * spherical_j1c(x) + level * sinc(x) + phase * factor.n[3];
        let density = 12.0 * self.volfraction;
        let rest = poles + (s * factor.u[1] + factor.u[0]) * density;
        poles.norm_squared() / (rest * phase.conj() + core * density).norm_squared()
    }

    fn extent(&self) -> Extent {
        // A long tail puts a cluster peak near q = z/2R, which is about as wide.
        liquid_extent(self.radius_effective * self.z1.min(self.z2).recip().clamp(1.0, 10.0))
    }

    fn conditions(&self) -> Vec<Condition> {
        let stable = "a weaker attraction (negative k), or the fluid separates into two phases";
        vec![
            Condition::above(1.0, self.volfraction, "volfraction < 1"),
            Condition::above(self.z1, 0.0, "z1 > 0"),
            Condition::above(self.z2, 0.0, "z2 > 0"),
            Condition::above(self.factor().n[0], 0.0, stable),
        ]
    }
}
