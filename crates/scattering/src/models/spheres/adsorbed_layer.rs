use crate::models::prelude::*;

model! {
    /// A thin layer of polymer or surfactant on large spheres that are matched to the solvent.
    ///
    /// `I = 6π φ (Δρ Γ/δ)² exp(−q²σ²) / (q² R)`, in absolute units. It holds for `qR ≫ 1`, whatever
    /// the layer's profile. A uniform layer of thickness `t` has `σ = t/√12`. The parameters other
    /// than `σ` only scale the curve, so at most one of them can be fitted.
    ///
    /// King, Griffiths, Hone and Cosgrove, *Macromol. Symp.* 190 (2002) 33.
    AdsorbedLayer("adsorbed_layer") {
        /// The standard deviation of the layer's density profile, σ
        second_moment: Real = length(23.0),
        /// The mass adsorbed on unit area, Γ
        adsorbed_amount: Real = positive(1.9).unit("mg/m²"),
        /// The bulk density of what is adsorbed, δ
        density_shell: Real = positive(0.7).unit("g/cm³"),
        /// The radius of the spheres, R
        radius: Real = length(500.0),
        /// Their volume fraction, φ
        volfraction: Real = positive(0.14),
        /// Of what is adsorbed
        sld_shell: Real = sld(1.5),
        /// Of the solvent and the spheres
        sld_solvent: Real = sld(6.3),
    }
}

impl Physics for AdsorbedLayer {
    fn intensity(&self, q: Q) -> Real {
        // 1 mg/m² at 1 g/cm³ is 10 Å thick.
        let dry_thickness = 10.0 * self.adsorbed_amount / self.density_shell;
        let excess = (self.sld_shell - self.sld_solvent) * dry_thickness;
        let strength = PER_CM * 6.0 * PI * self.volfraction / self.radius * excess.squared();
        strength * (-(q.norm * self.second_moment).squared()).exp() / q.norm.squared()
    }

    fn extent(&self) -> Extent {
        Extent::ball(9.0 * self.second_moment)
    }

    fn conditions(&self) -> Vec<Condition> {
        vec![
            Condition::above(self.radius, 0.0, "radius > 0"),
            Condition::above(self.density_shell, 0.0, "density_shell > 0"),
        ]
    }
}
