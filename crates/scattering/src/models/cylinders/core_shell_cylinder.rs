use super::rod::{ROD_RADII, Rod};
use crate::models::prelude::*;

model! {
    /// A cylinder in a shell that covers its side and both ends.
    ///
    /// `F = (ρ_core − ρ_shell) C(R, L) + (ρ_shell − ρ_solvent) C(R + t, L + 2t)`, where
    /// `C(R, L) = π R² L · 2J₁(q⊥ R)/(q⊥ R) · sinc(q∥ L/2)`.
    ///
    /// Livsey, *J. Chem. Soc., Faraday Trans. 2* 83 (1987) 1445.
    CoreShellCylinder("core_shell_cylinder", angles = [60.0, 60.0], radii = ROD_RADII) {
        /// Of the core
        sld_core: Real = sld(4.0),
        /// Of the shell
        sld_shell: Real = sld(4.0),
        /// Of the solvent
        sld_solvent: Real = sld(1.0),
        /// The core's radius
        radius: Real = size(20.0),
        /// The shell's thickness
        thickness: Real = size(20.0),
        /// The core's length
        length: Real = size(400.0),
    }
}

impl CoreShellCylinder {
    fn outer(&self) -> Rod {
        Rod { radius: self.radius + self.thickness, length: self.length + 2.0 * self.thickness }
    }
}

impl Physics for CoreShellCylinder {
    fn symmetry(&self) -> Symmetry {
        Symmetry::Axial
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        let core = Rod { radius: self.radius, length: self.length };
        Some(
            (self.sld_core - self.sld_shell) * core.amplitude(q)
                + (self.sld_shell - self.sld_solvent) * self.outer().amplitude(q),
        )
    }

    fn volume(&self) -> Real {
        self.outer().volume()
    }

    fn extent(&self) -> Extent {
        self.outer().extent()
    }

    fn radii(&self) -> Vec<Real> {
        self.outer().radii()
    }
}
