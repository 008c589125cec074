//! Finds the entry of a cumulative table that a uniform number falls in.
//!
//! A guide table (Chen and Asau, AIIE Transactions 6 (1974) 163) leaves a bisection that mostly
//! has no rounds.

use hessia_kernel::{Array, Buffer, Device, Int, Node, Real, Result, Traced, Type, fold};

/// The low bits of a guide's entry count the rounds. The others say where to start.
const ROUND_BITS: u32 = 5;

/// A cumulative table on a device.
pub(super) struct Search {
    /// The starts, then the guide.
    pub(super) buffers: [Buffer; 2],
}

impl Search {
    /// The table whose entry `k` holds the numbers from `starts[k]` on. The first starts at zero.
    pub(super) fn new(mut starts: Vec<f64>, device: &dyn Device) -> Result<Self> {
        let length = (8 * starts.len()).next_power_of_two();
        starts.push(f64::INFINITY);
        let mut entry = 0;
        let guide = (1..=length).map(|cell| {
            let first = entry;
            while starts[entry as usize + 1] <= cell as f64 / length as f64 {
                entry += 1;
            }
            first << ROUND_BITS | (u32::BITS - u32::leading_zeros(entry - first))
        });
        let guide = device.upload(Array::U32(guide.collect()))?;
        Ok(Self { buffers: [device.upload(Array::F64(starts))?, guide] })
    }

    /// The argument that [`find`] needs.
    pub(super) fn length(&self) -> f64 {
        self.buffers[1].len() as f64
    }
}

/// The entry that holds `u`, in the table whose buffers are those from `buffer` on.
pub(super) fn find(u: Real, buffer: usize, length: Real) -> Int {
    let guide = Int::from_node(Node::lookup(buffer + 1, Type::U32, (u * length).to_u32()));
    let rounds = guide & ((1 << ROUND_BITS) - 1);
    let stride = (Int::from(1) << rounds) >> 1;
    let [entry, _] = fold(rounds, [guide >> ROUND_BITS, stride], |_, [entry, stride]| {
        let later = entry + stride;
        [Real::lookup(buffer, later).le(u).select_int(later, entry), stride >> 1]
    });
    entry
}

/// The share of the total that lies before each of `weights`, and last 1.
pub(super) fn cumulative(weights: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut total = 0.0;
    let running = weights.map(|weight| {
        total += weight;
        total
    });
    let sums: Vec<f64> = std::iter::once(0.0).chain(running).collect();
    sums.into_iter().map(|sum| sum / total).collect()
}
