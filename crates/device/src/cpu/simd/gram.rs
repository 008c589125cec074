//! Gram matrices. The sums of one patch stay in vector registers for a whole tile.

use fearless_simd::prelude::*;

use super::Set;
use super::pack::Pack;
use crate::cpu::frame::Frame;
use crate::cpu::tape::{Gram, Patch};

/// The columns that stay in the first-level cache while all rows pass by.
const PANEL: usize = 16;

/// Cuts a matrix into patches that need at most sixteen registers, and that have enough sums
/// where possible to hide the latency of each.
pub fn patches(height: usize, width: usize, lower: bool) -> Vec<Patch> {
    let mut patches = Vec::new();
    for row in (0..height).step_by(3) {
        let rows = (height - row).min(3);
        let (widest, widest_cut) = [(8, 8), (6, 6), (4, 5)][rows - 1];
        let mut end = width;
        if lower {
            // A cut patch takes no more than would leave the others a sliver.
            let all = row + rows;
            let leaves_sliver = |columns: &usize| (1..3).contains(&((all - columns) % widest));
            let choices = (rows..=widest_cut.min(all)).rev();
            let columns = choices.clone().find(|columns| !leaves_sliver(columns)).unwrap_or(rows);
            end = all - columns;
            patches.push(Patch { row, column: end, rows, columns, cut: rows > 1 });
        }
        for column in (0..end).step_by(widest) {
            patches.push(Patch {
                row,
                column,
                rows,
                columns: widest.min(end - column),
                cut: false,
            });
        }
    }
    patches.sort_by_key(|patch| patch.column / PANEL);
    patches
}

pub fn run<S: Set>(simd: S, frame: &Frame<'_>, gram: &Gram) {
    for patch in &gram.patches {
        frame.prefetch();
        macro_rules! shapes {
            ($($cut:literal, $rows:literal: $($columns:literal)*;)*) => {
                match (patch.cut, patch.rows, patch.columns) {
                    $($(($cut, $rows, $columns) => simd.vectorize(
                        #[inline(always)]
                        || accumulate::<S, $rows, $columns, $cut>(simd, *frame, gram, patch),
                    ),)*)*
                    _ => unreachable!("no patch has this shape"),
                }
            };
        }
        shapes! {
            false, 1: 1 2 3 4 5 6 7 8;
            false, 2: 1 2 3 4 5 6;
            false, 3: 1 2 3 4;
            true, 2: 2 3 4 5 6;
            true, 3: 3 4 5;
        }
    }
}

#[inline(always)]
fn accumulate<S: Set, const ROWS: usize, const COLUMNS: usize, const CUT: bool>(
    simd: S,
    frame: Frame<'_>,
    gram: &Gram,
    patch: &Patch,
) {
    let wanted = |i: usize, j: usize| !CUT || j + ROWS <= i + COLUMNS;
    let (left, right) = (&gram.left[patch.row..][..ROWS], &gram.right[patch.column..][..COLUMNS]);
    let left: [*mut f64; ROWS] = std::array::from_fn(|i| frame.tile(left[i]));
    let right: [*mut f64; COLUMNS] = std::array::from_fn(|j| frame.tile(right[j]));
    let zero = S::f64s::splat(simd, 0.0);
    let mut sums = [[zero; COLUMNS]; ROWS];
    macro_rules! add_vector_at {
        ($start:expr $(, $first:ident($count:expr))?) => {
            let mut rows = [zero; ROWS];
            for i in 0..ROWS {
                // SAFETY: by the tape invariant these are tiles of `f64`s, whose lanes are whole
                // vectors, and the vector starts among the valid ones.
                [rows[i]] = unsafe { Pack::load(simd, left[i].add($start)) }$(.$first($count))?.0;
            }
            for j in 0..COLUMNS {
                // SAFETY: likewise.
                let [column] = unsafe { Pack::load(simd, right[j].add($start)) }$(.$first($count))?.0;
                for i in 0..ROWS {
                    if wanted(i, j) {
                        sums[i][j] = rows[i].mul_add(column, sums[i][j]);
                    }
                }
            }
        };
    }
    let (vectors, rest) = (frame.valid / S::f64s::LEN, frame.valid % S::f64s::LEN);
    for vector in 0..vectors {
        add_vector_at!(vector * S::f64s::LEN);
    }
    if rest > 0 {
        add_vector_at!(frame.valid - rest, first(rest));
    }
    let row_sums = &gram.row_sums[patch.row..][..ROWS];
    for i in 0..ROWS {
        let first = row_sums[i] + patch.column;
        for (j, &part) in sums[i].iter().enumerate() {
            if wanted(i, j) {
                // SAFETY: by the tape invariant the frame has a vector for each wanted entry.
                unsafe {
                    let sum = frame.sums.add((first + j) * S::f64s::LEN);
                    (Pack::load(simd, sum) + Pack([part])).store(sum);
                }
            }
        }
    }
}
