//! Shapes of several observables. Each observable is mapped through its distribution function
//! given the earlier ones, which makes them uniform and independent.

use std::f64::consts::TAU;

use hessia_events::pdf::{self, Weights};
use hessia_infer::Expr;
use hessia_kernel::Result;

use crate::support::*;

const COUNT: usize = 20_000;

#[test]
fn equal_factors_are_independent() -> Result<()> {
    let [x, y] = ["x", "y"].map(|name| pdf::uniform(&observable(name, 0.0, 1.0)));
    assert_uniform_pairs(pairs(&draw(&pdf::product(&[x?, y?])?, COUNT)?));
    Ok(())
}

#[test]
fn sums_of_products() -> Result<()> {
    let [x, y] = ["x", "y"].map(|name| observable(name, 0.0, 1.0));
    let peak = pdf::product(&[pdf::gaussian(&x, 0.5, 0.05)?, pdf::gaussian(&y, 0.5, 0.06)?])?;
    let flat = pdf::product(&[pdf::uniform(&y)?, pdf::uniform(&x)?])?;
    for signal in [0.7, -0.018] {
        let yields = Weights::Yields(vec![free("s", signal), free("b", 1.0)]);
        let model = pdf::sum(&[peak.clone(), flat.clone()], yields)?;
        assert_uniform_pairs(pairs(&draw(&model, COUNT)?).map(|(x, y)| {
            let (zx, zy) = ((x - 0.5) / 0.05, (y - 0.5) / 0.06);
            let here = signal * (-0.5 * zx * zx).exp() / (0.05 * TAU.sqrt());
            ((signal * phi(zx) + x) / (signal + 1.0), (here * phi(zy) + y) / (here + 1.0))
        }));
    }
    Ok(())
}

#[test]
fn polynomials_alone_and_as_negative_components() -> Result<()> {
    let both = ["x", "y"].map(|name| observable(name, 0.0, 1.0));
    let plane = |coefficients| pdf::multivariate_polynomial(&both, coefficients, 1, [0.0; 2]);
    let parts = [plane([0.0, 3.0, -1.0])?, plane([0.0, -1.0, 3.0])?];
    for model in [plane([0.0, 1.0, 1.0])?, pdf::sum(&parts, Weights::Fractions(vec![0.5.into()]))?]
    {
        let transformed = |(x, y)| (0.5 * x * (x + 1.0), y * (2.0 * x + y) / (2.0 * x + 1.0));
        assert_uniform_pairs(pairs(&draw(&model, COUNT)?).map(transformed));
    }
    Ok(())
}

#[test]
fn a_narrow_ridge_on_an_infinite_plane() -> Result<()> {
    let [x, y] = ["x", "y"].map(|name| observable(name, -INF, INF));
    let ridge = bell((&x - 3.0) / 2.0) * bell((&y - 2.0 * &x) / free("width", 1e-4));
    let columns = draw(&pdf::formula(&[x, y], ridge)?, COUNT)?;
    let transformed = |(x, y)| (phi((x - 3.0) / 2.0), phi((y - 2.0 * x) / 1e-4));
    assert_uniform_pairs(pairs(&columns).map(transformed));
    Ok(())
}

#[test]
fn a_narrow_peak_on_a_background() -> Result<()> {
    let [x, y] = ["x", "y"].map(|name| observable(name, 0.0, 1.0));
    let peak = bell((&x - 0.3) / 1e-6) * bell((&y - 0.8) / 1e-6) / (TAU * 1e-12);
    let columns = draw(&pdf::formula(&[x, y], peak + 1.0)?, COUNT)?;
    assert_uniform(columns[0].iter().map(|x| 0.5 * (phi((x - 0.3) / 1e-6) + x)));
    assert_uniform(columns[1].iter().map(|y| 0.5 * (phi((y - 0.8) / 1e-6) + y)));
    Ok(())
}

#[test]
fn a_ring_that_no_landmark_points_to() -> Result<()> {
    let [x, y] = ["x", "y"].map(|name| observable(name, -2.0, 2.0));
    for background in [0.0, 0.01] {
        let ring = bell((&x * &x + &y * &y - 1.0) / 0.02) + background;
        let columns = draw(&pdf::formula(&[x.clone(), y.clone()], ring)?, COUNT)?;
        let inner = pairs(&columns).map(|(x, y)| (x * x + y * y, y.atan2(x))).filter(|p| p.0 < 4.0);
        let below = |s: f64| 0.02 * TAU.sqrt() * phi((s - 1.0) / 0.02) + background * s;
        assert_uniform_pairs(inner.map(|(s, angle)| (below(s) / below(4.0), angle / TAU + 0.5)));
    }
    Ok(())
}

#[test]
fn a_triangle_with_a_pole_on_its_edge() -> Result<()> {
    let [x, y] = ["x", "y"].map(|name| observable(name, 0.0, 1.0));
    let shape = Expr::from(&y).lt(&x).select(1.0 / Expr::from(&y).sqrt(), 0.0);
    let columns = draw(&pdf::formula(&[x, y], shape)?, COUNT)?;
    assert_uniform_pairs(pairs(&columns).map(|(x, y)| (x.powf(1.5), (y / x).sqrt())));
    Ok(())
}

#[test]
fn many_observables() -> Result<()> {
    for dimensions in [3, 4, 7] {
        let all: Vec<_> = (0..dimensions).map(|k| observable(&format!("x{k}"), 0.0, 1.0)).collect();
        let shape = all.iter().fold(Expr::from(1.0), |product, x| product * x * x);
        for pair in draw(&pdf::formula(&all, shape)?, COUNT)?.windows(2) {
            assert_uniform_pairs(pairs(pair).map(|(x, y)| (x.powi(3), y.powi(3))));
        }
    }
    Ok(())
}
