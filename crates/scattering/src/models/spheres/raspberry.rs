use crate::models::prelude::*;

model! {
    /// Large spheres with small ones at random on their surface, as in a Pickering emulsion.
    ///
    /// Each large sphere carries `N = f φₛ V_L/(φ_L Vₛ)` small ones, centred at `r = R_L + δ Rₛ`.
    /// With `F` the amplitude of a `sphere` and `s = sinc(qr)`, their form factor is
    /// `P = [(F_L + N Fₛ s)² + N Fₛ² (1 − s²)] / (Δρ_L V_L + N Δρₛ Vₛ)²`, and
    /// `I = (φ_L Δρ_L² V_L + f φₛ N Δρₛ² Vₛ) P + (1 − f) φₛ Fₛ²/Vₛ`, in absolute units.
    ///
    /// Two approximations are part of the model. Only the magnitudes of the contrasts count, so it
    /// does not suit a solvent whose SLD lies between the other two. And the factor before `P`
    /// leaves out the cross term `2 f φₛ Δρ_L Δρₛ V_L`, which is 3% of it at the defaults.
    ///
    /// Larson-Smith, Jackson and Pozzo, *J. Colloid Interface Sci.* 343 (2010) 36.
    Raspberry("raspberry", radii = ["radius_large", "radius_outer"]) {
        /// Of the large spheres
        sld_lg: Real = sld(-0.4),
        /// Of the small spheres
        sld_sm: Real = sld(3.5),
        /// Of the solvent
        sld_solvent: Real = sld(6.36),
        /// The volume fraction of the large spheres
        volfraction_lg: Real = number(0.05),
        /// The volume fraction of the small spheres, bound or free
        volfraction_sm: Real = number(0.005),
        /// The fraction of the small spheres that are bound, f
        surface_fraction: Real = number(0.4),
        /// The radius of the large spheres
        radius_lg: Real = size(5000.0),
        /// The radius of the small spheres
        radius_sm: Real = size(100.0),
        /// The height of their centres above the large sphere's surface, over their radius, δ
        penetration: Real = number(0.0).within(-1.0, 1.0).dispersed(),
    }
}

impl Raspberry {
    fn orbit(&self) -> Real {
        self.radius_lg + self.penetration * self.radius_sm
    }
}

impl Physics for Raspberry {
    fn intensity(&self, q: Q) -> Real {
        let q = q.norm;
        let [large, small] = [self.sld_lg, self.sld_sm].map(|sld| (sld - self.sld_solvent).abs());
        // The volume of the bound spheres, over that of the large one.
        let load = self.surface_fraction * self.volfraction_sm / self.volfraction_lg;
        let bead = small * spherical_j1c(q * self.radius_sm);
        let beads = ball_volume(self.radius_sm) * bead.squared();
        let shell = sinc(q * self.orbit());
        let smooth = large * spherical_j1c(q * self.radius_lg) + load * bead * shell;
        let cluster =
            ball_volume(self.radius_lg) * smooth.squared() + load * beads * (1.0 - shell.squared());

        let forward = (large + load * small).squared();
        let norm = forward.gt(0.0).select(1.0 - 2.0 * large * load * small / forward, 1.0);
        let free = self.volfraction_sm * (1.0 - self.surface_fraction) * beads;
        PER_CM * self.volume() * (self.volfraction_lg * norm * cluster + free)
    }

    // The curve is in absolute units, so this cancels. As a product, it weights the distribution
    // of each radius by that sphere's own volume, as volume fractions need.
    fn volume(&self) -> Real {
        // The floor keeps it from vanishing with one radius, while the other sphere scatters.
        (ball_volume(self.radius_lg) + 1e-9) * (ball_volume(self.radius_sm) + 1e-9)
    }

    fn extent(&self) -> Extent {
        Extent::ball(2.0 * (self.orbit().abs() + self.radius_sm).max(self.radius_lg))
    }

    fn radii(&self) -> Vec<Real> {
        vec![self.radius_lg, self.orbit() + self.radius_sm]
    }

    fn conditions(&self) -> Vec<Condition> {
        vec![Condition::above(self.volfraction_lg, 0.0, "volfraction_lg > 0")]
    }
}
