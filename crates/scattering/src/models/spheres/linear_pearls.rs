use crate::models::prelude::*;

model! {
    /// Equal spheres, evenly spaced on a straight string that does not scatter.
    ///
    /// `⟨F²⟩ = F₁² [N + 2 Σₖ (N − k) sinc(q k d)]`, where `F₁` is the amplitude of one `sphere`,
    /// `d` the distance between neighbouring centres, and `k` runs from 1 to `N − 1`.
    ///
    /// Dobrynin, Rubinstein and Obukhov, *Macromolecules* 29 (1996) 2974.
    LinearPearls("linear_pearls") {
        /// Each pearl's radius
        radius: Real = length(80.0),
        /// The gap between the surfaces of neighbours
        edge_sep: Real = length(350.0),
        /// The number of pearls, N
        num_pearls: Real = whole(3.0, 1.0, INF),
        /// Of the pearls
        sld: Real = sld(1.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.3),
    }
}

impl LinearPearls {
    fn spacing(&self) -> Real {
        2.0 * self.radius + self.edge_sep
    }
}

impl Physics for LinearPearls {
    fn intensity(&self, q: Q) -> Real {
        let n = self.num_pearls;
        let pairs = sum((n - 1.0).to_u32(), |index| {
            let k = index.to_f64() + 1.0;
            (n - k) * sinc(q.norm * self.spacing() * k)
        });
        let pearl = (self.sld - self.sld_solvent) * ball(q.norm, self.radius);
        PER_CM * pearl.squared() * (n + 2.0 * pairs)
    }

    fn volume(&self) -> Real {
        self.num_pearls * ball_volume(self.radius)
    }

    fn extent(&self) -> Extent {
        Extent::ball(self.num_pearls * self.spacing() - self.edge_sep)
    }
}
