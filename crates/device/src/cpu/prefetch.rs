//! Fetches the columns of the next tile piece by piece, during the work on this one.
//!
//! A tape reads all of a tile's columns in one burst and then leaves the memory idle, which the
//! processor's own prefetching does not make up for.

use std::cell::Cell;

use hessia_kernel::Array;

use super::frame::address;
use super::tape::{Tape, width};

/// The bytes in a cache line.
pub const LINE: usize = 64;
/// The lines that are asked for together: few enough that no request has to wait for a buffer.
const PIECE: usize = 12;

/// Columns up to this long are likely to be in the cache from the launch before.
const CACHED_ITEMS: usize = 1 << 13;

/// The memory that one thread will read soon.
pub struct Upcoming {
    /// The address of each piece of the first tile, and the bytes in an item.
    pieces: Vec<(*const u8, usize)>,
    item: Cell<usize>,
    requested: Cell<usize>,
}

impl Upcoming {
    pub fn new(tape: &Tape, arrays: &[&Array]) -> Self {
        let mut pieces = Vec::new();
        for column in tape.columns.iter().filter(|c| arrays[c.buffer].len() > CACHED_ITEMS) {
            let (start, width) = (address(arrays[column.buffer]), width(column.ty));
            let offsets = (0..width * tape.tile).step_by(PIECE * LINE);
            pieces.extend(offsets.map(|offset| (start.wrapping_add(offset), width)));
        }
        Self { pieces, item: Cell::new(0), requested: Cell::new(0) }
    }

    /// Starts on the tile that begins with `item`.
    pub fn seek(&self, item: usize) {
        self.item.set(item);
        self.requested.set(0);
    }

    #[inline(always)]
    pub fn request_next(&self) {
        if let Some((piece, width)) = self.pieces.get(self.requested.get()) {
            self.requested.set(self.requested.get() + 1);
            for line in 0..PIECE {
                request(piece.wrapping_add(self.item.get() * width + line * LINE));
            }
        }
    }
}

#[inline(always)]
#[allow(unused_variables, reason = "other architectures do without")]
fn request(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint, which no address makes fail.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: likewise.
    unsafe {
        std::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
