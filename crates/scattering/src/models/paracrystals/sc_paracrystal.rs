use super::lattice::paracrystal;
use crate::models::prelude::*;

model! {
    /// Spheres on a simple cubic lattice whose order fades with distance.
    ///
    /// `I = φ F²/V · Πₖ sinh w / (cosh w − cos q·aₖ)`, where `F` and `V` are a sphere's, `φ` is the
    /// share of the crystal that spheres fill, and `aₖ` are the primitive vectors.
    /// The damping is `w = ½ (q · d_factor · dnn)²`.
    /// The first peak is at `q = 2π / dnn`.
    ///
    /// `scale` is the volume fraction of crystal. The mean over directions is good to 2e-3, and any
    /// `q` where it is not is reported. It grows as `1/q²` towards zero.
    ///
    /// Matsuoka et al., *Phys. Rev. B* 36 (1987) 1754 and 41 (1990) 3854.
    SimpleCubic("sc_paracrystal", angles = [0.0, 0.0, 0.0]) {
        /// The distance between nearest neighbours
        dnn: Real = length(220.0),
        /// The spread of that distance, relative to it
        d_factor: Real = number(0.06),
        /// The radius of each sphere
        radius: Real = size(40.0),
        /// Of the spheres
        sld: Real = sld(3.0).within(0.0, INF),
        /// Of the solvent
        sld_solvent: Real = sld(6.3).within(0.0, INF),
    }
}

paracrystal!(SimpleCubic, [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
