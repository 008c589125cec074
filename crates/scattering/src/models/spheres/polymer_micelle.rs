use crate::models::prelude::*;

model! {
    /// A block copolymer micelle: a spherical core with Gaussian chains around it.
    ///
    /// `I = n [N² (βₛ Φ)² + N β_c² D + 2N² βₛ β_c Φ ψ + N(N − 1) (β_c ψ)²]`, in absolute units. Each
    /// `β` is a block's volume times its contrast, and `Φ = 3j₁(qR)/(qR)`. With `x = (q R_g)²`,
    /// `D = 2(exp(−x) − 1 + x)/x²` and `ψ = sinc(q (R + d R_g)) (1 − exp(−x))/x`. It suits chains
    /// that are much smaller than the core. Nothing ties `R` to the core's volume `N v_core`.
    ///
    /// Pedersen and Gerstenberg, *Macromolecules* 29 (1996) 1363.
    PolymerMicelle("polymer_micelle") {
        /// The number density of micelles, n
        ndensity: Real = positive(8.94).unit("1e15/cm³"),
        /// The volume of one block in the core
        v_core: Real = positive(62624.0).unit("Å³"),
        /// The volume of one chain in the corona
        v_corona: Real = positive(61940.0).unit("Å³"),
        /// Of the solvent
        sld_solvent: Real = sld(6.4).within(0.0, INF),
        /// Of the core
        sld_core: Real = sld(0.34).within(0.0, INF),
        /// Of the chains
        sld_corona: Real = sld(0.8).within(0.0, INF),
        /// The core's radius, R
        radius_core: Real = length(45.0),
        /// A chain's radius of gyration
        rg: Real = length(20.0),
        /// How many radii of gyration outside the core the chains start, d
        d_penetration: Real = number(1.0),
        /// The number of chains, N
        n_aggreg: Real = number(6.0),
    }
}

impl PolymerMicelle {
    fn anchor(&self) -> Real {
        self.radius_core + self.d_penetration * self.rg
    }
}

impl Physics for PolymerMicelle {
    fn intensity(&self, q: Q) -> Real {
        let (q, n) = (q.norm, self.n_aggreg);
        let block = self.v_core * (self.sld_core - self.sld_solvent);
        let chain = self.v_corona * (self.sld_corona - self.sld_solvent);
        let x = (q * self.rg).squared();
        let core = block * spherical_j1c(q * self.radius_core);
        let corona = chain * exprel(-x) * sinc(q * self.anchor());
        let micelle =
            (n * (core + corona)).squared() + n * (chain.squared() * debye(x) - corona.squared());
        // 1e15/cm³ is 1e-9/Å³.
        PER_CM * 1e-9 * self.ndensity * micelle
    }

    fn extent(&self) -> Extent {
        Extent::ball(2.0 * self.radius_core.max(self.anchor().abs()) + 9.0 * self.rg)
    }
}
