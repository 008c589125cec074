use hessia_infer::{FitOptions, GaussianConstraint, Parameter, fit};

use crate::toy::{INF, Random, Toy, bounded, close, free, grid};

fn gaussian(count: usize, unit: f64) -> (Toy<2>, f64, f64) {
    let mut random = Random(1);
    let data: Vec<f64> = (0..count).map(|_| unit * (3.0 + 2.0 * random.normal())).collect();
    let mean = data.iter().sum::<f64>() / count as f64;
    let sigma = (data.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count as f64).sqrt();
    let parameters = [free("mean", -4.0 * unit), free("sigma", 20.0 * unit)];
    (Toy::events(parameters, data, |[m, s], x| ((m - x) / s).squared() * 0.5 + s.ln()), mean, sigma)
}

#[test]
fn a_gaussian_fits_in_any_units() {
    let passes = [1e-20, 1.0, 1e20].map(|unit| {
        let (cost, mean, sigma) = gaussian(200, unit);
        let result = cost.valid_fit();
        close(result.values[0], mean, 1e-5 * unit);
        close(result.values[1], sigma, 1e-5 * unit);
        close(result.errors[0], sigma / 200f64.sqrt(), 1e-5 * unit);
        close(result.errors[1], sigma / 20.0, 1e-5 * unit);
        result.calls
    });
    assert_eq!(passes, [passes[0]; 3]);
}

#[test]
fn a_large_sample_takes_few_full_passes() {
    let (cost, mean, sigma) = gaussian(100_000, 1.0);
    let result = cost.valid_fit();
    close(result.values[0], mean, 2e-3 * result.errors[0]);
    close(result.values[1], sigma, 2e-3 * result.errors[1]);
    assert!(result.calls.full <= 3 && result.calls.thinned > 0, "{result}");
}

#[test]
fn a_misleading_subsample_does_not_spoil_the_fit() {
    // The subsample sees only the rows at 10, where the whole has a shallower minimum.
    let data = (0..32_000).map(|row| if row % 16 == 0 { 10.0 } else { 0.0 }).collect();
    let cost = Toy::events([free("a", 0.3)], data, |[a], x| ((a - x).squared() * 50.0 + 1.0).ln());
    close(cost.valid_fit().values[0], 0.0, 0.01);
}

#[test]
fn a_start_on_a_saddle_leaves_it() {
    let cost = Toy::new([free("a", 0.0), free("b", 0.0)], |[a, b]| {
        (a * b - 1.0).squared() + (a - b).squared()
    });
    close(cost.valid_fit().nll, 0.0, 1e-8);
    for (low, high, best) in [(0.0, INF, 1.0), (-INF, 0.0, -1.0)] {
        let cost = Toy::new([bounded("w", 0.0, low, high)], |[w]| (w * w - 1.0).squared());
        close(cost.valid_fit().values[0], best, 1e-4);
    }
}

#[test]
fn rosenbrocks_valley_with_and_without_a_limit() {
    let valley = |a| {
        Toy::new([a, free("b", 1.0)], |[a, b]| (a - 1.0).squared() + (b - a * a).squared() * 100.0)
    };
    close(valley(free("a", -1.2)).valid_fit().values[1], 1.0, 1e-4);
    let result = valley(bounded("a", -1.2, -2.0, 0.5)).valid_fit();
    assert_eq!((result.values[0], &result.at_limit[..]), (0.5, &["a".to_owned()][..]));
    assert!(result.errors[0].is_nan());
    close(result.errors[1], 200f64.sqrt().recip(), 1e-9);
}

#[test]
fn a_kink_ends_cleanly() {
    let cost = Toy::events([free("m", 3.0)], vec![-1.0, 0.25, 2.0], |[m], x| {
        (m - x) * (m.value - x).signum()
    });
    let result = cost.fit();
    assert!(!result.valid && result.calls.full < 200, "{result}");
    close(result.values[0], 0.25, 1e-6);
}

#[test]
fn least_squares_converges_whatever_the_size_of_y() {
    for size in [1e-30, 1.0, 1e30] {
        let exact =
            Toy::events([free("a", size), free("k", 1.0)], grid(0.0, 4.0, 9), move |[a, k], x| {
                a * (-k * x).exp() - 3.0 * size * (-0.4 * x).exp()
            });
        close(exact.squares().valid_fit().values[1], 0.4, 1e-12);

        let mean = Toy::events([free("a", 0.0)], vec![1.0, 2.0, 6.0], move |[a], y| a - y * size);
        let result = mean.squares().valid_fit();
        close(result.errors[0] / size, (7.0f64 / 3.0).sqrt(), 1e-9);
        assert_eq!(result.dof, Some(2));
    }
}

#[test]
fn weights_give_sandwich_errors_at_any_scale() {
    for scale in [1e-12, 1.0, 1e9] {
        let mut cost =
            Toy::events([free("m", 5.0)], vec![-1.0, 0.0, 2.0], |[m], x| (m - x).squared() * 0.5);
        cost.weights = Some(vec![scale, 2.0 * scale, 3.0 * scale]);
        let result = cost.valid_fit();
        close(result.values[0], 5.0 / 6.0, 1e-6);
        close(result.errors[0], 0.714705, 1e-6);
    }
}

#[test]
fn many_parameters_with_many_at_limits() {
    let n = 120;
    let parameters: Vec<Parameter> =
        (0..n).map(|i| bounded(&format!("p{i}"), 1.0, 0.0, INF)).collect();
    let covariance: Vec<f64> = (0..n * n).map(|k| if k / n == k % n { 4.0 } else { 0.0 }).collect();
    let means = grid(-5.0, 10.0, n);
    let cost = GaussianConstraint::correlated(parameters, means.clone(), &covariance).unwrap();
    let result = fit(&cost, &FitOptions::default()).unwrap();
    assert!(result.valid && result.at_limit.len() == 40, "{result}");
    result.values.iter().zip(means).for_each(|(&value, mean)| close(value, mean.max(0.0), 1e-9));
    close(result.errors[n - 1], 2.0, 1e-12);
}

#[test]
fn options_are_checked_and_obeyed() {
    let cost = Toy::new([bounded("radius", 1.0, 0.0, 5.0)], |[r]| (r - 2.0).squared());
    let fixed = |name: &str, value| {
        fit(&cost, &FitOptions { fixed: vec![(name.into(), value)], start: vec![] })
    };
    assert!(fixed("raduis", 1.0).unwrap_err().to_string().contains("Did you mean \"radius\"?"));
    assert!(fixed("radius", 6.0).unwrap_err().to_string().contains("outside its limits"));
    assert!(fixed("radius", f64::NAN).is_err());
    let result = fixed("radius", 4.0).unwrap();
    assert!(result.valid && result.names.is_empty() && result.nll == 4.0, "{result}");
}
