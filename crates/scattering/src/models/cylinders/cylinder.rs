use super::rod::Rod;
use crate::models::prelude::*;

model! {
    /// A solid cylinder.
    ///
    /// `F = Δρ V · 2J₁(q⊥ R)/(q⊥ R) · sinc(q∥ L/2)`.
    ///
    /// Guinier and Fournet, *Small-Angle Scattering of X-Rays* (1955).
    Cylinder(
        "cylinder",
        angles = [60.0, 60.0],
        radii = [
            "excluded volume",
            "equivalent volume sphere",
            "radius",
            "half length",
            "half min dimension",
            "half max dimension",
            "half diagonal",
        ],
    ) {
        /// Of the cylinder
        sld: Real = sld(4.0),
        /// Of the solvent
        sld_solvent: Real = sld(1.0),
        /// The cylinder's radius
        radius: Real = size(20.0),
        /// Its full length
        length: Real = size(400.0),
    }
}

impl Cylinder {
    fn rod(&self) -> Rod {
        Rod { radius: self.radius, length: self.length }
    }
}

impl Physics for Cylinder {
    fn symmetry(&self) -> Symmetry {
        Symmetry::Axial
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        Some((self.sld - self.sld_solvent) * self.rod().amplitude(q))
    }

    fn volume(&self) -> Real {
        self.rod().volume()
    }

    fn extent(&self) -> Extent {
        self.rod().extent()
    }

    fn radii(&self) -> Vec<Real> {
        self.rod().radii()
    }
}
