//! Builds and fits the `peak` workload on one thread, and prints the milliseconds that it took.
//!
//! The argument is a file of little-endian `f64`s, as `benchmarks/interfaces.py` writes it.

use std::time::Instant;

use hessia::pdf::{self, Weights};
use hessia::{Choice, Data, FitOptions, NllOptions, Observable, Parameter, Result, UnbinnedNll};

fn build_and_fit(events: &[f64]) -> Result<bool> {
    let (x, n) = (Observable::new("x", 5.0, 7.0)?, events.len() as f64);
    let mu = Parameter::bounded("mu", 5.292, 5.0, 6.0)?;
    let sigma = Parameter::bounded("sigma", 0.069, 0.005, 0.13)?;
    let slope = Parameter::bounded("slope", -0.85, -10.0, -0.01)?;
    let nsig = Parameter::bounded("nsig", 0.255 * n, 0.0, 2.0 * n)?;
    let nbkg = Parameter::bounded("nbkg", 0.77 * n, 0.0, 2.0 * n)?;
    let shapes = [pdf::gaussian(&x, mu, sigma)?, pdf::exponential(&x, slope)?];
    let model = pdf::sum(&shapes, Weights::Yields(vec![nsig.into(), nbkg.into()]))?;
    let options = NllOptions { device: Choice::Cpu, ..NllOptions::default() };
    let cost = UnbinnedNll::new(&model, &Data::new([("x", events)]), &options)?;
    Ok(hessia::fit(&cost, &FitOptions::default())?.valid)
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("give a file of events")?;
    let bytes = std::fs::read(path)?;
    let events: Vec<f64> = bytes.as_chunks().0.iter().map(|&b| f64::from_le_bytes(b)).collect();
    hessia::set_threads(1)?;
    let mut best = f64::INFINITY;
    for _ in 0..5 {
        let start = Instant::now();
        assert!(build_and_fit(&events)?, "the fit failed");
        best = best.min(start.elapsed().as_secs_f64());
    }
    println!("{:.1}", 1e3 * best);
    Ok(())
}
