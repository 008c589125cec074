use super::layers::Layers;
use crate::models::prelude::*;

model! {
    /// Equal concentric shells, with solvent inside and between them.
    ///
    /// `I = φ F²/V`, where `V` is the volume within the outermost surface,
    /// `F = Δρ Σₖ [B(rₖ + t) − B(rₖ)]`, `rₖ` is the inner radius of shell `k`, and
    /// `B(r) = (4π/3) r³ · 3j₁(qr)/(qr)`. The number of shells is rounded to a whole one.
    /// The SLD profile shows the first 50 shells.
    ///
    /// Cabane, in *Surfactant Solutions: New Methods of Investigation* (1987), chapter 2.
    MultilayerVesicle("multilayer_vesicle", radii = ["outer radius"]) {
        /// The volume fraction of whole vesicles, φ
        volfraction: Real = number(0.05).within(0.0, 1.0),
        /// The radius of the solvent in the middle
        radius: Real = size(60.0),
        /// Each shell's thickness, t
        thick_shell: Real = size(10.0),
        /// The thickness of the solvent between two shells
        thick_solvent: Real = size(10.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.4),
        /// Of the shells
        sld: Real = sld(0.4),
        /// The number of shells
        n_shells: Real = count(2.0),
    }
}

impl MultilayerVesicle {
    fn shells(&self) -> Real {
        (self.n_shells + 0.5).floor()
    }

    /// The inner radius of a shell, counted from zero.
    fn inner(&self, shell: Real) -> Real {
        self.radius + shell * (self.thick_shell + self.thick_solvent)
    }

    fn outer(&self) -> Real {
        self.inner(self.shells() - 1.0) + self.thick_shell
    }

    fn one_vesicle(&self, q: Real) -> Real {
        let shells = sum(self.shells().to_u32(), |shell| {
            let inner = self.inner(shell.to_f64());
            ball(q, inner + self.thick_shell) - ball(q, inner)
        });
        (self.sld - self.sld_solvent) * shells
    }
}

impl Physics for MultilayerVesicle {
    fn amplitude(&self, q: Q) -> Option<Real> {
        Some(self.volfraction.sqrt() * self.one_vesicle(q.norm))
    }

    // The square of the amplitude has no derivative where the volume fraction is zero.
    fn intensity(&self, q: Q) -> Real {
        PER_CM * self.volfraction * self.one_vesicle(q.norm).squared()
    }

    fn volume(&self) -> Real {
        ball_volume(self.outer())
    }

    fn extent(&self) -> Extent {
        Extent::ball(2.0 * self.outer())
    }

    fn radii(&self) -> Vec<Real> {
        vec![self.outer()]
    }

    fn profile(&self) -> Vec<(Real, Real)> {
        let pairs = (0..50).flat_map(|shell| {
            let exists = self.shells().gt(f64::from(shell));
            let gap = if shell == 0 { self.radius } else { exists.select(self.thick_solvent, 0.0) };
            let sld = exists.select(self.sld, self.sld_solvent);
            [(gap, self.sld_solvent), (exists.select(self.thick_shell, 0.0), sld)]
        });
        Layers::new(pairs, self.sld_solvent).profile()
    }
}
