use crate::models::prelude::*;

model! {
    /// Spheres joined by thin straight strings, freely hinged at the centre of each sphere.
    ///
    /// `I V = ψ² (N + 2s T(M)) + 4ψβ T(M) + 2β² T(M − 1) + M m² (2Λ(ql) − sinc²(ql/2))`, for `N`
    /// pearls and `M = N − 1` strings of length `l`. `ψ` is a pearl's amplitude, `m` a string's
    /// contrast times its volume, `Λ(x) = Si(x)/x`, `β = m (Si(q(R + l)) − Si(qR))/(ql)`,
    /// `s = sinc(q(l + 2R))`, and `T(n) = Σ (n − k) sᵏ` over `0 ≤ k < n`.
    ///
    /// Schweins and Huber, *Macromol. Symp.* 211 (2004) 25.
    PearlNecklace("pearl_necklace", radii = ["equivalent volume sphere"]) {
        /// The radius of each pearl
        radius: Real = size(80.0),
        /// The length of each string, from one pearl's surface to the next
        edge_sep: Real = size(350.0),
        /// The strings' diameter
        thick_string: Real = size(2.5),
        /// How many pearls, rounded to a whole number
        num_pearls: Real = count(3.0),
        /// Of the pearls
        sld: Real = sld(1.0),
        /// Of the strings
        sld_string: Real = sld(1.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.3),
    }
}

impl PearlNecklace {
    fn strings(&self) -> Real {
        (self.num_pearls - 0.5).floor()
    }

    fn string_area(&self) -> Real {
        0.25 * PI * self.thick_string.squared()
    }

    fn spacing(&self) -> Real {
        self.edge_sep + 2.0 * self.radius
    }
}

impl Physics for PearlNecklace {
    fn intensity(&self, q: Q) -> Real {
        let (q, strings, length) = (q.norm, self.strings(), self.edge_sep);
        let density = (self.sld_string - self.sld_solvent) * self.string_area();
        let pearl = (self.sld - self.sld_solvent) * ball(q, self.radius);
        let spoke = |reach: Real| reach * mean_sinc(q * reach);
        let string = density * (spoke(self.radius + length) - spoke(self.radius));
        let within_string = (density * length).squared()
            * (2.0 * mean_sinc(q * length) - sinc(0.5 * q * length).squared());

        // Term by term, because the closed sums lose every digit as `link` nears one.
        let link = sinc(q * self.spacing());
        let [pairs, string_pairs] =
            fold(strings.to_u32(), [Real::from(0.0); 2], |k, [pairs, _]| {
                [pairs.mul_add(link, k.to_f64() + 1.0), pairs]
            });
        PER_CM
            * (pearl.squared() * (strings + 1.0 + 2.0 * link * pairs)
                + 4.0 * pearl * string * pairs
                + 2.0 * string.squared() * string_pairs
                + strings * within_string)
    }

    fn volume(&self) -> Real {
        (self.strings() + 1.0) * ball_volume(self.radius)
            + self.strings() * self.string_area() * self.edge_sep
    }

    fn extent(&self) -> Extent {
        Extent::ball(self.strings() * self.spacing() + 2.0 * self.radius)
    }

    fn radii(&self) -> Vec<Real> {
        vec![ball_radius(self.volume())]
    }

    fn conditions(&self) -> Vec<Condition> {
        vec![Condition::above(self.radius, self.thick_string, "thick_string < radius")]
    }
}

/// `Si(x)/x`.
fn mean_sinc(x: Real) -> Real {
    let series = x.squared().polynomial(&[1.0, -1.0 / 18.0, 1.0 / 600.0, -1.0 / 35280.0]);
    x.abs().lt(0.05).select(series, sine_integral(x) / x)
}
