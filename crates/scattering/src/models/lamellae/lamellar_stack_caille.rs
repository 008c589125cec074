use super::sheet::{Sheet, caille, unoriented};
use crate::models::prelude::*;

model! {
    /// Randomly oriented stacks of uniform sheets that bend thermally.
    ///
    /// `I = 2π F² S / (q² d)`, with the `F` of `lamellar` and
    /// `S = 1 + 2 Σ (1 − n/N) cos(nqd) exp(−η (qd/2π)² (ln πn + γ))` over `0 < n < N`, where `γ` is
    /// Euler's constant. `scale` is the volume fraction of the stacks, with the solvent in them.
    ///
    /// Nallet, Laversanne and Roux, *J. Phys. II France* 3, 487 (1993).
    LamellarStackCaille("lamellar_stack_caille") {
        /// The thickness of a sheet
        thickness: Real = size(30.0),
        /// N, the number of sheets in a stack
        Nlayers: Real = whole(20.0, 1.0, INF),
        /// d, the stack's period
        d_spacing: Real = size(400.0),
        /// η, which grows as the stack softens
        Caille_parameter: Real = number(0.1).within(0.0, 0.8),
        /// Of the sheets
        sld: Real = sld(6.3),
        /// Of the solvent
        sld_solvent: Real = sld(1.0),
    }
}

impl LamellarStackCaille {
    fn sheet(&self) -> Sheet {
        Sheet::uniform(self.thickness, self.sld, self.sld_solvent)
    }
}

impl Physics for LamellarStackCaille {
    fn intensity(&self, q: Q) -> Real {
        let stack = caille(q.norm, self.Nlayers, self.d_spacing, self.Caille_parameter);
        unoriented(q.norm, self.sheet().amplitude(q.norm).squared() * stack)
    }

    fn volume(&self) -> Real {
        self.d_spacing
    }

    fn extent(&self) -> Extent {
        Extent::ball((self.Nlayers - 1.0) * self.d_spacing + self.sheet().thickness())
    }

    fn conditions(&self) -> Vec<Condition> {
        vec![Condition::above(self.d_spacing, 0.0, "d_spacing > 0")]
    }

    fn profile(&self) -> Vec<(Real, Real)> {
        self.sheet().profile()
    }
}
