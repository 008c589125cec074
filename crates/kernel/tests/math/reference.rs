//! Values and derivatives against the table that `tools/reference.py` computes with mpmath.

use hessia_kernel::{Array, Device, Kernel, Real, Routine, Scalar, Sink, derivative, trace};

use crate::functions::{call, with_derivatives};

struct Row {
    name: &'static str,
    point: Vec<f64>,
    expected: Vec<f64>,
}

/// The rows of each function.
fn table() -> Vec<Vec<Row>> {
    let numbers = |text: &str| text.split_whitespace().map(|x| x.parse().unwrap()).collect();
    let mut groups: Vec<Vec<Row>> = Vec::new();
    for line in include_str!("reference.txt").lines().skip(1) {
        let (name, rest) = line.split_once(' ').unwrap();
        let (point, expected) = rest.split_once(':').unwrap();
        let row = Row { name, point: numbers(point), expected: numbers(expected) };
        match groups.last_mut().filter(|group| group[0].name == name) {
            Some(group) => group.push(row),
            None => groups.push(vec![row]),
        }
    }
    groups
}

/// The relative error allowed in a derivative of some order.
fn tolerance(name: &str, order: usize) -> f64 {
    let value = match name {
        "faddeeva_re" | "faddeeva_im" | "gamma_p" => return [1e-13, 1e-12, 1e-10][order],
        "gamma" | "jinc" => 1e-14,
        _ if name.starts_with("bessel") => 1e-14,
        _ => 3e-15,
    };
    [value, 2e-13, 1e-11][order]
}

/// Describes each of the `results` that misses the table.
fn misses(row: &Row, results: &[f64]) -> Vec<String> {
    let pairs = results.iter().zip(&row.expected).enumerate();
    let miss = |(k, (&result, &expected)): (usize, (&f64, &f64))| {
        let order = usize::from(k > 0) + usize::from(k > row.point.len());
        // The table's exact zeros carry the noise of its differences.
        let floor = if expected.abs() < 1e-40 && row.point.contains(&0.0) { 1e-40 } else { 1e-300 };
        let is_near =
            (result - expected).abs() <= tolerance(row.name, order) * expected.abs() + floor;
        (!is_near)
            .then(|| format!("{}{:?}[{k}] = {result:e}, not {expected:e}", row.name, row.point))
    };
    pairs.filter_map(miss).collect()
}

fn arguments(rows: &[Row]) -> Vec<Real> {
    (0..rows[0].point.len()).map(Real::argument).collect()
}

#[test]
fn routines_match_mpmath() {
    let mut failures = Vec::new();
    for rows in table() {
        let routine = trace(|| {
            let x = arguments(&rows);
            Routine::new(&with_derivatives(call(rows[0].name, &x), &x))
        });
        failures.extend(rows.iter().flat_map(|row| misses(row, &routine.run(&row.point))));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Differentiation reorders the products of values that vary by item, and kernels may fuse them.
#[test]
fn contracted_kernels_match_mpmath() {
    let mut failures = Vec::new();
    for rows in table() {
        let count = rows[0].point.len();
        let kernel = trace(|| {
            let x: Vec<Real> = (0..count).map(Real::column).collect();
            let outputs = with_derivatives(call(rows[0].name, &x), &x);
            Kernel::new(&outputs.into_iter().map(Sink::Store).collect::<Vec<_>>()).contracted()
        });
        let column = |k: usize| Array::F64(rows.iter().map(|row| row.point[k]).collect());
        let columns: Vec<_> = (0..count).map(|k| Scalar.upload(column(k)).unwrap()).collect();
        let columns: Vec<_> = columns.iter().collect();
        let stores = kernel.load(&Scalar).unwrap().run(rows.len(), &[], &columns).unwrap().stores;
        for (item, row) in rows.iter().enumerate() {
            let entry = |store| match &*Scalar.download(store).unwrap() {
                Array::F64(values) => values[item],
                other => panic!("{other:?} is not f64"),
            };
            failures.extend(misses(row, &stores.iter().map(entry).collect::<Vec<_>>()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn single_precision_is_sensible() {
    let is_moderate = |x: &f64| *x == 0.0 || (1e-3..30.0).contains(&x.abs());
    for rows in table() {
        let routine = trace(|| {
            let narrow: Vec<Real> = arguments(&rows).into_iter().map(Real::to_f32).collect();
            let wide: Vec<Real> = narrow.iter().map(|x| x.to_f64()).collect();
            Routine::new(&[call(rows[0].name, &narrow), call(rows[0].name, &wide)])
        });
        for Row { name, point, .. } in rows.iter().filter(|row| row.point.iter().all(is_moderate)) {
            let [narrow, wide] = routine.run(point)[..] else { unreachable!() };
            let is_near = (narrow - wide).abs() <= 2e-5 * wide.abs() + 2e-8;
            assert!(is_near || narrow as f32 == wide as f32, "{name}{point:?}: {narrow}, {wide}");
        }
    }
}

#[test]
fn third_derivatives_match_differences() {
    const STEP: f64 = 1e-5;
    for rows in table() {
        let (name, count) = (rows[0].name, rows[0].point.len());
        let points = match name {
            "asin" | "acos" | "atanh" | "normal_quantile" => vec![[0.3, 0.0], [0.8, 0.0]],
            "acosh" | "ln_1p" | "pow" | "gamma_p" => vec![[1.3, 1.9], [11.5, 12.0]],
            _ => vec![[0.3, 1.4], [-2.3, 0.1], [9.5, 11.0], [-8.6, 2.0]],
        };
        for axis in 0..count {
            let routine = trace(|| {
                let x = arguments(&rows);
                let hessian = with_derivatives(call(name, &x), &x).split_off(1 + count);
                let pairs = hessian.iter().flat_map(|&y| [y, derivative(y, x[axis])]);
                // The third derivative of gamma_p by its shape is not provided.
                let skipped = if name == "gamma_p" && axis == 0 { 2 } else { 0 };
                Routine::new(&pairs.skip(skipped).collect::<Vec<_>>())
            });
            for point in &points {
                let [below, at, above] = [-STEP, 0.0, STEP].map(|shift| {
                    let mut point = *point;
                    point[axis] += shift;
                    routine.run(&point)
                });
                for k in (0..at.len()).step_by(2) {
                    let error = (above[k] - below[k]) / (2.0 * STEP) - at[k + 1];
                    let scale = at[k].abs() + at[k + 1].abs();
                    assert!(error.abs() <= 1e-6 * scale, "{name}{point:?} by {axis}: {error:e}");
                }
            }
        }
    }
}

#[test]
fn nan_gives_nan() {
    for rows in table() {
        let routine = trace(|| Routine::new(&[call(rows[0].name, &arguments(&rows))]));
        for (row, axis) in rows.iter().flat_map(|row| (0..row.point.len()).map(move |k| (row, k))) {
            let mut point = row.point.clone();
            point[axis] = f64::NAN;
            let is_one = row.name == "pow" && (point[0] == 1.0 || point[1] == 0.0);
            assert!(is_one || routine.run(&point)[0].is_nan(), "{}{point:?}", row.name);
        }
    }
}
