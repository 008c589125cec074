//! Many independent fits, side by side.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use hessia::watch::{self, Progress, Watcher};
use hessia::{Error, FitOptions, Result};
use pyo3::prelude::*;

use crate::cost::Cost;
use crate::engine::run;
use crate::result::FitResult;

/// As much stack as a main thread has, since tracing a deep model recurses.
const STACK: usize = 8 << 20;

/// A result for each cost. One that fails gives an invalid result with the error's message.
#[pyfunction]
pub fn fit_each(py: Python<'_>, costs: Vec<Cost>) -> PyResult<Vec<FitResult>> {
    let results = run(py, || match &costs[..] {
        [only] => Ok(vec![attempt(&*only.0)?]),
        _ => side_by_side(&costs, hessia::threads()?.min(costs.len())),
    })?;
    Ok(results.into_iter().map(FitResult::from).collect())
}

fn attempt(cost: &dyn hessia::Cost) -> Result<hessia::FitResult> {
    match hessia::fit(cost, &FitOptions::default()) {
        Err(error) if error != Error::Interrupted => Ok(failure(cost, &error)),
        outcome => outcome,
    }
}

fn failure(cost: &dyn hessia::Cost, error: &Error) -> hessia::FitResult {
    let (fixed, free): (Vec<_>, Vec<_>) = cost.parameters().iter().partition(|p| p.is_fixed());
    let summary = cost.summary();
    hessia::FitResult {
        message: format!("The fit failed: {error}"),
        nll: f64::INFINITY,
        edm: f64::INFINITY,
        names: free.iter().map(|p| p.name().into()).collect(),
        values: free.iter().map(|p| p.value()).collect(),
        limits: free.iter().map(|p| p.limits()).collect(),
        errors: vec![f64::NAN; free.len()],
        covariance: vec![f64::NAN; free.len().pow(2)],
        fixed: fixed.iter().map(|p| (p.name().into(), p.value())).collect(),
        warnings: summary.warnings,
        devices: summary.devices,
        ..hessia::FitResult::default()
    }
}

struct Stop(Arc<AtomicBool>);

impl Watcher for Stop {
    fn interrupted(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// The calling thread only waits, so that it is always free to notice an interrupt.
fn side_by_side(costs: &[Cost], threads: usize) -> Result<Vec<hessia::FitResult>> {
    let (next, stop) = (AtomicUsize::new(0), Arc::new(AtomicBool::new(false)));
    let (sender, receiver) = mpsc::channel();
    let work = |sender: mpsc::Sender<_>| {
        watch::watched(Rc::new(Stop(stop.clone())), || {
            while let index = next.fetch_add(1, Relaxed)
                && let Some(cost) = costs.get(index)
                && let Ok(result) = watch::check().and_then(|()| attempt(&*cost.0))
            {
                _ = sender.send((index, result));
            }
        });
    };
    thread::scope(|scope| {
        let gather = || {
            for sender in vec![sender; threads] {
                let builder = thread::Builder::new().stack_size(STACK);
                builder.spawn_scoped(scope, || work(sender)).map_err(|cause| {
                    Error::Device(format!("cannot start a thread: {cause}. Use fewer threads."))
                })?;
            }
            let mut results = vec![hessia::FitResult::default(); costs.len()];
            let total = Some(costs.len() as u64);
            let mut progress = Progress { task: "fit_each", unit: "fits", done: 0, total };
            loop {
                match receiver.recv_timeout(Duration::from_millis(20)) {
                    Ok((index, result)) => {
                        results[index] = result;
                        progress.done += 1;
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return Ok(results),
                }
                watch::report(progress)?;
            }
        };
        gather().inspect_err(|_| stop.store(true, Relaxed))
    })
}
