//! One thread's tiles, words and sums, which it keeps from launch to launch.

use std::cell::Cell;
use std::ops::Range;

use hessia_kernel::{Array, Word};

use super::collect::Compensated;
use crate::cpu::frame::{Frame, address};
use crate::cpu::prefetch::{LINE, Upcoming};
use crate::cpu::tape::{Tape, width};

/// A thread keeps no more bytes than this between launches.
const MOST_KEPT: usize = 4 << 20;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line(#[expect(dead_code, reason = "it is read through pointers")] [u8; LINE]);

#[derive(Default)]
struct Allocations {
    lines: Vec<Line>,
    tiles: Vec<*mut u8>,
    words: Vec<Word>,
    /// The slot of each column.
    spares: Vec<*mut u8>,
}

thread_local! {
    static KEPT: Cell<Allocations> = Cell::default();
}

/// Memory that is laid out for a tape.
pub struct Memory<'a> {
    pub tape: &'a Tape,
    arrays: &'a [&'a Array],
    upcoming: &'a Upcoming,
    own: Allocations,
    sums: *mut f64,
    vector: usize,
}

impl<'a> Memory<'a> {
    pub fn new(
        tape: &'a Tape,
        uniforms: &[Word],
        arrays: &'a [&'a Array],
        upcoming: &'a Upcoming,
    ) -> Self {
        let mut own = KEPT.try_with(Cell::take).unwrap_or_default();
        let vector = tape.set.vector();
        let sum_lines = (tape.sinks.sums * vector * size_of::<f64>()).div_ceil(LINE);
        let lines = sum_lines + tape.slots.iter().sum::<usize>() * tape.tile / LINE;
        own.lines.resize(own.lines.len().max(lines), Line([0; LINE]));
        own.lines[..sum_lines].fill(Line([0; LINE]));
        let sums = own.lines.as_mut_ptr();
        // Slots follow each other without gaps. Their addresses then differ by whole tiles, so no
        // load is mistaken for one that needs a store just made 4 KiB away.
        let mut next = sums.wrapping_add(sum_lines).cast::<u8>();
        own.tiles.clear();
        for width in &tape.slots {
            own.tiles.push(next);
            next = next.wrapping_add(width * tape.tile);
        }
        own.spares.clear();
        own.spares.extend(tape.columns.iter().map(|column| own.tiles[column.place.number()]));
        own.words.clone_from(&tape.words);
        for (place, &word) in tape.uniforms.iter().zip(uniforms) {
            own.words[place.number()] = word;
        }
        Self { tape, arrays, upcoming, own, sums: sums.cast(), vector }
    }

    /// Points the columns at `items`, which fit in a tile and in every column.
    pub fn seek(&mut self, items: Range<usize>) {
        let (count, lanes) = (items.len(), items.len().next_multiple_of(self.tape.granule));
        assert!(lanes <= self.tape.tile);
        self.upcoming.seek(items.end);
        for (column, &spare) in self.tape.columns.iter().zip(&self.own.spares) {
            let (array, width) = (self.arrays[column.buffer], width(column.ty));
            let mut tile = address(array).wrapping_add(items.start * width).cast_mut();
            let straddles = !tile.addr().is_multiple_of(self.vector * size_of::<f64>());
            if items.start + lanes > array.len() || column.often_read && straddles {
                assert!(items.end <= array.len());
                // SAFETY: the array has these items, and the slot has room for a tile of them.
                unsafe {
                    spare.copy_from_nonoverlapping(tile, count * width);
                    spare.add(count * width).write_bytes(0, (lanes - count) * width);
                }
                tile = spare;
            }
            self.own.tiles[column.place.number()] = tile;
        }
    }

    /// The frame for the items of the last `seek`, or for as many lanes of a walk's step. It is
    /// good until the next `seek`.
    pub fn frame(&mut self, items: Range<usize>) -> Frame<'a> {
        Frame {
            tiles: self.own.tiles.as_ptr(),
            words: self.own.words.as_mut_ptr(),
            sums: self.sums,
            upcoming: self.upcoming,
            arrays: self.arrays,
            first: items.start,
            valid: items.len(),
        }
    }

    /// Moves what the vectors of sums hold into `totals`.
    pub fn empty_sums(&mut self, totals: &mut [Compensated]) {
        // SAFETY: the first lines are a vector of initialised `f64`s for each sum.
        let sums = unsafe {
            std::slice::from_raw_parts_mut(self.sums, self.tape.sinks.sums * self.vector)
        };
        fn add<const VECTOR: usize>(totals: &mut [Compensated], sums: &[f64]) {
            for (total, lanes) in totals.iter_mut().zip(sums.as_chunks::<VECTOR>().0) {
                total.add(lanes.iter().sum());
            }
        }
        match self.vector {
            2 => add::<2>(totals, sums),
            4 => add::<4>(totals, sums),
            8 => add::<8>(totals, sums),
            other => unreachable!("no vector has {other} lanes"),
        }
        sums.fill(0.0);
    }
}

impl Drop for Memory<'_> {
    fn drop(&mut self) {
        if self.own.lines.len() * LINE <= MOST_KEPT {
            let _ = KEPT.try_with(|kept| kept.set(std::mem::take(&mut self.own)));
        }
    }
}
