//! Walks. The tape's body gives birth to a tile of items at a time, and these wait until a lane's
//! item ends. When none is left, the lanes close ranks.

use std::ops::Range;

use hessia_kernel::Result;

use super::machine::{Machine, lanes_where};
use crate::cpu::frame::Frame;
use crate::cpu::tape::{Place, State, Walk, width};

impl Machine<'_> {
    pub(super) fn walk(&mut self, walk: &Walk, mut unborn: Range<usize>) -> Result<()> {
        let mut lanes = unborn.len().min(self.tape.tile);
        // The lanes without an item, in order, and the lanes of the births that wait.
        let mut vacant: Vec<usize> = (0..lanes).collect();
        let mut waiting = 0..0;
        loop {
            let mut open = &vacant[..];
            while !(open.is_empty() || waiting.is_empty() && unborn.is_empty()) {
                if waiting.is_empty() {
                    waiting = 0..unborn.len().min(self.tape.tile);
                    self.run_body(unborn.start..unborn.start + waiting.end)?;
                    unborn.start += waiting.end;
                }
                let (filled, rest) = open.split_at(open.len().min(waiting.len()));
                let frame = self.memory.frame(0..lanes);
                for state in &walk.states {
                    copy_lanes(&frame, state, state.start, waiting.clone().zip(filled));
                }
                waiting.start += filled.len();
                open = rest;
            }
            let frame = self.memory.frame(0..lanes);
            for state in walk.states.iter().filter(|_| !open.is_empty()) {
                copy_lanes(&frame, state, state.place, (0..lanes).rev().zip(open.iter().rev()));
            }
            lanes -= open.len();
            if lanes == 0 {
                return Ok(());
            }
            let frame = self.memory.frame(0..lanes);
            self.follow(&walk.step, &frame)?;
            lanes_where(&frame, walk.alive, false, &mut vacant);
        }
    }
}

/// Copies each first lane of the tile `from` to the second lane of `state`, one after another.
fn copy_lanes<'a>(
    frame: &Frame<'_>,
    state: &State,
    from: Place,
    moves: impl Iterator<Item = (usize, &'a usize)>,
) {
    fn copy<'a, T>(from: *mut T, to: *mut T, moves: impl Iterator<Item = (usize, &'a usize)>) {
        // SAFETY: by the tape invariant both tiles have the state's width, and a state is not a
        // column. The lanes are those of the last births or of the last step.
        moves.for_each(|(source, &lane)| unsafe { to.add(lane).write(from.add(source).read()) });
    }
    match width(state.ty) {
        8 => copy::<u64>(frame.tile(from), frame.tile(state.place), moves),
        _ => copy::<u32>(frame.tile(from), frame.tile(state.place), moves),
    }
}
