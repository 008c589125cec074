use std::f64::consts::PI;
use std::sync::Arc;

use hessia_kernel::quadrature::{Integrals, Range, Taken};
use hessia_kernel::{
    Array, Buffer, Derivatives, Real, Result, Scalar, Summand, Total, Wanted, math, trace,
};

use crate::{assert_matches_differences, assert_near};

const INF: f64 = f64::INFINITY;

/// The logarithm of an integral over the first columns. The next column is a condition, of 0.7.
struct Logarithm(Integrals, Total);

impl Logarithm {
    fn of(
        limits: &[(f64, f64)],
        count: usize,
        f: impl Fn(&[Real], &[Real]) -> Real,
    ) -> Result<Self> {
        trace(|| {
            let x: Vec<Real> = (0..=limits.len()).map(Real::column).collect();
            let range = |(&variable, &(a, b)): (&Real, &(f64, f64))| Range {
                variable,
                intervals: vec![(a.into(), b.into())],
            };
            let ranges: Vec<Range> = x.iter().zip(limits).map(range).collect();
            let mut integrals =
                Integrals::new((0..count).map(|_| true).collect(), 5, Arc::new(Scalar));
            let integrand = f(&x, &(0..count).map(Real::argument).collect::<Vec<_>>());
            let term = integrals.integrate(integrand, &ranges, &mut Taken::default())?.ln();
            let summand = Summand { term, constant: 0.0.into(), residual: None };
            let total =
                Total::new(summand, integrals.arguments(), Wanted::Hessian, Arc::new(Scalar));
            Ok(Self(integrals, total))
        })
    }

    fn at(&self, arguments: &[f64]) -> Derivatives {
        let columns = vec![Buffer::from(Array::F64(vec![0.7])); 5];
        let settled = self.0.settle(arguments, &columns, Wanted::Hessian).unwrap();
        assert_eq!(settled.fault, None);
        let buffers: Vec<&Buffer> = columns.iter().chain(&settled.rules).collect();
        settled.resolve(
            self.1.evaluate(Wanted::Hessian, (1, 1.0), &settled.arguments, &buffers).unwrap(),
        )
    }

    /// The number of integrals that are evaluated again for each set of arguments.
    fn moving(&self) -> usize {
        self.0.buffers() - 5
    }
}

#[track_caller]
fn check(
    limits: &[(f64, f64)],
    at: &[f64],
    expected: f64,
    f: impl Fn(&[Real], &[Real]) -> Real,
) -> usize {
    let logarithm = Logarithm::of(limits, at.len(), f).unwrap();
    assert_near(logarithm.at(at).value, expected.ln(), 1e-10);
    assert_matches_differences(at, |at| logarithm.at(at));
    logarithm.moving()
}

fn bell(x: Real, mean: Real, sigma: impl Into<Real>) -> Real {
    (-0.5 * ((x - mean) / sigma).squared()).exp()
}

#[test]
fn a_needle_on_a_flat_background_is_found() {
    let logarithm = Logarithm::of(&[(0.0, 1e3)], 2, |x, p| 1e-7 + bell(x[0], p[0], p[1])).unwrap();
    assert_near(logarithm.at(&[314.159, 1e-4]).value, (1e-4 + 1e-4 * (2.0 * PI).sqrt()).ln(), 1e-9);
}

#[test]
fn edges_that_move_are_differentiated() {
    check(&[(0.0, 2.0)], &[0.8, 3.0], 0.8 * 3.0 + 1.2, |x, p| x[0].lt(p[0]).select(p[1], 1.0));
    check(&[(-INF, INF)], &[0.3, 1.5], 3.0, |x, p| (-(x[0] - p[0]).abs() / p[1]).exp());
    let argus = |x: &[Real], p: &[Real]| {
        x[0].lt(p[0]).select(x[0] * (1.0 - (x[0] / p[0]).squared()).sqrt(), 0.0)
    };
    check(&[(0.0, 6.0)], &[5.29], 5.29 * 5.29 / 3.0, argus);
    check(&[(-2.0, 2.0); 2], &[1.3], PI * 1.3, |x, p| {
        (x[0].squared() + x[1].squared()).lt(p[0]).select(1.0, 0.0)
    });
}

