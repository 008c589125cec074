//! The generator's known answers and its statistics.

use hessia_kernel::math::{Random, philox};
use hessia_kernel::{Int, Real, Routine, sum, trace};

/// The known-answer vectors that the authors publish with Random123.
#[test]
fn philox_gives_the_published_answers() {
    let routine = trace(|| {
        let [a, b, c, d, k0, k1] = std::array::from_fn(|k| Real::argument(k).to_u32());
        Routine::new(&philox([a, b, c, d], [k0, k1]))
    });
    let cases: [([u32; 6], [u32; 4]); 3] = [
        ([0; 6], [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
        ([u32::MAX; 6], [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]),
        (
            [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0],
            [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
        ),
    ];
    for (input, output) in cases {
        assert_eq!(routine.run(&input.map(f64::from)), output.map(f64::from));
    }
}

/// The generator whose key and item are the first three arguments.
fn generator() -> Random {
    Random::new([0, 1].map(|k| Real::argument(k).to_u32()), Real::argument(2).to_u64())
}

/// The numbers for each seed, item and draw, in streams 0 and 1.
fn sample(places: impl Iterator<Item = [u64; 3]>) -> Vec<Vec<f64>> {
    let routine = trace(|| {
        let pairs = [0, 1].map(|stream| generator().uniforms(stream, Real::argument(3).to_u32()));
        Routine::new(pairs.as_flattened())
    });
    let run = |[seed, item, draw]: [u64; 3]| {
        routine.run(&[Random::key(seed), [item as f64, draw as f64]].concat())
    };
    places.map(run).collect()
}

/// Pearson's χ² over the unit square's 16 × 16 cells, in standard deviations from its mean.
fn unevenness(points: impl Iterator<Item = (f64, f64)>) -> f64 {
    let mut counts = [0.0; 256];
    points.for_each(|(x, y)| counts[(x * 16.0) as usize * 16 + (y * 16.0) as usize] += 1.0);
    let mean = counts.iter().sum::<f64>() / 256.0;
    let chi_squared: f64 = counts.iter().map(|n| (n - mean) * (n - mean) / mean).sum();
    (chi_squared - 255.0).abs() / 510f64.sqrt()
}

#[test]
fn numbers_are_uniform_and_independent_along_every_index() {
    let places: [fn(u64) -> [u64; 3]; 5] =
        [|k| [k, 0, 0], |k| [k << 32, 0, 0], |k| [1, k, 0], |k| [1, k << 32, 0], |k| [1, 0, k]];
    for place in places {
        let rows = sample((0..8192).map(place));
        assert!(unevenness(rows.iter().map(|u| (u[0], u[1]))) < 4.0, "the two of a draw");
        assert!(unevenness(rows.iter().map(|u| (u[0], u[2]))) < 4.0, "two streams");
        assert!(unevenness(rows.chunks(2).map(|u| (u[0][0], u[1][0]))) < 4.0, "neighbours");

        let mut sorted = rows.concat();
        sorted.sort_by(f64::total_cmp);
        let count = sorted.len() as f64;
        let gaps = sorted.iter().enumerate().map(|(k, u)| (u - k as f64 / count).abs());
        assert!(gaps.fold(0.0, f64::max) * count.sqrt() < 1.95, "Kolmogorov's test at 0.1%");
    }
}

#[test]
fn numbers_are_odd_multiples_with_52_fair_bits() {
    let numbers = sample((0..1024).map(|item| [7, item, 0])).concat();
    let multiples: Vec<u64> = numbers.iter().map(|u| (u * 2f64.powi(53)) as u64).collect();
    assert!(multiples.iter().all(|m| m % 2 == 1 && m >> 53 == 0));
    for bit in 1..53 {
        let ones = multiples.iter().filter(|&m| m >> bit & 1 == 1).count();
        assert!(ones.abs_diff(2048) < 4 * 32, "bit {bit} is set {ones} times in 4096");
    }
}

#[test]
fn a_loop_index_can_be_the_draw() {
    let routine = trace(|| Routine::new(&[sum(3, |draw: Int| generator().uniforms(0, draw)[0])]));
    let expected: f64 = sample((0..3).map(|draw| [9, 5, draw])).iter().map(|u| u[0]).sum();
    assert_eq!(routine.run(&[9.0, 0.0, 5.0]), [expected]);
}
