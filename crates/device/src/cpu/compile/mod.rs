//! From a program to a tape, in time proportional to its size.
//!
//! `lower` chooses instructions, with a tile for each value, and `link` strings the arithmetic
//! among them into chains. `allocate` then lets values share tiles.

mod allocate;
mod control;
mod link;
mod lower;

use std::sync::Arc;

use hessia_kernel::Program;

use super::simd::InstructionSet;
use super::tape::Tape;

/// The part of the smallest common first-level cache that tiles may fill.
const CACHE: usize = 24 << 10;
/// Longer tiles gain nothing, and skip fewer conditional regions.
const LONGEST_TILE: usize = 256;
/// Below this, starting and ending each loop costs more than the second-level cache does.
const SHORTEST_TILE: usize = 128;

pub fn compile(program: &Program, set: &Arc<dyn InstructionSet>) -> Tape {
    let mut tape = lower::lower(program, set);
    allocate::allocate(&mut tape);
    let fitting = CACHE / tape.slots.iter().sum::<usize>().max(1);
    let tile = fitting.clamp(SHORTEST_TILE, LONGEST_TILE) / tape.granule * tape.granule;
    Tape { tile: tile.max(tape.granule), ..tape }
}
