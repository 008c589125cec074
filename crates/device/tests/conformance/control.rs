//! Branches and loops.

use hessia_kernel::{Int, Kernel, Real, Sink, Traced, branch, fold, sum, trace};

use crate::harness::{Inputs, Random, agrees_with_scalar, awkward_sizes, on_each_device};
use crate::operations::store;

#[test]
fn the_side_not_taken_leaks_nothing() {
    let kernel = trace(|| {
        let (x, a, item) = (Real::column(0), Real::argument(0), Int::item());
        let inner = branch(x.lt(-0.5), (-0.5 - x).sqrt(), (x + 0.5).sqrt() / (-x).sqrt());
        let nested = branch(x.gt(0.0), x.sqrt(), inner);
        // Whole tiles take one side.
        let late = branch(item.lt(700), (700.0 - item.to_f64()).sqrt(), x * a);
        let never = branch(x.gt(5.0), (x - 5.0).sqrt(), x);
        let uniform = branch(a.gt(0.0), x * a.sqrt(), x * (-a).sqrt());
        // The count is 2³² - 1 where the loop is not wanted.
        let count = x.gt(0.0).select(x * 9.0, 1e30).to_u32();
        let looped = branch(x.gt(0.0), sum(count, |i| i.to_f64() * x), a);
        let counted = branch(item.ge(300), sum(4, |i| (i.to_f64() + x).squared()), x);
        let values = [nested, late, never, uniform, looped, counted];
        Kernel::new(&[values.map(Sink::Store), values.map(Sink::Sum)].concat())
    });
    let buffers = [Random(6).column(2001, -1.0, 1.0)];
    let inputs = Inputs { items: 2001, arguments: &[2.0], buffers: &buffers, bins: &[] };
    let runs = [awkward_sizes(inputs), vec![Inputs { arguments: &[-2.0], ..inputs }]].concat();
    agrees_with_scalar(&kernel, &runs);
}

#[test]
fn folds_update_all_their_states_at_once() {
    let kernel = trace(|| {
        let (x, item) = (Real::column(0), Int::item().to_u32());
        let mut values = Vec::new();
        for count in [item & 15, Real::argument(0).to_u32(), Int::from(5)] {
            values.extend(fold(count, [x, x * x], |_, [a, b]| [b, a]).map(Real::node));
            let start = [x, 2.0.into(), Real::argument(0)];
            values.extend(fold(count, start, |_, [a, b, c]| [b, c, a]).map(Real::node));
            values.extend(fold(count, start, |_, [a, b, _]| [a + b, a, x]).map(Real::node));
            values.extend(fold(count, start, |_, [a, _, c]| [a * x, a * x, c]).map(Real::node));
            let fibonacci = fold(count, [item, 1.into(), 0.into()], |i, [a, b, _]| [b, a + b, i]);
            values.extend(fibonacci.map(Int::node));
            values.push(fold(count, [x.gt(0.0)], |_, [odd]| [!odd])[0].node());
            values.push(fold(count, [x.to_f32()], |i, [a]| [a * 0.5 + i.to_f32()])[0].node());
            let table = |i| Real::table(&[0.5, 1.5, -2.0, 4.0], i) * Real::argument(0) + 1.0;
            values.push(sum(count, |i| table(i) * sum(i, |j| table(i - j) * x)).node());
        }
        Kernel::new(&values.into_iter().map(store).collect::<Vec<_>>())
    });
    let buffers = [Random(7).column(1003, -1.0, 1.0)];
    let inputs = Inputs { items: 1003, arguments: &[7.0], buffers: &buffers, bins: &[] };
    let runs = [awkward_sizes(inputs), vec![Inputs { arguments: &[0.0], ..inputs }]].concat();
    agrees_with_scalar(&kernel, &runs);
}

/// The midpoint rule for `∫ f` from 0 to `end`.
fn midpoint(nodes: Int, end: Real, f: impl FnOnce(Real) -> Real) -> Real {
    let step = end / nodes.to_f64();
    step * sum(nodes, |i| f((i.to_f64() + 0.5) * step))
}

#[test]
fn a_ragged_nested_quadrature_has_its_closed_form() {
    use std::f64::consts::{PI, TAU};
    let kernel = trace(|| {
        let q = Real::column(0);
        // The rule is exact to rounding for periodic integrands, once the nodes resolve them.
        let bessel = |z: Real| {
            midpoint(z.abs().to_u32() + 12, PI.into(), |t| (z * t.sin()).cos()) * (1.0 / PI)
        };
        let integral = midpoint((q * 4.0).to_u32() + 24, TAU.into(), |t| bessel(2.0 * q * t.sin()));
        Kernel::new(&[Sink::Store(integral)])
    });
    let buffers = [Random(8).column(301, 0.0, 5.0)];
    on_each_device(&kernel, |subject| {
        let found = subject.run(Inputs { items: 301, buffers: &buffers, ..Inputs::default() });
        let found = found.stores[0].clone().into_f64();
        for (found, q) in found.into_iter().zip(buffers[0].clone().into_f64()) {
            // Neumann's integral: ∫ J₀(2q sin t) dt over a turn is 2π J₀(q)².
            let series = (1..40).rev().fold(1.0, |s, k| 1.0 - s * q * q / f64::from(4 * k * k));
            let expected = TAU * series * series;
            assert!((found - expected).abs() < 1e-12, "{}: {found} at {q}", subject.label);
        }
    });
}
