//! The compiled likelihood of a mixture grows in proportion to its components.

use hessia::pdf::{self, Weights};
use hessia::{Data, Expr, NllOptions, Observable, Parameter, Result, UnbinnedNll};

fn size(count: usize, weights: fn(Vec<Expr>) -> Weights, extra: usize) -> Result<f64> {
    let x = Observable::new("x", 0.0, 1.0)?;
    let free = |name: &str, k: usize| Parameter::free(&format!("{name}{k}"), 0.001).map(Expr::from);
    let shapes = (0..count + extra).map(|k| pdf::gaussian(&x, free("mean", k)?, free("sigma", k)?));
    let weights = weights((0..count).map(|k| free("weight", k)).collect::<Result<_>>()?);
    let model = pdf::sum(&shapes.collect::<Result<Vec<_>>>()?, weights)?;
    let data = Data::new([("x", &[0.5][..])]);
    Ok(UnbinnedNll::new(&model, &data, &NllOptions::default())?.size() as f64)
}

#[test]
fn four_times_the_gaussians_take_four_times_the_code() -> Result<()> {
    for (weights, extra) in [(Weights::Yields as fn(_) -> _, 0), (Weights::Fractions, 1)] {
        let (ten, forty) = (size(10, weights, extra)?, size(40, weights, extra)?);
        assert!(forty < 4.2 * ten, "{ten} and {forty}");
    }
    Ok(())
}
