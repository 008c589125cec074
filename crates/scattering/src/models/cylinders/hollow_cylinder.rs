use super::rod::Rod;
use crate::models::prelude::*;

model! {
    /// A tube with open ends. `scale` is the volume fraction of its wall.
    ///
    /// `F = Δρ [C(R + t, L) − C(R, L)]`, where
    /// `C(R, L) = π R² L · 2J₁(q⊥ R)/(q⊥ R) · sinc(q∥ L/2)`.
    ///
    /// Feigin and Svergun, *Structure Analysis by Small-Angle X-Ray and Neutron Scattering* (1987).
    HollowCylinder(
        "hollow_cylinder",
        angles = [90.0, 0.0],
        radii = [
            "excluded volume",
            "equivalent outer volume sphere",
            "outer radius",
            "half length",
            "half outer min dimension",
            "half outer max dimension",
            "half outer diagonal",
        ],
    ) {
        /// The inner radius
        radius: Real = size(20.0),
        /// The wall's thickness
        thickness: Real = size(10.0),
        /// The tube's full length
        length: Real = size(400.0),
        /// Of the wall
        sld: Real = sld(6.3),
        /// Of the solvent
        sld_solvent: Real = sld(1.0),
    }
}

impl HollowCylinder {
    fn outer(&self) -> Rod {
        Rod { radius: self.radius + self.thickness, length: self.length }
    }
}

impl Physics for HollowCylinder {
    fn symmetry(&self) -> Symmetry {
        Symmetry::Axial
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        let ring = disc(q.across, self.outer().radius) - disc(q.across, self.radius);
        Some((self.sld - self.sld_solvent) * ring * slab(q.c, self.length))
    }

    fn volume(&self) -> Real {
        self.outer().volume()
    }

    fn shell_volume(&self) -> Real {
        PI * self.thickness * (2.0 * self.radius + self.thickness) * self.length
    }

    fn extent(&self) -> Extent {
        self.outer().extent()
    }

    fn radii(&self) -> Vec<Real> {
        self.outer().radii()
    }
}
