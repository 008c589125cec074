//! Puts the rows that threads appended, in any order, into the order of item and step.

use hessia_kernel::{Array, Type};

use super::generate::{ROW_KEY, row_length, size_of_type};

/// Adds `rows`, as a kernel wrote them for a slice of `items` items, to the end of `columns`.
/// There are fewer than 2³² of them.
pub(super) fn extend(columns: &mut [Array], types: &[Type], rows: &[u32], items: usize) {
    let length = row_length(types);
    let order = order(rows, length, items);
    let starts = || order.iter().map(|&row| row as usize * length);
    let mut offset = ROW_KEY;
    for column in columns {
        let narrow = starts().map(|start| rows[start + offset]);
        let wide = starts().map(|start| join(&rows[start + offset..]));
        match column {
            Array::F64(values) => values.extend(wide.map(f64::from_bits)),
            Array::F32(values) => values.extend(narrow.map(f32::from_bits)),
            Array::U32(values) => values.extend(narrow),
            Array::U64(values) => values.extend(wide),
        }
        offset += size_of_type(column.ty()) / 4;
    }
}

fn join(halves: &[u32]) -> u64 {
    u64::from(halves[0]) | u64::from(halves[1]) << 32
}

/// The numbers of the rows, sorted by key. Items spread evenly over their range, so distributing
/// the rows by item leaves only short runs to sort.
fn order(rows: &[u32], length: usize, items: usize) -> Vec<u32> {
    let count = rows.len() / length;
    let shift = (items / count.max(1)).max(1).ilog2();
    let buckets = || rows.chunks_exact(length).map(|row| (row[1] >> shift) as usize);
    let mut ends = vec![0u32; (items >> shift) + 2];
    buckets().for_each(|bucket| ends[bucket + 1] += 1);
    (1..ends.len()).for_each(|bucket| ends[bucket] += ends[bucket - 1]);
    let mut order = vec![0; count];
    for (row, bucket) in buckets().enumerate() {
        order[ends[bucket] as usize] = row as u32;
        ends[bucket] += 1;
    }
    let mut start = 0;
    for end in ends {
        if end - start > 1 {
            let run = &mut order[start as usize..end as usize];
            run.sort_unstable_by_key(|&row| join(&rows[row as usize * length..]));
        }
        start = end;
    }
    order
}
