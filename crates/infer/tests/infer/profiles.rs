use hessia_infer::{contour, interval, profile, profile_points, scan};

use crate::toy::{INF, ONE_SIGMA, Toy, bounded, close, free};

/// Its profile in `a` is `a²/2`, and in `b` is `b²/4`.
fn tilted(low: f64) -> Toy<2> {
    Toy::new([bounded("a", 1.0, low, INF), free("b", 1.0)], |[a, b]| {
        (a * a + (b - a).squared()) * 0.5
    })
}

#[test]
fn a_signal_over_a_measured_background() {
    let cost = Toy::new([free("s", 1.0), free("b", 1.0)], |[s, b]| {
        s + b * 2.0 - (s + b).ln() * 9.0 - b.ln() * 4.0
    });
    let exact = |s: f64| {
        let b = (13.0 - 2.0 * s + ((13.0 - 2.0 * s).powi(2) + 32.0 * s).sqrt()) / 4.0;
        s + 2.0 * b - 9.0 * (s + b).ln() - 4.0 * b.ln()
    };
    let result = cost.valid_fit();
    for (cl, level) in [(ONE_SIGMA, 0.5), (0.997_300_203_936_74, 4.5)] {
        let (low, high) = interval(&cost, &result, "s", cl).unwrap();
        assert!(low < 5.0 && high > 5.0);
        close(exact(low) - exact(5.0), level, 1e-4);
        close(exact(high) - exact(5.0), level, 1e-4);
    }
    let points = profile_points(&cost, &result, "s", 3.0, 11).unwrap();
    let rises = profile(&cost, &result, "s", &points).unwrap();
    points.iter().zip(rises).for_each(|(&s, rise)| close(rise, exact(s) - exact(5.0), 1e-5));
}

#[test]
fn a_scan_holds_the_rest() {
    let cost = tilted(-INF);
    let result = cost.valid_fit();
    close(scan(&cost, &result, "a", &[2.0]).unwrap()[0], 4.0, 1e-6);
    close(profile(&cost, &result, "a", &[2.0]).unwrap()[0], 2.0, 1e-6);
}

#[test]
fn contours_follow_the_level_and_stop_at_limits() {
    let cost = tilted(-0.5);
    let points = contour(&cost, &cost.valid_fit(), "a", "b", 0.9, 24).unwrap();
    assert!(points.iter().any(|&[a, _]| a == -0.5));
    for [a, b] in points.into_iter().filter(|&[a, _]| a != -0.5) {
        assert!(a > -0.5);
        close(0.5 * (a * a + (b - a).powi(2)), 10f64.ln(), 1e-6);
    }
}

#[test]
fn an_open_ended_interval_is_infinite() {
    let cost = Toy::new([free("a", 0.3)], |[a]| ((-a).exp() - 1.0).squared() * 0.125);
    let (low, high) = interval(&cost, &cost.valid_fit(), "a", ONE_SIGMA).unwrap();
    close(low, -(3f64.ln()), 1e-4);
    assert_eq!(high, INF);
}

#[test]
fn a_lower_minimum_or_a_wrong_result_is_an_error() {
    let cost = Toy::new([free("a", 1.0)], |[a]| (a * a - 1.0).squared() * 0.2 + a * 0.2);
    let result = cost.valid_fit();
    assert!(profile(&cost, &result, "a", &[-1.0]).unwrap_err().to_string().contains("below"));
    assert!(interval(&cost, &result, "a", 68.0).is_err());
    assert!(interval(&tilted(-INF), &result, "a", 0.5).is_err());
    let flat = Toy::new([free("a", 1.0)], |[a]| a * 0.0);
    assert!(interval(&flat, &flat.fit(), "a", 0.5).unwrap_err().to_string().contains("valid fit"));
}

#[test]
fn intervals_are_rescaled_like_the_errors() {
    let mut weighted =
        Toy::events([free("m", 5.0)], vec![-1.0, 0.0, 2.0], |[m], x| (m - x).squared() * 0.5);
    weighted.weights = Some(vec![1.0, 2.0, 3.0]);
    let squares = Toy::events([free("m", 0.0)], vec![1e-9, 2e-9, 6e-9], |[m], y| m - y).squares();
    for cost in [weighted, squares] {
        let result = cost.valid_fit();
        let (low, high) = interval(&cost, &result, "m", ONE_SIGMA).unwrap();
        close((high - low) / result.errors[0], 2.0, 1e-5);
    }
}
