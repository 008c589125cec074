use super::spheroid::Spheroid;
use crate::models::prelude::*;

model! {
    /// An ellipsoid of revolution with one shell, whose thickness may differ at the poles.
    ///
    /// `F = (ρ_core − ρ_shell) E(R, R x_core) + (ρ_shell − ρ_solvent) E(R + t, R x_core + t x_shell)`,
    /// where `E` is the amplitude of an `ellipsoid` with those equatorial and polar semi-axes.
    ///
    /// Kotlarchyk and Chen, *J. Chem. Phys.* 79 (1983) 2461.
    CoreShellEllipsoid(
        "core_shell_ellipsoid",
        angles = [0.0, 0.0],
        radii = [
            "average outer curvature",
            "equivalent volume sphere",
            "min outer radius",
            "max outer radius",
        ],
    ) {
        /// The core's equatorial semi-axis, R
        radius_equat_core: Real = size(20.0),
        /// The core's polar semi-axis over its equatorial one
        x_core: Real = positive(3.0).dispersed(),
        /// The shell's thickness at the equator, t
        thick_shell: Real = size(30.0),
        /// The shell's thickness at the poles over that at the equator
        x_polar_shell: Real = positive(1.0).dispersed(),
        /// Of the core
        sld_core: Real = sld(2.0),
        /// Of the shell
        sld_shell: Real = sld(1.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.3),
    }
}

impl CoreShellEllipsoid {
    fn core(&self) -> Spheroid {
        Spheroid { polar: self.radius_equat_core * self.x_core, equatorial: self.radius_equat_core }
    }

    fn outer(&self) -> Spheroid {
        Spheroid {
            polar: self.core().polar + self.thick_shell * self.x_polar_shell,
            equatorial: self.radius_equat_core + self.thick_shell,
        }
    }
}

impl Physics for CoreShellEllipsoid {
    fn symmetry(&self) -> Symmetry {
        Symmetry::Axial
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        let core = (self.sld_core - self.sld_shell) * self.core().amplitude(q);
        Some(core + (self.sld_shell - self.sld_solvent) * self.outer().amplitude(q))
    }

    fn volume(&self) -> Real {
        self.outer().volume()
    }

    fn extent(&self) -> Extent {
        let outer = self.outer().extent();
        Extent { polar: outer.polar.max(self.core().extent().polar), ..outer }
    }

    fn radii(&self) -> Vec<Real> {
        self.outer().radii()
    }
}
