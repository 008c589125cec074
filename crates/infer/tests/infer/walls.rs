use hessia_infer::interval;

use crate::toy::{INF, ONE_SIGMA, Random, Toy, bounded, close, free, grid};

pub fn slope(start: f64, data: &[f64]) -> Toy<1> {
    Toy::events([free("a", start)], data.to_vec(), |[a], x| -((a * x + 1.0) * 0.5).ln()).wall(
        &[-1.0, 1.0],
        true,
        |[a], x| a * x + 1.0,
    )
}

#[test]
fn a_density_stays_positive_where_no_event_lies() {
    let cost = slope(0.0, &[0.5, 0.5]);
    let result = cost.valid_fit();
    close(result.values[0], 1.0, 1e-7);
    close(result.nll, 0.575364, 1e-6);
    assert!(result.at_limit == ["a"] && result.errors[0].is_nan());
    assert!(result.warnings[0].contains("the margin is zero"));
    let (low, high) = interval(&cost, &result, "a", ONE_SIGMA).unwrap();
    close(low, 3.0 * (-0.25f64).exp() - 2.0, 1e-4);
    close(high, 1.0, 1e-7);
}

#[test]
fn an_invalid_start_is_backed_out_of() {
    for start in [2.0, -1e6] {
        let result = slope(start, &[-0.9, 0.9]).valid_fit();
        close(result.values[0], 0.0, 1e-4);
        close(result.nll, 1.386294, 1e-6);
    }
    let count = |n| Toy::new([n], |[n]| n - n.ln()).wall(&[0.0], false, |[n], _| n).fit();
    close(count(free("n", -0.5)).values[0], 1.0, 1e-4);
    close(count(free("n", 0.0)).nll, 1.0, 1e-8);
    let hopeless = count(bounded("n", -0.5, -1.0, -0.1));
    assert!(!hopeless.valid && hopeless.message.contains("the margin is negative"));
}

#[test]
fn no_events_give_a_yield_of_zero_with_an_interval() {
    let limited = Toy::new([bounded("n", 3.0, 0.0, INF)], |[n]| n);
    let walled = Toy::new([free("n", 3.0)], |[n]| n).wall(&[0.0], true, |[n], _| n);
    for cost in [limited, walled] {
        let result = cost.valid_fit();
        assert!(result.at_limit == ["n"] && result.errors[0].is_nan());
        let (low, high) = interval(&cost, &result, "n", ONE_SIGMA).unwrap();
        close(low, 0.0, 1e-7);
        close(high, 0.5, 1e-5);
    }
}

#[test]
fn errors_on_a_wall_lie_along_it() {
    let cost = Toy::new([free("a", 0.0), free("b", 0.1)], |[a, b]| {
        ((a - 2.0).squared() + (b - 1.0).squared()) * 0.5
    })
    .wall(&[0.0], true, |[a, b], _| -a - b + 1.0);
    let result = cost.valid_fit();
    close(result.values[0], 1.0, 1e-6);
    close(result.errors[0], 0.5f64.sqrt(), 1e-9);
    close(result.correlation()[1], -1.0, 1e-9);
    close(interval(&cost, &result, "a", ONE_SIGMA).unwrap().1, 1.0 + 0.5f64.sqrt(), 1e-4);
}

#[test]
fn a_curved_wall_gives_the_curvature() {
    let cost = Toy::new([free("a", 0.3), free("b", -0.5)], |[_, b]| b * -100.0).wall(
        &[0.0],
        true,
        |[a, b], _| -a * a - b * b + 1.0,
    );
    let result = cost.valid_fit();
    close(result.nll, -100.0, 1e-5);
    close(result.errors[0], 0.1, 1e-4);
}

#[test]
fn a_family_of_walls_converges() {
    let mut random = Random(4);
    for _ in 0..20 {
        // The tangents of the unit circle, and a target outside it.
        let (angle, far) = (3.0 * random.uniform(), 1.5 + 20.0 * random.uniform());
        let cost = Toy::new([free("a", 0.0), free("b", -0.5)], move |[a, b]| {
            (a - far * angle.cos()).squared() + (b - far * angle.sin()).squared()
        })
        .wall(&grid(-3.2, 3.2, 20_001), true, |[a, b], t| -a * t.cos() - b * t.sin() + 1.0);
        let result = cost.valid_fit();
        close(result.nll, (far - 1.0).powi(2), 1e-5);
        assert!(result.at_limit.is_empty() && result.calls.full < 60, "{result}");
    }
}
