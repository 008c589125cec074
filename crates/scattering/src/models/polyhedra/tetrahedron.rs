use super::simplex::Regular;
use crate::models::prelude::*;

model! {
    /// A regular tetrahedron.
    ///
    /// `F = 6i Δρ V Σⱼ exp(ixⱼ) / Πₖ(xⱼ − xₖ)`, where `xⱼ = q·rⱼ` at corner `j`, and `k` runs over the
    /// other corners. Its edge is `√(8/3)` times `radius`.
    ///
    /// Yang, Chen, Zhang, Ma and Liu, *J. Appl. Cryst.* 56 (2023) 167.
    Tetrahedron("tetrahedron") {
        /// Of the tetrahedron
        sld: Real = sld(126.0),
        /// Of the solvent
        sld_solvent: Real = sld(9.4),
        /// The distance from its centre to a corner
        radius: Real = size(100.0),
    }
}

impl Tetrahedron {
    fn shape(&self) -> Regular {
        Regular { circumradius: self.radius }
    }
}

impl Physics for Tetrahedron {
    fn symmetry(&self) -> Symmetry {
        Regular::SYMMETRY
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        Some((self.sld - self.sld_solvent) * self.shape().amplitude(q).re)
    }

    fn imaginary(&self, q: Q) -> Real {
        (self.sld - self.sld_solvent) * self.shape().amplitude(q).im
    }

    fn volume(&self) -> Real {
        self.shape().volume()
    }

    fn extent(&self) -> Extent {
        self.shape().extent()
    }
}
