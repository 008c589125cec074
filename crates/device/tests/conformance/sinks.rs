//! Sums, Gram matrices, stores, bins and lists.

use hessia_kernel::{Array, Int, Kernel, Real, Sink, Traced, trace};

use crate::harness::{Inputs, Random, agrees_with_scalar, awkward_sizes, on_each_device};

fn rows(count: usize, x: Real, y: Real) -> Vec<Real> {
    (0..count).map(|k| x * (1.0 / (k + 2) as f64) + y * (k as f64).cos()).collect()
}

#[test]
fn every_sink_at_every_size() {
    let kernel = trace(|| {
        let (x, y, a, item) = (Real::column(0), Real::column(1), Real::argument(0), Int::item());
        let (u, v) = (rows(7, x, y), rows(7, y, x));
        let mixed = vec![x, a, 1.0.into(), x * y, x];
        let real = [
            Sink::Sum(x),
            Sink::Sum(a),
            Sink::Sum(1.0.into()),
            Sink::Dot(x, y),
            Sink::Gram { left: u.clone(), right: u.clone(), lower: true },
            Sink::Dot(x, x),
            Sink::Dot(a, y),
            Sink::Dot(a, a),
            Sink::Gram { left: u.clone(), right: v.clone(), lower: true },
            Sink::Gram { left: u[..2].to_vec(), right: v.clone(), lower: false },
            Sink::Gram { left: mixed.clone(), right: u[..3].to_vec(), lower: false },
            Sink::Gram { left: mixed.clone(), right: mixed, lower: true },
            Sink::Gram { left: vec![], right: vec![], lower: true },
            Sink::Sum(x),
            Sink::Store(x),
            Sink::Store(a),
            Sink::Store((x * y).to_f32()),
        ];
        let mut sinks: Vec<_> = real.iter().map(|sink| sink.map(Real::node)).collect();
        let index = (x.abs() * 12.0).to_u32().node();
        sinks.extend([
            Sink::Store(item.node()),
            Sink::Store((item * item).to_u32().node()),
            Sink::Bin { index, amount: y.to_bits().node() },
            Sink::Bin { index: Int::from(0).node(), amount: Int::wide(1).node() },
            Sink::Bin { index: item.to_u32().node(), amount: item.node() },
            Sink::Bin { index, amount: item.node() },
            Sink::Append {
                when: x.lt(y * y - 0.5).node(),
                row: vec![item.node(), x.node(), y.to_f32().node(), index, a.node()],
            },
            Sink::Append { when: a.gt(0.0).node(), row: vec![y.node()] },
            Sink::Append { when: x.gt(2.0).node(), row: vec![index] },
        ]);
        Kernel::new(&sinks)
    });
    let mut random = Random(3);
    let buffers = [(); 2].map(|()| random.column(100_003, -1.0, 1.0));
    let inputs =
        Inputs { items: 100_003, arguments: &[0.7], buffers: &buffers, bins: &[10, 1, 90_000, 0] };
    agrees_with_scalar(&kernel, &awkward_sizes(inputs));
}

#[test]
fn a_gram_matrix_of_120_rows() {
    let kernel = trace(|| {
        let left = rows(120, Real::column(0), Real::column(1));
        let right = left.iter().map(|&row| row * Real::column(0)).collect();
        Kernel::new(&[Sink::Gram { left, right, lower: true }])
    });
    let mut random = Random(4);
    let buffers = [(); 2].map(|()| random.column(1301, -1.0, 1.0));
    let inputs = Inputs { buffers: &buffers, ..Inputs::default() };
    agrees_with_scalar(&kernel, &[5, 1301].map(|items| Inputs { items, ..inputs }));
}

#[test]
fn sums_see_the_items_and_nothing_beyond() {
    let kernel = trace(|| {
        let (x, left) = (Real::column(0), Real::argument(0) - Int::item().to_f64());
        // Infinite for the item after the last, and NaN from there on.
        let edge = left.sqrt().recip();
        let gram = Sink::Gram { left: vec![x, edge], right: vec![x, edge], lower: true };
        Kernel::new(&[Sink::Sum(x), Sink::Sum(edge), Sink::Dot(edge, x), gram])
    });
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    for items in [5, 40_001] {
        let columns = [[1.0, 1.0], [inf, 1.0], [1.0, -inf], [inf, -inf], [nan, 1.0]].map(|ends| {
            let mut values = [vec![0.5; items], vec![nan; 300]].concat();
            [values[0], values[items - 1]] = ends;
            [Array::F64(values)]
        });
        let inputs = Inputs { items, arguments: &[items as f64], ..Inputs::default() };
        agrees_with_scalar(
            &kernel,
            &columns.each_ref().map(|buffers| Inputs { buffers, ..inputs }),
        );
    }
}

#[test]
fn rounding_does_not_grow_with_the_number_of_items() {
    let kernel = trace(|| {
        let (item, tenth) = (Int::item(), Real::argument(0));
        // A running sum would stand at 2⁶⁰, where whole blocks of tenths are lost.
        let large = Real::from(2f64.powi(60));
        let ends = item
            .equals(0)
            .select(large, item.equals(Real::argument(1).to_u64()).select(-large, tenth));
        Kernel::new(&[Sink::Sum(tenth), Sink::Sum(item.to_f64()), Sink::Sum(ends * 1e-4)])
    });
    let items = 3_000_017;
    let n = items as f64;
    on_each_device(&kernel, |subject| {
        let sums =
            subject.run(Inputs { items, arguments: &[0.1, n - 1.0], ..Inputs::default() }).sums;
        let label = subject.label;
        assert!((sums[0] / (0.1 * n) - 1.0).abs() < 3e-14, "{label}: {}", sums[0]);
        assert_eq!(sums[1], n * (n - 1.0) / 2.0, "{label}");
        // Only the terms that share a block with a large one may be lost.
        assert!((sums[2] / (1e-5 * n) - 1.0).abs() < 0.03, "{label}: {}", sums[2]);
    });
}

#[test]
fn contracted_kernels_agree() {
    let kernel = trace(|| {
        let (x, y, a) = (Real::column(0), Real::column(1), Real::argument(0));
        let series: Vec<Real> = (1..=19).map(|k| a / f64::from(k)).collect();
        let linear: Real = rows(11, x, y).iter().zip(&series).map(|(&row, &c)| row * c).sum();
        let polynomials = [2, 3, 6, 19].map(|terms| x.polynomial(&series[..terms]));
        let narrow = x.to_f32().polynomial(&[0.5, 0.25, -0.3, 0.7, 0.1]);
        let others = [narrow, linear, x * y - a, a - y * y, x * x * y * a, (x - a) * 0.3];
        let stores = polynomials.into_iter().chain(others).map(Sink::Store);
        let sums = [Sink::Sum(linear * x), Sink::Sum(linear * y), Sink::Sum(linear)];
        Kernel::new(&stores.chain(sums).collect::<Vec<_>>()).contracted()
    });
    let mut random = Random(5);
    let buffers = [(); 2].map(|()| random.column(2003, -1.0, 1.0));
    let inputs = Inputs { items: 2003, arguments: &[0.7], buffers: &buffers, bins: &[] };
    agrees_with_scalar(&kernel, &awkward_sizes(inputs));
}
