//! Devices, seeds, counts and bad requests.

use hessia_device::Choice;
use hessia_events::pdf::{self, Weights};
use hessia_events::{Pdf, SampleOptions};
use hessia_infer::Expr;
use hessia_kernel::Result;

use crate::support::*;

/// A model that takes every method. `x` has the distribution function `(x² + x³) / 2`.
fn of_every_method() -> Result<Pdf> {
    let [x, y] = ["x", "y"].map(|name| observable(name, 0.0, 1.0));
    let chain = pdf::product(&[pdf::polynomial(&x, [1.0], 0.0, 1)?, pdf::exponential(&y, &x)?])?;
    let whole = pdf::formula(&[x.clone(), y.clone()], &x * &x * &y)?;
    pdf::sum(&[chain, whole], Weights::Fractions(vec![free("f", 0.5)]))
}

#[test]
fn every_device_draws_the_same_exact_sample() -> Result<()> {
    let model = of_every_method()?;
    let expected = draw(&model, 20_001)?.concat();
    for device in hessia_device::devices() {
        let columns = draw_on(&model, 20_001, device.name.parse()?)?;
        assert_uniform(columns[0].iter().map(|x| 0.5 * x * x * (1.0 + x)));
        let same = columns.concat().iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-11);
        assert!(same, "{} differs from the CPU", device.name);
    }
    Ok(())
}

#[test]
fn a_longer_sample_starts_with_the_same_events() -> Result<()> {
    let model = of_every_method()?;
    let long = draw(&model, 600_000)?;
    for count in [0, 1, 1000, 300_000] {
        let short = draw(&model, count)?;
        assert!(long.iter().zip(&short).all(|(long, short)| long.starts_with(short)));
    }
    assert_uniform(long[0].iter().map(|x| 0.5 * x * x * (1.0 + x)));
    let mut distinct = long[1].clone();
    distinct.sort_by(f64::total_cmp);
    distinct.dedup();
    assert!(distinct.len() > 599_990);

    let options = SampleOptions { count: Some(10), seed: 7 + (1 << 32), ..<_>::default() };
    assert!(draw_with(&model, &options)?[0].iter().zip(&long[0]).all(|(a, b)| a != b));
    Ok(())
}

#[test]
fn an_extended_model_draws_a_poisson_number() -> Result<()> {
    let flat = pdf::uniform(&observable("x", 0.0, 1.0))?;
    for mean in [0.0, 0.7, 250.0] {
        let model = pdf::extended(&flat, free("events", mean))?;
        let below = |count: usize| -> f64 {
            let terms = std::iter::successors(Some((1.0, (-mean).exp())), |(k, p)| {
                Some((k + 1.0, p * mean / k))
            });
            terms.take(count).map(|term| term.1).sum()
        };
        let spread = |seed: u64| {
            let count = draw_with(&model, &SampleOptions { seed, ..<_>::default() })?[0].len();
            let within = (seed as f64 * 0.618_033_988_7).fract();
            Ok(below(count) + within * (below(count + 1) - below(count)))
        };
        assert_uniform((0..500).map(spread).collect::<Result<Vec<_>>>()?);
    }
    Ok(())
}

#[test]
fn bad_requests_say_what_is_wrong() -> Result<()> {
    #[track_caller]
    fn refused<T>(result: Result<T>, words: &str) {
        let message = result.err().expect("it is refused").to_string();
        assert!(message.contains(words), "{message}");
    }
    let [x, y] = ["x", "y"].map(|name| observable(name, 0.0, 1.0));
    let (flat, uncounted) = (pdf::uniform(&x)?, SampleOptions::default());
    refused(draw_with(&flat, &uncounted), "give the number of events");
    refused(draw(&flat, usize::MAX), "more memory");
    refused(draw(&flat, 1 << 56), "more memory");
    refused(flat.sample(&[1.0], &uncounted), "0 parameters");
    for events in [-1.0, 1e300, f64::NAN] {
        let model = pdf::extended(&flat, free("events", 1.0))?;
        refused(model.sample(&[events], &uncounted), "yield");
    }
    refused(draw(&pdf::gaussian(&x, 0.5, free("sigma", -1.0))?, 1), "sigma");
    refused(draw(&pdf::polynomial(&x, [-0.1, 1.0], 0.0, 0)?, 1), "negative");
    let tilted = pdf::formula(&[x.clone(), y.clone()], Expr::from(&x) + &y - 0.1)?;
    refused(draw(&tilted, 1), "negative");
    refused(tilted.quantiles(&[0.5], &[], &Choice::Cpu), "one observable");
    for u in [-0.1, 1.5, f64::NAN] {
        refused(flat.quantiles(&[0.5, u], &[], &Choice::Cpu), "from 0 to 1");
    }
    Ok(())
}
