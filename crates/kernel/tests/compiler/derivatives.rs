use std::sync::Arc;

use hessia_kernel::{
    Array, Buffer, Derivatives, Int, Real, Routine, Scalar, Summand, Total, Wanted, branch,
    derivative, fold, math, sum, trace,
};

use crate::{assert_matches_differences, assert_near};

const DATA: [f64; 5] = [-1.3, -0.4, 0.2, 0.9, 1.7];

/// The sum of `term(x, arguments)` over [`DATA`].
fn total(count: usize, term: impl FnOnce(Real, &[Real]) -> Real) -> Total {
    trace(|| {
        let term = term(Real::column(0), &(0..count).map(Real::argument).collect::<Vec<_>>());
        let summand = Summand { term, constant: 0.0.into(), residual: Some(term) };
        Total::new(summand, &(0..count).map(|_| true).collect(), Wanted::Hessian, Arc::new(Scalar))
    })
}

fn evaluate(total: &Total, wanted: Wanted, at: &[f64]) -> Derivatives {
    total
        .evaluate(wanted, (DATA.len(), 1.0), at, &[&Buffer::from(Array::F64(DATA.into()))])
        .unwrap()
}

#[track_caller]
fn check(at: &[f64], term: impl FnOnce(Real, &[Real]) -> Real) {
    let total = total(at.len(), term);
    assert!(evaluate(&total, Wanted::Hessian, at).is_finite());
    assert_matches_differences(at, |at| evaluate(&total, Wanted::Hessian, at));
}

#[test]
fn a_gaussian_has_its_textbook_derivatives() {
    let total = total(2, |x, p| 0.5 * ((x - p[0]) / p[1]).squared() + p[1].ln());
    let (mean, sigma) = (0.3, 1.4_f64);
    let moment = |k: i32| DATA.iter().map(|x| (x - mean).powi(k)).sum::<f64>() / sigma.powi(k);
    let found = evaluate(&total, Wanted::Hessian, &[mean, sigma]);
    let gradient = [-moment(1), moment(0) - moment(2)].map(|g| g / sigma);
    let hessian = [moment(0), 2.0 * moment(1), 2.0 * moment(1), 3.0 * moment(2) - moment(0)];
    found.gradient.iter().zip(gradient).for_each(|(&a, b)| assert_near(a, b, 1e-14));
    found.matrix.iter().zip(hessian).for_each(|(&a, b)| assert_near(a, b / sigma.powi(2), 1e-14));
    let outer = evaluate(&total, Wanted::Outer, &[mean, sigma]).matrix;
    assert_near(outer[1], (moment(3) - moment(1)) / sigma.powi(2), 1e-14);
}

#[test]
fn random_formulas_match_differences() {
    for seed in 1..=300_u64 {
        let mut state = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let mut below = move |limit: usize| {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) as usize % limit
        };
        check(&[0.71, -0.43, 1.19, 0.37, -0.83, 0.59], |x, p| {
            let mut pool = [&[x, x.squared(), 0.77.into()], p].concat();
            for _ in 0..24 {
                let [a, b, c] = [0; 3].map(|_| pool[below(pool.len())]);
                pool.push(match below(13) {
                    0 => a + b,
                    1 => a - 0.6 * b,
                    2 | 3 => a * b,
                    4 => a / (1.5 + b.squared()),
                    5 => a.sin().exp(),
                    6 => (0.5 + a.squared()).ln(),
                    7 => a.mul_add(b, c).cos(),
                    8 => (a - 0.0137).gt(0.0).select((a + 0.2).sqrt() * b, c),
                    9 => branch(a.lt(0.0411), b * c, (a + 0.3).ln()),
                    10 => a.max(b + 0.0173) - (c + 0.0291).abs(),
                    11 => math::erf(a) * math::pow(1.0 + b.squared(), c.sin()),
                    _ => sum(3, |i| (a * i.to_f64() + b).sin()),
                });
            }
            pool[pool.len() - 8..].iter().copied().sum::<Real>().sin()
        });
    }
}

#[test]
fn the_side_not_taken_leaks_no_nan() {
    check(&[0.1, 2.0], |x, p| x.gt(p[0]).select((x - p[0]).sqrt() * p[1], p[1].squared()));
    check(&[-0.5, 2.0], |x, p| {
        p[0].gt(0.0).select(p[0].ln() * (x * p[1]).exp(), x * p[1].squared())
    });
    check(&[-0.5, 2.0], |x, p| {
        x.gt(9.0).select(p[0].sqrt() * (x * p[1]).exp(), x * p[1].squared())
    });
    check(&[-0.5, 2.0], |x, p| x * p[0].gt(0.0).select(p[0].sqrt() * p[1], p[1] * p[0]));
}

#[test]
fn ragged_nested_sums_and_folds_match_differences() {
    check(&[0.4, 0.8], |x, p| {
        sum(Int::item() + 1, |i| {
            sum(i + 2, |j| (p[0] * j.to_f64() + x).cos()).squared() * p[1].exp()
        })
    });
    check(&[0.4, 0.8, 0.3], |x, p| {
        let [a, b] = fold(Int::item() + 2, [x, p[2]], |_, [a, b]| {
            let [inner] = fold(2, [b], |_, [c]| [(c * p[1] + a).sin()]);
            [inner * p[0], a.cos()]
        });
        a * b
    });
}

#[test]
fn a_third_derivative_of_a_fold_is_exact() {
    let routine = trace(|| {
        let x = Real::argument(0);
        let [power] = fold(5, [Real::from(1.0)], |_, [power]| [power * x]);
        Routine::new(&[derivative(derivative(derivative(power, x), x), x)])
    });
    assert_eq!(routine.run(&[2.0]), [240.0]);
}

#[test]
fn the_code_of_a_mixture_grows_in_proportion() {
    let size = |count: usize| {
        let bell = |x: Real, p: &[Real]| p[0] * (-0.5 * ((x - p[1]) / p[2]).squared()).exp() / p[2];
        total(3 * count, |x, p| p.chunks(3).map(|p| bell(x, p)).sum::<Real>().ln()).size() as f64
    };
    assert!(size(80) < 4.1 * size(20), "{} and {}", size(20), size(80));
}
