use std::ops::Range;

use super::terms::{AVOGADRO, chain_from_end};
use crate::models::prelude::*;

model! {
    /// An incompressible melt of up to four kinds of Gaussian block, in the random phase approximation.
    ///
    /// `I = Δρᵀ (S₀⁻¹ + W)⁻¹ Δρ`, over every component but D. Contrasts are taken against D, `S₀` is
    /// the response of the incompressible melt without interactions, and `Wᵢⱼ = Kᵢⱼ − Kᵢ₄ − Kⱼ₄`.
    /// It holds only where the melt is mixed.
    ///
    /// Components A to D are numbered 1 to 4. D fills the volume that the others leave, so `Phi4`
    /// has no effect. With `+` between molecules and `-` between blocks, the cases are
    /// 0: C + D, 1: C-D, 2: B + C + D, 3: B + C-D, 4: B-C-D, 5: A + B + C + D, 6: A + B + C-D,
    /// 7: A + B-C-D, 8: A-B + C-D and 9: A-B-C-D.
    ///
    /// Akcasu, Klein and Hammouda, *Macromolecules* 26, 4136 (1993).
    Rpa("rpa") {
        /// Which components there are, and how they are joined
        case_num: Real = whole(1.0, 0.0, 9.0),
        /// The number of segments in a block
        N: Vec<Real> = number(1000.0).within(1.0, INF).row(4, None),
        /// The volume fraction
        Phi: Vec<Real> = number(0.25).within(0.0, 1.0).row(4, None),
        /// The molar volume of a segment
        v: Vec<Real> = positive(100.0).unit("mL/mol").row(4, None),
        /// The scattering length of a segment
        L: Vec<Real> = number(10.0).unit("fm").row(4, None),
        /// The length of a segment
        b: Vec<Real> = length(5.0).row(4, None),
        /// The interaction of A and B: Flory's χ over a molar volume in mL/mol
        K12: Real = number(-0.0004),
        /// The interaction of A and C: Flory's χ over a molar volume in mL/mol
        K13: Real = number(-0.0004),
        /// The interaction of A and D: Flory's χ over a molar volume in mL/mol
        K14: Real = number(-0.0004),
        /// The interaction of B and C: Flory's χ over a molar volume in mL/mol
        K23: Real = number(-0.0004),
        /// The interaction of B and D: Flory's χ over a molar volume in mL/mol
        K24: Real = number(-0.0004),
        /// The interaction of C and D: Flory's χ over a molar volume in mL/mol
        K34: Real = number(-0.0004),
    }
}

/// The component that fills the rest of the volume.
const D: usize = 3;

/// The molecules of each case, as the components that they join in a row.
#[allow(clippy::single_range_in_vec_init, reason = "some cases have one molecule")]
const CASES: [&[Range<usize>]; 10] = [
    &[2..3, 3..4],
    &[2..4],
    &[1..2, 2..3, 3..4],
    &[1..2, 2..4],
    &[1..4],
    &[0..1, 1..2, 2..3, 3..4],
    &[0..1, 1..2, 2..4],
    &[0..1, 1..4],
    &[0..2, 2..4],
    &[0..4],
];

impl Rpa {
    fn molecules(&self) -> &'static [Range<usize>] {
        CASES[self.case_num.number().expect("a choice is a constant") as usize]
    }

    fn components(&self) -> Range<usize> {
        self.molecules()[0].start..D + 1
    }

    fn fraction(&self, i: usize) -> Real {
        let others = &self.Phi[self.components().start..D];
        if i == D { 1.0 - others.iter().copied().sum::<Real>() } else { self.Phi[i] }
    }

    fn rg_squared(&self, i: usize) -> Real {
        self.N[i] * self.b[i].squared() / 6.0
    }

    fn interaction(&self, i: usize, j: usize) -> Real {
        match (i.min(j), i.max(j)) {
            (0, 1) => self.K12,
            (0, 2) => self.K13,
            (0, 3) => self.K14,
            (1, 2) => self.K23,
            (1, 3) => self.K24,
            (2, 3) => self.K34,
            _ => 0.0.into(),
        }
    }

    /// The correlation of two components among chains that ignore each other, in mL/mol.
    fn ideal(&self, q: Real, i: usize, j: usize) -> Real {
        let (i, j) = (i.min(j), i.max(j));
        let x = |k| q.squared() * self.rg_squared(k);
        let weight = |k: usize| self.N[k] * self.v[k] * self.fraction(k);
        if i == j {
            weight(i) * debye(x(i))
        } else if self.molecules().iter().any(|blocks| blocks.contains(&i) && blocks.contains(&j)) {
            let bridge = (-(i + 1..j).map(x).sum::<Real>()).exp();
            (weight(i) * weight(j)).sqrt() * chain_from_end(x(i)) * bridge * chain_from_end(x(j))
        } else {
            0.0.into()
        }
    }
}

/// The determinant of these rows, and as many columns from `first`, by Laplace's expansion.
fn determinant(rows: &[usize], first: usize, entry: &dyn Fn(usize, usize) -> Real) -> Real {
    let term = |k: usize| {
        let others = [&rows[..k], &rows[k + 1..]].concat();
        (-1f64).powi(k as i32) * entry(rows[k], first) * determinant(&others, first + 1, entry)
    };
    if rows.is_empty() { 1.0.into() } else { (0..rows.len()).map(term).sum() }
}

impl Physics for Rpa {
    fn intensity(&self, q: Q) -> Real {
        let ideal = |i, j| self.ideal(q.norm, i, j);
        let with_all = |i| self.components().map(|j| ideal(i, j)).sum::<Real>();
        let total: Real = self.components().map(with_all).sum();
        let response = |i, j| ideal(i, j) - with_all(i) * with_all(j) / total;
        let exchange =
            |i, j| self.interaction(i, j) - self.interaction(i, D) - self.interaction(j, D);
        let contrast = |i: usize| self.L[i] / self.v[i] - self.L[D] / self.v[D];

        // S₀ is singular for copolymers at q = 0, so solve (1 + S₀W) y = S₀ Δρ and never invert it.
        let free = || self.components().start..D;
        let entry = |i, j| {
            f64::from(i == j) + free().map(|k| response(i, k) * exchange(k, j)).sum::<Real>()
        };
        let source = |i| free().map(|k| response(i, k) * contrast(k)).sum::<Real>();
        let rows: Vec<usize> = free().collect();
        let cramer =
            |k| determinant(&rows, rows[0], &|i, j| if j == k { source(i) } else { entry(i, j) });
        let projected: Real = free().map(|k| contrast(k) * cramer(k)).sum();
        // 1e24/mol times fm² is 1e-2 cm²/mol.
        1e-2 * AVOGADRO * projected / determinant(&rows, rows[0], &entry)
    }

    fn extent(&self) -> Extent {
        // Only copolymers have a peak, near q Rg = 2.
        let blocks = self.molecules().iter().filter(|blocks| blocks.len() > 1).cloned().flatten();
        Extent::ball(12.0 * blocks.map(|i| self.rg_squared(i)).sum::<Real>().sqrt())
    }

    fn conditions(&self) -> Vec<Condition> {
        let texts = ["v1 > 0", "v2 > 0", "v3 > 0", "v4 > 0"];
        let volumes = self.components().map(|i| Condition::above(self.v[i], 0.0, texts[i]));
        let room = Condition::at_least(
            self.fraction(D),
            0.0,
            "the fractions other than Phi4 add up to at most 1",
        );
        volumes.chain([room]).collect()
    }
}
