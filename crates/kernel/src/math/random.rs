//! Random numbers that are functions of where they are used, and so the same on every device.

use crate::{Int, Real};

/// The generator Philox4x32-10: four random `u32`s for each counter and key.
///
/// Salmon, Moraes, Dror and Shaw, *Parallel random numbers: as easy as 1, 2, 3* (SC11).
pub fn philox(counter: [Int; 4], key: [Int; 2]) -> [Int; 4] {
    const MULTIPLIERS: [u32; 2] = [0xD251_1F53, 0xCD9E_8D57];
    const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
    (0..10).fold(counter.map(Int::to_u32), |[a, b, c, d], round| {
        let key = [0, 1].map(|k| key[k].to_u32() + KEY_STEPS[k].wrapping_mul(round));
        [
            c.mul_high(MULTIPLIERS[1]) ^ (b ^ key[0]),
            c * MULTIPLIERS[1],
            a.mul_high(MULTIPLIERS[0]) ^ (d ^ key[1]),
            a * MULTIPLIERS[0],
        ]
    })
}

/// The random numbers of one item.
#[derive(Clone, Copy, Debug)]
pub struct Random {
    key: [Int; 2],
    item: Int,
}

impl Random {
    /// A seed as two arguments of a kernel, which reads each with `Real::argument(k).to_u32()`.
    pub fn key(seed: u64) -> [f64; 2] {
        [seed as u32, (seed >> 32) as u32].map(f64::from)
    }

    /// The numbers of `item`, a `u64`, under the two `u32` halves of a seed.
    pub fn new(key: [Int; 2], item: Int) -> Self {
        Self { key, item: item.to_u64() }
    }

    /// Two independent `f64`s for each stream and draw. They are odd multiples of 2⁻⁵³, so they
    /// lie strictly between 0 and 1, and `1 − u` is exact.
    pub fn uniforms(self, stream: u32, draw: impl Into<Int>) -> [Real; 2] {
        let counter = [self.item, self.item >> 32, stream.into(), draw.into()];
        let [a, b, c, d] = philox(counter, self.key);
        [(a, b), (c, d)].map(|(high, low)| {
            let fine = ((low >> 11) | 1).to_f64() * 2f64.powi(-53);
            high.to_f64().mul_add(2f64.powi(-32), fine)
        })
    }
}
