use hessia_infer::FitResult;

use crate::dual::Dual;
use crate::toy::{INF, Random, Toy, bounded, close, free, grid};

#[track_caller]
fn is_flat(result: FitResult, names: &[&str]) {
    assert!(!result.valid && result.flat == names, "{result}");
    assert!(names.iter().all(|name| result.message.contains(name)));
}

#[test]
fn an_unused_parameter_is_named() {
    is_flat(Toy::new([free("a", 0.0), free("b", 1.0)], |[a, _]| (a - 1.0).squared()).fit(), &["b"]);
}

#[test]
fn straight_and_curved_valleys_are_named() {
    let mut random = Random(2);
    for _ in 0..100 {
        let parameters = ["a", "b", "c"].map(|name| free(name, 0.1 + 5.0 * random.uniform()));
        let sum =
            Toy::new(parameters.clone(), |[a, b, c]| (a + b - 3.0).squared() + (c - 1.0).squared());
        is_flat(sum.fit(), &["a", "b"]);
        let product = Toy::new(parameters.clone(), |[a, b, c]| a * b - (a * b).ln() * 50.0 + c * c);
        is_flat(product.fit(), &["a", "b"]);
        let squares =
            Toy::events(parameters, grid(0.0, 1.0, 7), |[a, b, c], x| a * b * x + c - x.exp());
        is_flat(squares.squares().fit(), &["a", "b"]);
    }
}

#[test]
fn a_polynomial_with_every_coefficient_free_is_flat() {
    let mut random = Random(3);
    for _ in 0..50 {
        let data = (0..300).map(|_| random.uniform().powf(0.8)).collect();
        let parameters = ["a", "b", "c"].map(|name| free(name, 0.5 + random.uniform()));
        let cost = Toy::events(parameters, data, |[a, b, c], x| {
            -((a + b * x + c * x * x) / (a + b / 2.0 + c / 3.0)).ln()
        });
        is_flat(cost.fit(), &["a", "b", "c"]);
    }
}

#[test]
fn an_infimum_at_infinity_is_no_minimum() {
    for start in [1.0, 40.0] {
        is_flat(Toy::new([free("a", start)], |[a]| (-a).exp()).fit(), &["a"]);
        is_flat(Toy::new([free("a", start)], |[a]| Dual::from(1.0) / a + 100.0).fit(), &["a"]);
        assert!(!Toy::new([free("a", start)], |[a]| -a.ln()).fit().valid);
        assert!(!Toy::new([free("a", start)], |[a]| -a).fit().valid);
    }
}

#[test]
fn a_yield_of_zero_leaves_its_shape_flat() {
    // The empty middle asks for a negative signal, wherever the narrow peak lies within its limits.
    let data = [grid(-5.0, -3.0, 20), grid(3.0, 5.0, 20)].concat();
    let term = |[signal, mean, background]: [Dual<3>; 3], x: f64| {
        let peak = (-(mean - x).squared() * 0.5).exp() * 0.4;
        (signal + background) / 40.0 - (signal * peak + background * 0.1).ln()
    };
    let parameters =
        |low| [bounded("s", 5.0, low, INF), bounded("mean", 0.2, -1.0, 1.0), free("b", 30.0)];
    let result = Toy::events(parameters(0.0), data.clone(), term).fit();
    assert_eq!(result.at_limit[0], "s");
    is_flat(result, &["mean"]);
    is_flat(
        Toy::events(parameters(-INF), data, term).wall(&[0.0], true, |[s, ..], _| s).fit(),
        &["mean"],
    );
}

#[test]
fn a_cubic_far_from_the_origin_is_not_flat() {
    let y = |x: f64| (x / 150.0).sin() + 0.1 * (x * x).sin();
    let cubic = |origin: f64, unit: f64| {
        let parameters = ["a", "b", "c", "d"].map(|name| free(name, 0.0));
        let residual = move |[a, b, c, d]: [Dual<4>; 4], x: f64| {
            let u = (x - origin) / unit;
            a + (b + (c + d * u) * u) * u - y(x)
        };
        let likelihood = Toy::events(parameters.clone(), grid(5000.0, 5600.0, 50), move |p, x| {
            residual(p, x).squared() * 0.5
        });
        close(likelihood.valid_fit().nll, 0.0, 1.0);
        Toy::events(parameters, grid(5000.0, 5600.0, 50), residual).squares().valid_fit()
    };
    let (raw, centred) = (cubic(0.0, 1.0), cubic(5300.0, 300.0));
    close(raw.nll, centred.nll, 1e-9);
    close(raw.errors[3] * 300f64.powi(3) / centred.errors[3], 1.0, 1e-3);
}
