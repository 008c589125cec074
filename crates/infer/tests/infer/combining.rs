use std::sync::Arc;

use hessia_infer::{
    Cost, CostSum, FitOptions, FitResult, GaussianConstraint, Parameter, fit, split,
};

use crate::toy::{Toy, close, free};

fn measured(parameter: &Parameter, mean: f64, sigma: f64) -> Arc<dyn Cost> {
    Arc::new(GaussianConstraint::new(parameter.clone(), mean, sigma).unwrap())
}

fn fit_sum(parts: Vec<Arc<dyn Cost>>) -> FitResult {
    fit(&CostSum::new(parts).unwrap(), &FitOptions::default()).unwrap()
}

#[test]
fn shared_parameters_average_and_split_ones_do_not() {
    let a = free("a", 0.0);
    let result = fit_sum(vec![measured(&a, 1.0, 3.0), measured(&a, 6.0, 4.0)]);
    close(result.values[0], 2.8, 1e-9);
    close(result.errors[0], 2.4, 1e-9);
    close(result.chi2.unwrap(), 1.0, 1e-9);
    assert_eq!(result.dof, Some(1));

    let result = fit_sum(vec![
        measured(&a, 1.0, 3.0),
        split(measured(&a, 6.0, 4.0), &["a"], "late").unwrap(),
    ]);
    close(result.value("a[late]").unwrap(), 6.0, 1e-9);
    assert!(
        CostSum::new(vec![measured(&a, 0.0, 1.0), measured(&free("a", 0.0), 0.0, 1.0)]).is_err()
    );
}

#[test]
fn a_constraint_returns_its_covariance_and_refuses_a_bad_one() {
    let build = |matrix: &[f64]| {
        GaussianConstraint::correlated(vec![free("a", 0.0), free("b", 0.0)], vec![1.0, 2.0], matrix)
    };
    let result = fit(&build(&[4.0, 1.0, 1.0, 1.0]).unwrap(), &FitOptions::default()).unwrap();
    close(result.correlation()[1], 0.5, 1e-12);
    for bad in [&[1.0, 2.0, 2.0, 1.0][..], &[1.0, 0.5, 0.0, 1.0], &[1.0]] {
        assert!(build(bad).is_err());
    }
}

#[test]
fn walls_and_weights_pass_through_a_sum() {
    let mut weighted =
        Toy::events([free("m", 5.0)], vec![-1.0, 0.0, 2.0], |[m], x| (m - x).squared() * 0.5);
    weighted.weights = Some(vec![1.0, 2.0, 3.0]);
    let walled = crate::walls::slope(3.0, &[0.5, 0.5]);
    let result =
        fit_sum(vec![Arc::new(weighted), Arc::new(walled), measured(&free("c", 0.0), 1.0, 2.0)]);
    assert!(result.valid && result.at_limit == ["a"] && result.chi2.is_none(), "{result}");
    close(result.errors[0], 0.714705, 1e-6);
    close(result.errors[2], 2.0, 1e-9);
}

#[test]
fn an_unknown_variance_cannot_join_a_known_one() {
    let a = free("a", 0.0);
    let squares = Toy::events([a.clone()], vec![1.0, 2.0], |[a], y| a - y).squares();
    let refusal = CostSum::new(vec![Arc::new(squares), measured(&a, 0.0, 1.0)]).err().unwrap();
    assert!(refusal.to_string().contains("Give it sigma"));
}
