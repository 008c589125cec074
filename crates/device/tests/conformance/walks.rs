//! Walks, whose items take different numbers of steps.

use hessia_kernel::{Int, Kernel, Real, Sink, Step, Traced, branch, sum, trace};

use crate::harness::{Inputs, Random, agrees_with_scalar, awkward_sizes, on_each_device};

/// Wellons's `lowbias32`.
fn hash(x: Int) -> Int {
    let x = (x ^ x >> 16) * 0x7feb_352d;
    let x = (x ^ x >> 15) * 0x846c_a68b;
    x ^ x >> 16
}

/// The gambler's ruin: steps of ±1 from 3 until 0 or 10.
pub fn ruin(limit: u32) -> Kernel {
    trace(|| {
        let (item, x) = (Int::item(), Real::column(0));
        let birth = [Int::from(3).node(), hash(item.to_u32()).node(), x.node(), x.lt(0.0).node()];
        let birth = [&birth[..], &[x.to_f32().node(), Real::from(1.0).to_f32().node()]].concat();
        Kernel::walk(&birth, limit, |number, state| {
            let (position, key) = (Int::from_node(state[0]), Int::from_node(state[1]));
            let (path, odd) = (Real::from_node(state[2]), Traced::from_node(state[3]));
            let up = hash(key + hash(number)).lt(1 << 31);
            let position = up.select_int(position + 1, position - 1);
            let path = branch(odd, path + sum(position & 3, |i| i.to_f64() * x), path * 0.5);
            let ended = position.equals(0) | position.equals(10);
            let count = |index: Int| Sink::Bin { index: index.node(), amount: Int::wide(1).node() };
            let row = vec![item.node(), number.node(), path.node(), state[4]];
            Step {
                next: vec![
                    position.node(),
                    state[1],
                    path.node(),
                    (!odd).node(),
                    state[5],
                    state[4],
                ],
                alive: !ended,
                sinks: vec![
                    count(position),
                    Sink::Append { when: (position.equals(7) | ended).node(), row },
                    count(number),
                    Sink::Append { when: number.equals(20).node(), row: vec![key.node()] },
                ],
            }
        })
    })
}

#[test]
fn walks_agree_step_for_step() {
    let buffers = [Random(9).column(9001, -1.0, 1.0)];
    let inputs = Inputs { items: 9001, arguments: &[], buffers: &buffers, bins: &[11, 50] };
    agrees_with_scalar(&ruin(40), &awkward_sizes(inputs));
}

#[test]
fn a_random_walk_has_its_closed_form() {
    let items = 30_011;
    let buffers = [Random(10).column(items, -1.0, 1.0)];
    on_each_device(&ruin(100_000), |subject| {
        let found =
            subject.run(Inputs { items, arguments: &[], buffers: &buffers, bins: &[11, 1] });
        let (visits, label, n) = (&found.bins[0], subject.label, items as f64);
        assert_eq!(visits[0] + visits[10], items as u64, "{label}");
        // A walk wins with probability 3/10, and lasts 3 · 7 steps with a variance of 392.
        let (wins, steps) = (visits[10] as f64 / n, visits.iter().sum::<u64>() as f64 / n);
        assert!((wins - 0.3).abs() < 4.0 * (0.21 / n).sqrt(), "{label}: {wins}");
        assert!((steps - 21.0).abs() < 4.0 * (392.0 / n).sqrt(), "{label}: {steps}");
        let list = &found.lists[0];
        let keys = (0..list[0].len()).map(|row| (list[0].word(row), list[1].word(row)));
        assert!(keys.is_sorted_by(|a, b| a < b), "{label}");
    });
}
