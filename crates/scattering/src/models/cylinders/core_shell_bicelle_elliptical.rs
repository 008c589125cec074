use super::rod::{BICELLE_RADII, Ellipse};
use crate::models::prelude::*;

model! {
    /// An elliptical disc with a layer on each face, inside a rim as tall as all three.
    ///
    /// `F = (ρ_core − ρ_face) E(0, L) + (ρ_face − ρ_rim) E(0, H) + (ρ_rim − ρ_solvent) E(t, H)`,
    /// where `H = L + 2 t_face`, `t` is the rim's thickness, and
    /// `E(t, L) = π a b L · 2J₁(u)/u · sinc(q_c L/2)` is an elliptical cylinder with
    /// `a = R + t`, `b = x R + t` and `u² = (q_a a)² + (q_b b)²`.
    ///
    /// Singh, *Small Angle Scattering Studies of Self Assembly in Lipid Mixtures*, thesis, Johns
    /// Hopkins University (2009).
    CoreShellBicelleElliptical(
        "core_shell_bicelle_elliptical",
        angles = [90.0, 0.0, 0.0],
        radii = BICELLE_RADII,
    ) {
        /// The core's semi-axis along a
        radius: Real = size(30.0),
        /// Its semi-axis along b, over that along a
        x_core: Real = positive(3.0).dispersed(),
        /// What the rim adds to each semi-axis
        thick_rim: Real = size(8.0),
        /// The thickness of each face
        thick_face: Real = size(14.0),
        /// The core's length
        length: Real = size(50.0),
        /// Of the core
        sld_core: Real = sld(4.0),
        /// Of the faces
        sld_face: Real = sld(7.0),
        /// Of the rim
        sld_rim: Real = sld(1.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.0),
    }
}

impl CoreShellBicelleElliptical {
    fn core(&self) -> Ellipse {
        Ellipse { a: self.radius, b: self.x_core * self.radius }
    }

    fn rim(&self) -> Ellipse {
        self.core().grown(self.thick_rim)
    }

    fn height(&self) -> Real {
        self.length + 2.0 * self.thick_face
    }
}

impl Physics for CoreShellBicelleElliptical {
    fn symmetry(&self) -> Symmetry {
        Symmetry::Wedge(FRAC_PI_2)
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        let (core, whole) = (slab(q.c, self.length), slab(q.c, self.height()));
        let inside =
            (self.sld_core - self.sld_face) * core + (self.sld_face - self.sld_rim) * whole;
        let outside = (self.sld_rim - self.sld_solvent) * whole;
        Some(self.core().amplitude(q.a, q.b) * inside + self.rim().amplitude(q.a, q.b) * outside)
    }

    fn volume(&self) -> Real {
        self.rim().area() * self.height()
    }

    fn extent(&self) -> Extent {
        self.rim().extent(self.height())
    }

    fn radii(&self) -> Vec<Real> {
        self.rim().bicelle_radii(self.height(), self.volume())
    }
}
