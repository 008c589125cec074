use hessia_kernel::Complex;

use super::sheet::{Sheet, unoriented};
use crate::models::prelude::*;

model! {
    /// Randomly oriented stacks of uniform sheets whose gaps vary independently.
    ///
    /// `I = 2π Δρ² sinc²(qt/2) Z / q²`, with `Z = 1 + 2 Σ (1 − n/N) wⁿ cos(nqd)` over `0 < n < N` and
    /// `w = exp(−(q σ d)²/2)`. A fractional `N` mixes the whole numbers on either side. `scale` stands
    /// for the sheets' volume fraction times `t`, and a distribution of `t` is weighted by `t²`.
    ///
    /// Bergström, Pedersen, Schurtenberger and Egelhaaf, *J. Phys. Chem. B* 103, 9888 (1999).
    LamellarStackParacrystal("lamellar_stack_paracrystal") {
        /// t, the thickness of a sheet
        thickness: Real = size(33.0),
        /// N, the mean number of sheets in a stack
        Nlayers: Real = number(20.0).within(1.0, INF),
        /// d, the mean distance between neighbours
        d_spacing: Real = length(250.0),
        /// σ, the standard deviation of that distance, as a fraction of it
        sigma_d: Real = positive(0.0),
        /// Of the sheets
        sld: Real = sld(1.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.34),
    }
}

impl LamellarStackParacrystal {
    /// `Z = 1 + 2 Re Σ (1 − n r) zⁿ` for `n` from 1 to `⌊N⌋`, where `r` is the mean of `1/N`.
    fn interference(&self, q: Real) -> Real {
        let (count, phase) = (self.Nlayers.floor(), q * self.d_spacing);
        let r = (1.0 - (self.Nlayers - count) / (count + 1.0)) / count;
        let exponent = Complex::new(-0.5 * (phase * self.sigma_d).squared(), phase);
        let (z, last) = (exponent.exp(), (exponent * count).exp());

        let gap = -z + 1.0;
        let plain = z * (-last + 1.0) / gap;
        let closed = plain - (plain - last * z * count) / gap * r;
        let [summed, _] = fold(count.to_u32(), [Real::from(0.0); 2], |round, [re, im]| {
            let next = (Complex::new(re, im) + (1.0 - (count - round.to_f64()) * r)) * z;
            [next.re, next.im]
        });
        // The closed form is 0/0 on a sharp Bragg peak, and at q = 0.
        let is_on_peak = (gap.norm_squared() * count.squared()).lt(0.25);
        1.0 + 2.0 * branch(is_on_peak, summed, closed.re)
    }
}

impl Physics for LamellarStackParacrystal {
    fn intensity(&self, q: Q) -> Real {
        let sheet =
            ((self.sld - self.sld_solvent) * sinc(q.norm * (0.5 * self.thickness))).squared();
        unoriented(q.norm, self.volume() * sheet * self.interference(q.norm))
    }

    fn volume(&self) -> Real {
        // The floor keeps the limit of thin sheets, which this normalisation leaves finite.
        self.thickness.squared().max(1e-20)
    }

    fn extent(&self) -> Extent {
        Extent::ball(self.Nlayers.floor() * self.d_spacing + self.thickness)
    }

    fn profile(&self) -> Vec<(Real, Real)> {
        Sheet::uniform(self.thickness, self.sld, self.sld_solvent).profile()
    }
}
