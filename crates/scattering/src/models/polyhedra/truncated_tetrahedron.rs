use hessia_kernel::Complex;

use super::simplex::{Regular, wave};
use crate::models::prelude::*;

model! {
    /// A regular tetrahedron with its four corners cut off.
    ///
    /// `F = Δρ [T(R) − T(tR) Σⱼ exp(i (1 − t) q·rⱼ)]`, where `T` is the amplitude of a centred
    /// `tetrahedron` and `rⱼ` are the corners before the cut. At `t = 1/2` it is an octahedron.
    ///
    /// Yang, Chen, Zhang, Ma and Liu, *J. Appl. Cryst.* 56 (2023) 167.
    TruncatedTetrahedron("truncated_tetrahedron") {
        /// Of the particle
        sld: Real = sld(126.0),
        /// Of the solvent
        sld_solvent: Real = sld(9.4),
        /// The distance from its centre to a corner, before the cut
        radius: Real = size(100.0),
        /// The share of each edge that is cut from either end
        truncation: Real = number(0.0).within(0.0, 0.5).dispersed(),
    }
}

impl TruncatedTetrahedron {
    fn uncut(&self) -> Regular {
        Regular { circumradius: self.radius }
    }

    fn tip(&self) -> Regular {
        Regular { circumradius: self.truncation * self.radius }
    }

    fn complex_amplitude(&self, q: Q) -> Complex {
        let shifts = self.uncut().phases(q).map(|x| wave((1.0 - self.truncation) * x));
        let tips = self.tip().amplitude(q) * (shifts[0] + shifts[1] + shifts[2] + shifts[3]);
        // The tips grow as t³, so skipping them at zero keeps both derivatives.
        let [re, im] = [tips.re, tips.im].map(|x| branch(self.truncation.gt(0.0), x, 0.0.into()));
        (self.uncut().amplitude(q) - Complex::new(re, im)) * (self.sld - self.sld_solvent)
    }
}

impl Physics for TruncatedTetrahedron {
    fn symmetry(&self) -> Symmetry {
        Regular::SYMMETRY
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        Some(self.complex_amplitude(q).re)
    }

    fn imaginary(&self, q: Q) -> Real {
        self.complex_amplitude(q).im
    }

    fn volume(&self) -> Real {
        self.uncut().volume() - 4.0 * self.tip().volume()
    }

    fn extent(&self) -> Extent {
        self.uncut().extent()
    }
}
