use super::worm::Worm;
use crate::models::prelude::*;

model! {
    /// A worm-like chain with a circular section.
    ///
    /// `I = Δρ² V · S(q, L, b) · [2J₁(qR)/(qR)]²`, for contour length `L` and Kuhn length `b`.
    ///
    /// `S` is a fit to simulations of self-avoiding chains, meant for chains much longer than they
    /// are wide. A distribution of sizes is weighted by volume, as for any other particle, and is
    /// integrated piece by piece between the steps of `S` at `L/b` = 4 and 10. `S` also has a step
    /// of 0.15% near `q Rg` = 0.08, and a joint at `q b` = 3.1. Where a distribution of `L` or `b`
    /// spans one of those, its mean may be off by 3e-4, which is more than the default tolerance.
    ///
    /// Pedersen and Schurtenberger, *Macromolecules* 29 (1996) 7602, method 3 with excluded volume;
    /// Chen, Butler and Magid, *Langmuir* 22 (2006) 6539.
    FlexibleCylinder("flexible_cylinder") {
        /// The contour length
        length: Real = size(1000.0),
        /// The Kuhn length, which is twice the persistence length
        kuhn_length: Real = size(100.0),
        /// The section's radius
        radius: Real = size(20.0),
        /// Of the chain
        sld: Real = sld(1.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.3),
    }
}

impl FlexibleCylinder {
    fn worm(&self) -> Worm {
        Worm { length: self.length, kuhn_length: self.kuhn_length }
    }
}

impl Physics for FlexibleCylinder {
    fn intensity(&self, q: Q) -> Real {
        let section = (self.sld - self.sld_solvent) * disc(q.norm, self.radius);
        self.worm().intensity(q.norm, section.squared())
    }

    fn volume(&self) -> Real {
        PI * self.radius.squared() * self.length
    }

    fn extent(&self) -> Extent {
        self.worm().extent(self.radius)
    }

    fn conditions(&self) -> Vec<Condition> {
        self.worm().conditions()
    }

    fn steps(&self) -> Vec<Real> {
        self.worm().steps()
    }
}
