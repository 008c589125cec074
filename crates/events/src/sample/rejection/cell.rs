//! A box of an envelope, and what a lattice of probes tells about the density in it.

/// How far inside a cell its outermost probes lie, which keeps them off jumps and poles.
const INSET: f64 = 1e-7;

/// The most probes in a cell. Beyond that they are a scattered part of the lattice.
const MOST_PROBES: usize = 256;

/// The least width that is still halved.
const NARROWEST: f64 = 1e-13;

/// The probes of a cell.
pub(super) struct Lattice {
    /// The number of levels on an axis, which is odd.
    levels: usize,
    /// For each probe, its level on each axis. If all are there, the first axis runs fastest.
    probes: Vec<Vec<usize>>,
    /// Each probe's weight in the mean.
    weights: Vec<f64>,
}

impl Lattice {
    pub(super) fn new(dimensions: usize) -> Self {
        let levels: usize = if dimensions <= 3 { 5 } else { 3 };
        let all = (levels as u64).pow(dimensions as u32);
        let probe = |k: u64| {
            let mixed = k.wrapping_mul(0x9E37_79B9_7F4A_7C15);
            let code = if all <= MOST_PROBES as u64 { k } else { mixed ^ mixed >> 31 };
            let digit = |axis| code / (levels as u64).pow(axis as u32) % levels as u64;
            (0..dimensions).map(|axis| digit(axis) as usize).collect::<Vec<_>>()
        };
        let probes: Vec<_> = (0..all.min(MOST_PROBES as u64)).map(probe).collect();
        let trapezoid = |probe: &Vec<usize>| {
            0.5f64.powi(probe.iter().filter(|&&level| level % (levels - 1) == 0).count() as i32)
        };
        let total: f64 = probes.iter().map(trapezoid).sum();
        let weights = probes.iter().map(|probe| trapezoid(probe) / total).collect();
        Self { levels, probes, weights }
    }

    pub(super) fn len(&self) -> usize {
        self.probes.len()
    }

    /// The coordinates of each probe of `cell` in turn.
    pub(super) fn points<'a>(&'a self, cell: &'a Cell) -> impl Iterator<Item = f64> + 'a {
        let along = |(&level, &(low, width)): (&usize, &(f64, f64))| {
            low + width * (level as f64 / (self.levels - 1) as f64).clamp(INSET, 1.0 - INSET)
        };
        self.probes.iter().flat_map(move |probe| probe.iter().zip(&cell.sides).map(along))
    }

    /// The highest crest of the parabolas through three inner probes in line. In
    /// `logarithms` of the density that shows a ridge which passes between the probes.
    fn crest(&self, logarithms: &[f64]) -> Option<f64> {
        let middles = self.probes.iter().enumerate().filter(|_| self.levels == 5);
        let lines = middles.flat_map(|(k, probe)| {
            (0..probe.len()).filter(|&axis| probe[axis] == 2).map(move |axis| (k, axis))
        });
        let crests = lines.filter_map(|(k, axis)| {
            let stride = self.levels.pow(axis as u32);
            let [a, b, c] = [k - stride, k, k + stride].map(|k| logarithms[k]);
            let (slope, bend) = (0.5 * (c - a), 2.0 * b - a - c);
            let inside = bend.is_finite() && slope.abs() < 2.0 * bend;
            inside.then(|| b + 0.5 * slope * slope / bend)
        });
        crests.reduce(f64::max)
    }
}

/// A box in the coordinates of a chart.
#[derive(Clone, Default)]
pub(super) struct Cell {
    /// The low end and the width along each axis.
    pub(super) sides: Vec<(f64, f64)>,
    /// The highest density that is known or suspected in it.
    pub(super) top: f64,
    pub(super) mean: f64,
    /// The axis along which to halve it, if it is wide enough.
    pub(super) axis: Option<usize>,
    /// A point that the probes had underrated, and the density there.
    pub(super) witness: Option<(Vec<f64>, f64)>,
}

impl Cell {
    pub(super) fn volume(&self) -> f64 {
        self.sides.iter().map(|side| side.1).product()
    }

    pub(super) fn holds(&self, point: &[f64]) -> bool {
        self.sides.iter().zip(point).all(|(&(low, width), &x)| low <= x && x <= low + width)
    }

    /// Its halves along `axis`, which are still to be assessed.
    pub(super) fn halves(&self, axis: usize) -> [Self; 2] {
        [0.0, 0.5].map(|offset| {
            let (mut half, (low, width)) = (self.clone(), self.sides[axis]);
            half.sides[axis] = (low + offset * width, 0.5 * width);
            half.witness = half.witness.take().filter(|(point, _)| half.holds(point));
            half
        })
    }

    /// Learns from the `logarithms` of the density at its probes. No ridge is suspected to be
    /// above `ceiling`.
    pub(super) fn assess(&mut self, lattice: &Lattice, logarithms: &[f64], ceiling: f64) {
        let heights: Vec<f64> = logarithms.iter().map(|logarithm| logarithm.exp()).collect();
        let probed = heights.iter().fold(0.0, |top: f64, &height| top.max(height));
        let crest = lattice.crest(logarithms).map_or(0.0, |crest| crest.exp().min(ceiling));
        let witnessed = self.witness.as_ref().map_or(0.0, |witness| witness.1);
        self.top = probed.max(witnessed).max(crest);
        self.mean = heights.iter().zip(&lattice.weights).map(|(height, w)| height * w).sum();

        let widest = self.sides.iter().fold(0.0, |widest: f64, side| widest.max(side.1));
        let merit = |axis: usize| {
            let mut tops = [0.0f64; 2];
            for (probe, &height) in lattice.probes.iter().zip(&heights) {
                let halves = [probe[axis] <= lattice.levels / 2, probe[axis] >= lattice.levels / 2];
                (0..2).filter(|&k| halves[k]).for_each(|k| tops[k] = tops[k].max(height));
            }
            let saved = (tops[0] - tops[1]).abs() / self.top.max(f64::MIN_POSITIVE);
            saved + 0.1 * self.sides[axis].1 / widest
        };
        let axes = (0..self.sides.len()).filter(|&axis| self.sides[axis].1 > NARROWEST);
        let merits = axes.map(|axis| (merit(axis), axis));
        self.axis = merits.max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1);
    }
}
