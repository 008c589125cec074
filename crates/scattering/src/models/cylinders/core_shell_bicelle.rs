use super::rod::Rod;
use crate::models::prelude::*;

model! {
    /// A disc with a layer on each face, inside a rim as tall as all three.
    ///
    /// `F = (ρ_core − ρ_face) C(R, L) + (ρ_face − ρ_rim) C(R, H) + (ρ_rim − ρ_solvent) C(R', H)`,
    /// where `H = L + 2 t_face`, `R' = R + t_rim` and
    /// `C(R, L) = π R² L · 2J₁(q⊥ R)/(q⊥ R) · sinc(q∥ L/2)`.
    ///
    /// Singh, *Small Angle Scattering Studies of Self Assembly in Lipid Mixtures*, thesis, Johns
    /// Hopkins University (2009).
    CoreShellBicelle(
        "core_shell_bicelle",
        angles = [90.0, 0.0],
        radii = [
            "excluded volume",
            "equivalent volume sphere",
            "outer rim radius",
            "half outer thickness",
            "half diagonal",
        ],
    ) {
        /// The core's radius
        radius: Real = size(80.0),
        /// The rim's thickness
        thick_rim: Real = size(10.0),
        /// The thickness of each face
        thick_face: Real = size(10.0),
        /// The core's length
        length: Real = size(50.0),
        /// Of the core
        sld_core: Real = sld(1.0),
        /// Of the faces
        sld_face: Real = sld(4.0),
        /// Of the rim
        sld_rim: Real = sld(4.0),
        /// Of the solvent
        sld_solvent: Real = sld(1.0),
    }
}

impl CoreShellBicelle {
    fn outer(&self) -> Rod {
        Rod { radius: self.radius + self.thick_rim, length: self.length + 2.0 * self.thick_face }
    }
}

impl Physics for CoreShellBicelle {
    fn symmetry(&self) -> Symmetry {
        Symmetry::Axial
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        let (core, whole) = (slab(q.c, self.length), slab(q.c, self.outer().length));
        let inside =
            (self.sld_core - self.sld_face) * core + (self.sld_face - self.sld_rim) * whole;
        let outside = (self.sld_rim - self.sld_solvent) * whole;
        Some(disc(q.across, self.radius) * inside + disc(q.across, self.outer().radius) * outside)
    }

    fn volume(&self) -> Real {
        self.outer().volume()
    }

    fn extent(&self) -> Extent {
        self.outer().extent()
    }

    fn radii(&self) -> Vec<Real> {
        let outer = self.outer();
        vec![
            outer.virial_radius(),
            ball_radius(outer.volume()),
            outer.radius,
            0.5 * outer.length,
            outer.half_diagonal(),
        ]
    }
}
