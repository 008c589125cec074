use super::rod::Ellipse;
use super::worm::Worm;
use crate::models::prelude::*;

model! {
    /// A worm-like chain with an elliptical section.
    ///
    /// `I = Δρ² V · S(q, L, b) · ⟨[2J₁(qr)/(qr)]²⟩`, for contour length `L` and Kuhn length `b`.
    /// The mean is over `φ`, with `r² = R² (cos²φ + ν² sin²φ)` and `ν` the axis ratio.
    ///
    /// `S` is a fit to simulations of self-avoiding chains, meant for chains much longer than they
    /// are wide. A distribution of sizes is weighted by volume, as for any other particle, and is
    /// integrated piece by piece between the steps of `S` at `L/b` = 4 and 10. `S` also has a step
    /// of 0.15% near `q Rg` = 0.08, and a joint at `q b` = 3.1. Where a distribution of `L` or `b`
    /// spans one of those, its mean may be off by 3e-4, which is more than the default tolerance.
    ///
    /// Pedersen and Schurtenberger, *Macromolecules* 29 (1996) 7602, method 3 with excluded volume;
    /// Chen, Butler and Magid, *Langmuir* 22 (2006) 6539.
    FlexibleCylinderElliptical("flexible_cylinder_elliptical") {
        /// The contour length
        length: Real = size(1000.0),
        /// The Kuhn length, which is twice the persistence length
        kuhn_length: Real = size(100.0),
        /// One semi-axis of the section
        radius: Real = size(20.0).within(1.0, INF),
        /// The other semi-axis over that one
        axis_ratio: Real = positive(1.5),
        /// Of the chain
        sld: Real = sld(1.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.3),
    }
}

impl FlexibleCylinderElliptical {
    fn worm(&self) -> Worm {
        Worm { length: self.length, kuhn_length: self.kuhn_length }
    }

    fn section(&self) -> Ellipse {
        Ellipse { a: self.radius, b: self.axis_ratio * self.radius }
    }
}

impl Physics for FlexibleCylinderElliptical {
    fn intensity(&self, q: Q) -> Real {
        let section = self.section();
        // Midpoints of a quadrant are exact for harmonics of φ below four times their number.
        let harmonics = (q.norm * section.focal_distance()).detached().abs().min(1e7);
        let count = (0.25 * harmonics + harmonics.sqrt()).floor() + 3.0;
        let total = sum(count.to_u32(), |k| {
            let angle = (k.to_f64() + 0.5) * (FRAC_PI_2 / count);
            section.amplitude(q.norm * angle.cos(), q.norm * angle.sin()).squared()
        });
        let mean = total / count;
        self.worm().intensity(q.norm, (self.sld - self.sld_solvent).squared() * mean)
    }

    fn volume(&self) -> Real {
        self.section().area() * self.length
    }

    fn extent(&self) -> Extent {
        self.worm().extent(self.section().major())
    }

    fn conditions(&self) -> Vec<Condition> {
        self.worm().conditions()
    }

    fn steps(&self) -> Vec<Real> {
        self.worm().steps()
    }
}
