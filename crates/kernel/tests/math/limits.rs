//! Infinite arguments, the ends of domains and values that are exact.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, PI};

use hessia_kernel::{Real, Routine, math, trace};

use crate::functions::{call, with_derivatives};

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

fn evaluate(name: &str, point: &[f64]) -> Vec<f64> {
    let routine = trace(|| {
        let x: Vec<Real> = (0..point.len()).map(Real::argument).collect();
        Routine::new(&with_derivatives(call(name, &x), &x))
    });
    routine.run(point)
}

fn agrees(result: f64, expected: f64) -> bool {
    let is_near = expected.is_finite() && (result - expected).abs() <= 1e-15 * expected.abs();
    is_near || result == expected || result.is_nan() && expected.is_nan()
}

/// Checks the value and as many derivatives as are given.
#[track_caller]
fn check(name: &str, point: &[f64], expected: &[f64]) {
    let results = evaluate(name, point);
    let all_agree = results.iter().zip(expected).all(|(&a, &b)| agrees(a, b));
    assert!(all_agree, "{name}{point:?} gives {results:?}, not {expected:?}");
}

#[test]
fn infinite_arguments_give_the_limits() {
    let (flat, steep) = (|y| [y, 0.0, 0.0], [INF; 3]);
    let both_ends = [
        ("exp_m1", flat(-1.0), steep),
        ("exprel", flat(0.0), steep),
        ("ln_exprel", flat(-INF), [INF, 1.0, 0.0]),
        ("cbrt", flat(-INF), flat(INF)),
        ("sign", flat(-1.0), flat(1.0)),
        ("atan", flat(-FRAC_PI_2), flat(FRAC_PI_2)),
        ("sinh", [-INF, INF, -INF], steep),
        ("cosh", [INF, -INF, INF], steep),
        ("tanh", flat(-1.0), flat(1.0)),
        ("asinh", flat(-INF), flat(INF)),
        ("erf", flat(-1.0), flat(1.0)),
        ("erfc", flat(2.0), flat(0.0)),
        ("erfcx", [INF, -INF, INF], flat(0.0)),
        ("ln_normal_cdf", [-INF, INF, -1.0], flat(0.0)),
        ("sine_integral", flat(-FRAC_PI_2), flat(FRAC_PI_2)),
    ];
    for (name, below, above) in both_ends {
        check(name, &[-INF], &below);
        check(name, &[INF], &above);
    }
    for name in ["bessel_j0", "bessel_j1", "bessel_j5", "jinc", "sinc", "spherical_j1c"] {
        check(name, &[-INF], &flat(0.0));
        check(name, &[INF], &flat(0.0));
    }
    for name in ["ln_1p", "acosh", "digamma"] {
        check(name, &[INF], &flat(INF));
    }
    check("ln_gamma", &[INF], &[INF, INF, 0.0]);
    check("gamma", &[INF], &steep);
    check("ln_exprel", &[1e300], &[1e300, 1.0, 0.0]);
    for point in [[INF, 0.0], [-INF, 0.01], [INF, 1.0], [1.0, INF], [INF, INF]] {
        check("faddeeva_re", &point, &[0.0; 6]);
        check("faddeeva_im", &point, &[0.0; 6]);
    }
    check("hypot", &[-INF, 1.0], &[INF, -1.0, 0.0, 0.0, 0.0, 0.0]);
    check("atan2", &[INF, INF], &[FRAC_PI_4, 0.0, 0.0, 0.0, 0.0, 0.0]);
    check("log_add_exp", &[-INF, 2.0], &[2.0, 0.0, 1.0, 0.0, 0.0, 0.0]);
    check("log_add_exp", &[-INF, -INF], &[-INF, 0.5, 0.5]);
    check("log_add_exp", &[INF, INF], &[INF]);
    check("gamma_p", &[0.5, INF], &[1.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    check("gamma_p", &[50.0, INF], &[1.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    check("gamma_p", &[INF, 3.0], &[0.0; 6]);
}

#[test]
fn domains_end_in_limits_and_then_nan() {
    let ends = [
        ("ln_1p", -1.0, -INF, -2.0),
        ("asin", 1.0, FRAC_PI_2, 1.5),
        ("acos", -1.0, PI, -1.5),
        ("acosh", 1.0, 0.0, -1e10),
        ("atanh", -1.0, -INF, 1.5),
        ("normal_quantile", 0.0, -INF, -0.1),
        ("normal_quantile", 1.0, INF, 1.1),
        ("gamma", 0.0, INF, -3.0),
    ];
    for (name, end, limit, outside) in ends {
        check(name, &[end], &[limit]);
        check(name, &[outside], &[NAN]);
    }
    for pole in [0.0, -3.0, -1e300] {
        check("ln_gamma", &[pole], &[INF]);
    }
    check("normal_quantile", &[5e-324], &[-38.467_405_617_144_35]);
    check("cbrt", &[0.0], &[0.0, INF]);
    check("hypot", &[0.0, 0.0], &[0.0; 6]);
    check("atan2", &[0.0, 0.0], &[0.0; 6]);
    check("atan2", &[0.0, -1.0], &[PI]);
    check("atan2", &[-0.0, -1.0], &[-PI]);
    check("gamma_p", &[1.0, 0.0], &[0.0, 0.0, 1.0, 0.0, -INF, -1.0]);
    check("gamma_p", &[2.0, 0.0], &[0.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
    check("gamma_p", &[20.0, 0.0], &[0.0; 6]);
    check("gamma_p", &[0.0, 1.0], &[1.0]);
    for outside in [[-0.5, 1.0], [1.0, -1.0], [1e14, 1e14]] {
        check("gamma_p", &outside, &[NAN]);
    }
}

#[test]
fn familiar_values_are_exact() {
    for name in ["exprel", "erfc", "erfcx", "bessel_j0", "jinc", "sinc", "spherical_j1c"] {
        assert_eq!(evaluate(name, &[0.0])[0], 1.0, "{name}");
    }
    for (name, x) in [("ln_gamma", 1.0), ("ln_gamma", 2.0), ("normal_quantile", 0.5), ("sign", 0.0)]
    {
        assert_eq!(evaluate(name, &[x])[0], 0.0, "{name}");
    }
    assert_eq!(evaluate("gamma", &[21.0])[0], (1..=20).product::<u64>() as f64);
}

#[test]
fn normal_mass_takes_infinite_and_equal_ends() {
    for x in [-1e4, -50.0, -1.0, 0.0, 3.0, 30.0, 50.0] {
        let [f, slope, bend] = evaluate("ln_normal_cdf", &[x])[..] else { unreachable!() };
        let below = (evaluate("ln_normal_mass", &[-INF, x]), [f, 0.0, slope, 0.0, 0.0, bend]);
        let above = (evaluate("ln_normal_mass", &[-x, INF]), [f, -slope, 0.0, bend, 0.0, 0.0]);
        for (results, expected) in [below, above] {
            let is_near = |(a, b): (&f64, f64)| (a - b).abs() <= 1e-14 * b.abs();
            assert!(results.iter().zip(expected).all(is_near), "{x}: {results:?}, {expected:?}");
        }
    }
    check("ln_normal_mass", &[-INF, INF], &[0.0; 6]);
    check("ln_normal_mass", &[0.0, INF], &[-LN_2]);
    for end in [-INF, -50.0, 0.0, 1.0, INF] {
        check("ln_normal_mass", &[end, end], &[-INF]);
    }
    check("ln_normal_mass", &[1.0, -2.0], &[NAN]);
}

#[test]
fn powers_follow_the_c_library() {
    let routine = trace(|| Routine::new(&[math::pow(Real::argument(0), Real::argument(1))]));
    let bases = [-INF, -2.5, -1.0, -0.5, 0.0, 0.5, 1.0, 2.5, 1e300, INF, NAN];
    let powers = [-INF, -3.0, -2.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0, 1e300, INF, NAN];
    for (x, y) in bases.into_iter().flat_map(|x| powers.map(|y| (x, y))) {
        let result = routine.run(&[x, y])[0];
        assert!(agrees(result, x.powf(y)), "{x}^{y} gives {result}");
    }
}

#[test]
fn powers_of_zero_have_their_finite_derivatives() {
    check("pow", &[0.0, 2.5], &[0.0; 6]);
    check("pow", &[0.0, 2.0], &[0.0, 0.0, 0.0, 2.0, 0.0, 0.0]);
    check("pow", &[0.0, 1.0], &[0.0, 1.0, 0.0, 0.0, -INF, 0.0]);
    check("pow", &[0.0, 0.5], &[0.0, INF, 0.0, -INF, -INF, 0.0]);
    check("pow", &[0.0, 0.0], &[1.0, 0.0]);
}

#[test]
fn constant_powers_agree_with_variable_ones() {
    for y in [-2.5, -2.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.5, 3.0, 0.3, 33.0] {
        let routine = trace(|| {
            let x = Real::argument(0);
            Routine::new(&with_derivatives(math::pow(x, y), &[x]))
        });
        for x in [0.0, 1.2, -1.2].into_iter().filter(|&x| x != 0.0 || y >= 0.0) {
            let general = evaluate("pow", &[x, y]);
            for (result, expected) in
                routine.run(&[x]).into_iter().zip([0, 1, 3].map(|k| general[k]))
            {
                assert!(agrees(result, expected), "{x}^{y}: {result}, not {expected}");
            }
        }
    }
}
