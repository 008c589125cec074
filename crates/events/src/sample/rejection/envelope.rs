//! A bound on a density that is constant in each cell, with small cells where that pays.

use hessia_kernel::{Result, watch};

use super::cell::{Cell, Lattice};

/// The least number of cells to start from, and the most.
const FIRST_CELLS: (f64, f64) = (64.0, 8192.0);

/// The share of the proposals that is spread evenly, so that every place is tried.
const FLOOR: f64 = 0.1;

/// The logarithm of the density at each point, given the coordinates of one after another.
pub(super) type Probe<'a> = &'a dyn Fn(Vec<f64>) -> Result<Vec<f64>>;

pub(super) struct Envelope {
    lattice: Lattice,
    pub(super) cells: Vec<Cell>,
    /// The ratio of a cell's bound to its top.
    margin: f64,
    /// The number of cells after which only a very wasteful envelope is refined.
    budget: usize,
    /// The highest density that has been seen.
    ceiling: f64,
}

impl Envelope {
    /// The envelope over a chart with these numbers of `pieces`. A probe costs `rows` densities.
    pub(super) fn new(pieces: &[usize], rows: usize, probe: Probe<'_>) -> Result<Self> {
        let lattice = Lattice::new(pieces.len());
        let mut envelope = Self {
            budget: ((1 << 21) / (lattice.len() * rows)).clamp(512, 1 << 14),
            margin: if pieces.len() <= 3 { 1.2 } else { 1.5 },
            lattice,
            cells: first_cells(pieces),
            ceiling: 0.0,
        };
        envelope.refine(0, probe)?;
        Ok(envelope)
    }

    /// The bound in each cell.
    pub(super) fn bounds(&self) -> Vec<f64> {
        let floor = FLOOR / self.total(|_| 1.0);
        self.cells.iter().map(|cell| self.margin * cell.top + floor).collect()
    }

    /// Takes in `witnesses`: points where the density, which each comes with, was above the bound.
    pub(super) fn raise(
        &mut self,
        witnesses: Vec<(Vec<f64>, f64)>,
        probe: Probe<'_>,
    ) -> Result<()> {
        for (point, height) in witnesses {
            self.ceiling = self.ceiling.max(height);
            for cell in self.cells.iter_mut().filter(|cell| cell.holds(&point)) {
                if height > cell.top {
                    (cell.top, cell.witness) = (height, Some((point.clone(), height)));
                }
            }
        }
        self.margin *= 1.05;
        self.budget += self.budget / 16;
        self.refine(0, probe)
    }

    fn total(&self, height: impl Fn(&Cell) -> f64) -> f64 {
        self.cells.iter().map(|cell| height(cell) * cell.volume()).sum()
    }

    /// Assesses the cells from `fresh` on, and halves the most wasteful until little is wasted.
    fn refine(&mut self, mut fresh: usize, probe: Probe<'_>) -> Result<()> {
        let slack = 1.0 + 0.25 * self.cells[0].sides.len() as f64;
        while fresh < self.cells.len() {
            for cells in self.cells[fresh..].chunks_mut(256) {
                watch::check()?;
                let found = probe(cells.iter().flat_map(|c| self.lattice.points(c)).collect())?;
                let highest = found.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                self.ceiling = self.ceiling.max(highest.exp());
                for (cell, logarithms) in cells.iter_mut().zip(found.chunks(self.lattice.len())) {
                    cell.assess(&self.lattice, logarithms, self.ceiling.max(1.0));
                }
            }
            let (upper, mass) = (self.total(|cell| cell.top), self.total(|cell| cell.mean));
            // The density is normalised, so mass that the probes lack is hidden somewhere.
            let hidden = (0.9 - mass).max(0.0) / self.total(|_| 1.0);
            let budget = self.budget * if upper > 20.0 || mass < 0.5 { 16 } else { 1 };
            if (upper <= slack * mass && hidden == 0.0) || self.cells.len() >= budget {
                break;
            }
            let waste = |cell: &Cell| (cell.top - cell.mean + hidden) * cell.volume();
            let divisible = self.cells.iter().filter(|cell| cell.axis.is_some());
            let limit = 0.25 * divisible.map(waste).fold(0.0, f64::max);
            let mut halves = Vec::new();
            self.cells.retain(|cell| {
                let axis = cell.axis.filter(|_| waste(cell) > limit);
                halves.extend(axis.into_iter().flat_map(|axis| cell.halves(axis)));
                axis.is_none()
            });
            fresh = self.cells.len();
            self.cells.extend(halves);
        }
        Ok(())
    }
}

/// An even grid whose cells each lie in one piece of every axis, unless those are too many.
fn first_cells(pieces: &[usize]) -> Vec<Cell> {
    let all: f64 = pieces.iter().map(|&count| count as f64).product();
    let parts = (FIRST_CELLS.0 / all).powf(1.0 / pieces.len() as f64).round().max(1.0) as usize;
    let parts = parts.next_power_of_two();
    pieces.iter().fold(vec![Cell::default()], |cells, &length| {
        let fits = (cells.len() * length * parts) as f64 <= FIRST_CELLS.1;
        let count = if fits { length * parts } else { 1 };
        let width = length as f64 / count as f64;
        let extended = |cell: &Cell, k: usize| Cell {
            sides: [&cell.sides[..], &[(k as f64 * width, width)]].concat(),
            ..Cell::default()
        };
        cells.iter().flat_map(|cell| (0..count).map(move |k| extended(cell, k))).collect()
    })
}