#[test]
fn singular_ends_and_endless_ranges_converge() {
    check(&[(-1.0, 1.0)], &[], PI, |x, _| (1.0 - x[0].squared()).sqrt().recip());
    check(&[(0.0, 1.0)], &[-0.3], 1.0 / 0.7, |x, p| math::pow(x[0], p[0]));
    check(&[(-INF, INF)], &[2.0, 0.5], 2.0 * PI, |x, p| {
        ((x[0] - p[0]).squared() + p[1].squared()).recip()
    });
    check(&[(0.0, INF)], &[], 1e-12, |x, _| (x[0] * -1e12).exp());
    check(&[(0.0, INF)], &[], 1e6, |x, _| (x[0] * -1e-6).exp());
}

#[test]
fn an_integrand_may_be_far_too_small_for_a_float() {
    let logarithm = Logarithm::of(&[(5000.0, 5600.0)], 1, |x, p| (p[0] * x[0]).exp()).unwrap();
    assert_near(logarithm.at(&[-0.2]).value, -1000.0 + 5.0_f64.ln(), 1e-14);
}

#[test]
fn jumps_that_cannot_be_solved_for_are_searched_for() {
    check(&[(0.0, 10.0)], &[], 2.0 * PI, |x, _| x[0].sin().gt(0.0).select(1.0, 0.0));
    check(&[(0.0, 3.3)], &[], 3.9, |x, _| x[0].floor());
    let moving = Logarithm::of(&[(0.0, 10.0)], 1, |x, p| x[0].sin().gt(p[0]).select(1.0, 0.0));
    assert!(moving.err().unwrap().to_string().contains("cannot be solved"));
}

#[test]
fn integrands_are_factored() {
    let linear = |x: &[Real], p: &[Real]| {
        1.0 + p[0] * x[0] * x[1].sin() * x[2].squared() + p[1] * (x[0] + x[2])
    };
    let expected = 1.0 + 0.5 * (1.0 - 1.0_f64.cos()) / 6.0 + 0.25;
    assert_eq!(check(&[(0.0, 1.0); 3], &[0.5, 0.25], expected, linear), 0);
    let decays = |x: &[Real], p: &[Real]| (-p[0] * x[0] - p[1] * x[1] - p[0] * x[2] - x[3]).exp();
    assert_eq!(check(&[(0.0, INF); 4], &[2.0, 4.0], 1.0 / 16.0, decays), 3);
}

#[test]
fn what_does_not_factor_is_integrated_whole() {
    let ridge =
        |x: &[Real], p: &[Real]| bell(x[0], 0.0.into(), 1.0) * bell(x[1], p[0] * x[0], p[1]);
    assert_eq!(check(&[(-12.0, 12.0); 2], &[0.6, 0.2], 0.4 * PI, ridge), 1);
    // Its terms diverge.
    check(&[(0.0, 1.0)], &[2.0], 2.0 + 2.0 * 1.317_902_151_454_404, |x, p| {
        p[0] + (p[0] * x[0].exp() - p[0]) / x[0]
    });
}

#[test]
fn an_integral_may_depend_on_the_item() {
    let expected = 0.7 * 1.2 * (2.0 * PI).sqrt();
    check(&[(-20.0, 20.0)], &[0.3, 1.2], expected, |x, p| bell(x[0], p[0], p[1] * x[1]));
}

#[test]
fn divergence_is_an_error() {
    for limits in [(0.0, 1.0), (1.0, INF)] {
        assert!(Logarithm::of(&[limits], 0, |x, _| x[0].recip()).is_err());
    }
    assert!(Logarithm::of(&[(0.0, INF)], 0, |_, _| 1.0.into()).is_err());
}
