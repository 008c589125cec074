//! Decides where each sum is accumulated.
//!
//! Threads work in teams of 16, and sums in groups of 16. A *fold* turns a group of terms in each
//! thread of a team into one sum in each thread, for about one exchange a term. A sum is either
//!
//! - *direct*: each thread has an accumulator, which is folded every few dozen items;
//! - *folded* for every item, once there are more sums than registers; or
//! - *tiled*: the rows of a large Gram matrix are staged in memory, and each team multiplies them
//!   out for one tile of 4 × 4 sums at a time.
//!
//! A block leaves its sums in *slots*: the direct groups, then the folded ones, then the tiles.

use hessia_kernel::{Program, Register, Sink};

use super::{Dialect, Target};
use crate::gpu::pace::Work;

/// The threads in a team, and the sums in a group.
pub(in crate::gpu) const TEAM: usize = 16;
/// The rows and columns of a tile.
pub(super) const TILE: usize = 4;
/// The items that a thread adds up before it starts a new accumulator.
pub(super) const ROUNDS: usize = 32;
/// Up to so many sums are all direct. They take half of a thread's registers.
const ALL_DIRECT: usize = 64;
/// How many are direct when there are more, which leaves registers for folding.
const SOME_DIRECT: usize = 48;
/// A Gram matrix with more entries is tiled.
const LARGEST_UNTILED: usize = 128;
/// The most slots that the last block adds up alone faster than a second kernel would.
const MOST_FUSED: usize = 512;

/// A tiled Gram matrix.
pub(super) struct Tiled {
    /// The first staged row of each side. They are the same if the sides are.
    pub left: usize,
    pub right: usize,
    /// Its size in tiles.
    pub rows: usize,
    pub columns: usize,
    pub lower: bool,
    pub first_slot: usize,
}

pub(in crate::gpu) struct Sums {
    /// The slot of each of the outcome's sums.
    pub places: Vec<usize>,
    /// The slot that counts operations, if the lengths of loops are not known beforehand.
    pub work: Option<usize>,
    /// The rows that each block stages.
    pub staged: usize,
    /// The number of direct groups.
    pub(super) direct: usize,
    /// The number of direct and folded groups.
    pub(super) groups: usize,
    pub(super) tiled: Vec<Tiled>,
    /// Whether the block that ends last adds up all the blocks' slots. OpenCL 1.2 does not promise
    /// that it would see them.
    pub(super) fused: bool,
    slots: usize,
}

pub(super) fn is_tiled(sink: &Sink<Register>) -> bool {
    sink.sums() > LARGEST_UNTILED
}

impl Sums {
    pub(super) fn new(program: &Program, target: Target) -> Self {
        let counts = program.sinks().any(|sink| sink.sums() > 0) && Work::of(program).is_ragged();
        let untiled: usize = program.sinks().filter(|sink| !is_tiled(sink)).map(Sink::sums).sum();
        let groups = (untiled + usize::from(counts)).div_ceil(TEAM);
        let mut sums = Self {
            places: Vec::new(),
            work: counts.then_some(untiled),
            staged: 0,
            direct: if groups * TEAM <= ALL_DIRECT { groups } else { SOME_DIRECT / TEAM },
            groups,
            tiled: Vec::new(),
            fused: false,
            slots: groups * TEAM,
        };
        let mut next = 0;
        for sink in program.sinks() {
            match sink {
                Sink::Gram { left, right, lower } if is_tiled(sink) => {
                    sums.tile(left, right, *lower, sink.pairs());
                }
                _ => {
                    sums.places.extend(next..next + sink.sums());
                    next += sink.sums();
                }
            }
        }
        sums.fused =
            target.dialect == Dialect::Cuda && sums.tiled.is_empty() && sums.slots <= MOST_FUSED;
        sums
    }

    fn tile(
        &mut self,
        left: &[Register],
        right: &[Register],
        lower: bool,
        pairs: impl Iterator<Item = (usize, usize)>,
    ) {
        let (rows, columns) = (left.len().div_ceil(TILE), right.len().div_ceil(TILE));
        let before = |row: usize| if lower { row * (row + 1) / 2 } else { row * columns };
        let first_slot = self.slots;
        self.places.extend(pairs.map(|(i, j)| {
            first_slot + (before(i / TILE) + j / TILE) * TEAM + i % TILE * TILE + j % TILE
        }));
        self.slots += before(rows) * TEAM;
        let start = self.staged;
        let right = if left == right { start } else { start + rows * TILE };
        self.staged = right + columns * TILE;
        self.tiled.push(Tiled { left: start, right, rows, columns, lower, first_slot });
    }

    pub(in crate::gpu) fn slots(&self) -> usize {
        self.slots
    }

    pub(in crate::gpu) fn needs_finish(&self) -> bool {
        self.slots > 0 && !self.fused
    }

    /// The most items for one thread in a slice. No accumulator then takes more than 64 terms, and
    /// the host adds the slices with compensation, so rounding errors do not grow with the items.
    pub(in crate::gpu) fn most_rounds(&self) -> usize {
        match (self.slots, self.tiled.len()) {
            // A block that walks counts its items in 32 bits.
            (0, _) => 1 << 20,
            (_, 0) => 64 * ROUNDS,
            _ => 64,
        }
    }

    /// Whether threads need each other for every item, so that none may skip one.
    pub(super) fn is_cooperative(&self) -> bool {
        self.slots > self.direct * TEAM
    }
}
