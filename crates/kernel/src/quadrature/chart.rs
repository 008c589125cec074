//! The coordinates in which integrals are taken, for other uses of an integrand.

use super::Range;
use super::grid::Grid;
use crate::{Real, Result, Scaled};

/// Maps a finite box onto some ranges, so that the places where an integrand jumps, bends or may
/// have a peak are whole numbers, wherever the arguments, the item and the earlier variables
/// move them.
pub struct Chart(Grid);

impl Chart {
    /// The chart for `integrand` over `ranges`.
    pub fn new(integrand: Scaled, ranges: &[Range]) -> Result<Self> {
        Grid::new(integrand, ranges).map(Self)
    }

    /// The length of each side of the box, which starts at the origin.
    pub fn pieces(&self) -> Vec<usize> {
        self.0.piece_counts()
    }

    /// The variables at `coordinates`, and the integrand there times the Jacobian.
    pub fn at(&self, coordinates: &[Real]) -> (Vec<Real>, Scaled) {
        let place = |(&coordinate, count): (&Real, usize)| {
            let piece = coordinate.floor().min((count - 1) as f64);
            [piece, coordinate - piece, 1.0.into()]
        };
        self.0.at(&coordinates.iter().zip(self.pieces()).map(place).collect::<Vec<_>>())
    }
}
