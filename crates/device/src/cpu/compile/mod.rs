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

/// The length of a tile, given the bytes that one lane takes in all slots.
///
/// Overflowing the first-level cache a little costs less than starting and ending more loops, so
/// tiles shrink late. Longer ones gain nothing, and skip fewer conditional regions.
fn tile_length(lane: usize) -> usize {
    const FIRST_LEVEL: usize = 48 << 10;
    const SECOND_LEVEL: usize = 384 << 10;
    let choices = [(288, FIRST_LEVEL), (192, SECOND_LEVEL)];
    choices.into_iter().find(|(tile, cache)| tile * lane <= *cache).map_or(96, |(tile, _)| tile)
}

pub fn compile(program: &Program, set: &Arc<dyn InstructionSet>) -> Tape {
    let mut tape = lower::lower(program, set);
    allocate::allocate(&mut tape);
    let granules = tile_length(tape.slots.iter().sum()) / tape.granule;
    Tape { tile: granules.max(1) * tape.granule, ..tape }
}
