use hessia_kernel::Complex;

use super::rod::Rod;
use crate::models::prelude::*;

model! {
    /// A stack of discs, each a core between two layers, with a Gaussian spread in their spacing.
    ///
    /// `I V = F² [n + 2 Σ (n − k) cos(k q∥ D) exp(−k (q∥ D σ)²/2)]` over `0 < k < n`.
    /// One disc is `D` thick and has
    /// `F = (ρ_core − ρ_layer) C(R, t_core) + (ρ_layer − ρ_solvent) C(R, D)`, where
    /// `C(R, L) = π R² L · 2J₁(q⊥ R)/(q⊥ R) · sinc(q∥ L/2)`.
    ///
    /// Kratky and Porod, *J. Colloid Sci.* 4 (1949) 35.
    StackedDisks("stacked_disks", angles = [0.0, 0.0]) {
        /// The thickness of each core
        thick_core: Real = size(10.0),
        /// The thickness of the layer on either side of it
        thick_layer: Real = size(10.0),
        /// The discs' radius
        radius: Real = size(15.0),
        /// How many discs, rounded to a whole number
        n_stacking: Real = count(1.0),
        /// The spacing's standard deviation. Despite its unit, it acts as a fraction of the spacing
        sigma_d: Real = length(0.0),
        /// Of the cores
        sld_core: Real = sld(4.0),
        /// Of the layers
        sld_layer: Real = sld(0.0),
        /// Of the solvent
        sld_solvent: Real = sld(5.0),
    }
}

impl StackedDisks {
    fn count(&self) -> Real {
        (self.n_stacking + 0.5).floor()
    }

    fn spacing(&self) -> Real {
        self.thick_core + 2.0 * self.thick_layer
    }

    fn stack(&self) -> Rod {
        Rod { radius: self.radius, length: self.count() * self.spacing() }
    }
}

impl Physics for StackedDisks {
    fn symmetry(&self) -> Symmetry {
        Symmetry::Axial
    }

    fn intensity(&self, q: Q) -> Real {
        let layers = (self.sld_core - self.sld_layer) * slab(q.c, self.thick_core)
            + (self.sld_layer - self.sld_solvent) * slab(q.c, self.spacing());
        let phase = q.c * self.spacing();
        let step = Complex::new(-0.5 * (phase * self.sigma_d).squared(), phase).exp();
        // By Horner's rule, because the closed sum loses every digit at a Bragg peak.
        let [pairs, _] =
            fold((self.count() - 1.0).to_u32(), [Real::from(0.0); 2], |k, [re, im]| {
                let next = Complex::new(re + k.to_f64() + 1.0, im) * step;
                [next.re, next.im]
            });
        PER_CM
            * disc(q.across, self.radius).squared()
            * (layers.squared() * (self.count() + 2.0 * pairs))
    }

    fn volume(&self) -> Real {
        self.stack().volume()
    }

    fn extent(&self) -> Extent {
        // Disorder narrows the peak at `q.c = 0` as if the stack were longer by this much.
        let spread = 3.0 * self.sigma_d * self.spacing() * (self.count() - 1.0).sqrt();
        Rod { length: self.stack().length + spread, ..self.stack() }.extent()
    }
}
