use super::sheet::{Sheet, caille, unoriented};
use crate::models::prelude::*;

model! {
    /// Randomly oriented stacks of bilayers that bend thermally.
    ///
    /// `I = 2π F² S / (q² d)`, with the `F` of `lamellar_hg` and the `S` of `lamellar_stack_caille`.
    ///
    /// Nallet, Laversanne and Roux, *J. Phys. II France* 3, 487 (1993).
    LamellarHgStackCaille("lamellar_hg_stack_caille") {
        /// The thickness of one layer of tails
        length_tail: Real = size(10.0),
        /// The thickness of one layer of heads
        length_head: Real = size(2.0),
        /// The number of bilayers in a stack
        Nlayers: Real = whole(30.0, 1.0, INF),
        /// d, the stack's period
        d_spacing: Real = size(40.0),
        /// η, which grows as the stack softens
        Caille_parameter: Real = number(0.001).within(0.0, 0.8),
        /// Of the tails
        sld: Real = sld(0.4),
        /// Of the heads
        sld_head: Real = sld(2.0),
        /// Of the solvent
        sld_solvent: Real = sld(6.0),
    }
}

impl LamellarHgStackCaille {
    fn sheet(&self) -> Sheet {
        Sheet::bilayer(
            (self.length_tail, self.sld),
            (self.length_head, self.sld_head),
            self.sld_solvent,
        )
    }
}

impl Physics for LamellarHgStackCaille {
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
