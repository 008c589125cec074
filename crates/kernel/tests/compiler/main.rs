//! The passes of the compiler, against closed forms and differences.

mod derivatives;
mod quadrature;
mod staging;

/// Fails unless `found` is within `tolerance` of `expected`, relatively where that is above one.
#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    let allowed = tolerance * expected.abs().max(1.0);
    assert!((found - expected).abs() <= allowed, "found {found}, expected {expected}");
}

/// Checks a gradient against differences of the value, and a Hessian against those of the gradient.
#[track_caller]
fn assert_matches_differences(at: &[f64], f: impl Fn(&[f64]) -> hessia_kernel::Derivatives) {
    let (centre, count) = (f(at), at.len());
    let scale = centre.matrix.iter().chain(&centre.gradient).fold(1.0, |s: f64, x| s.max(x.abs()));
    for i in 0..count {
        let step = 1e-5 / scale.cbrt();
        let [up, down] = [step, -step].map(|step| {
            f(&(0..count).map(|k| at[k] + if k == i { step } else { 0.0 }).collect::<Vec<_>>())
        });
        let slope = |up: f64, down: f64| (up - down) / (2.0 * step * scale);
        assert_near(centre.gradient[i] / scale, slope(up.value, down.value), 2e-6);
        for j in 0..count {
            assert_near(
                centre.matrix[i * count + j] / scale,
                slope(up.gradient[j], down.gradient[j]),
                2e-6,
            );
        }
    }
}
