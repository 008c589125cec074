//! Many independent fits, side by side.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use hessia_kernel::watch::{self, Progress, Watcher};
use hessia_kernel::{Error, Result};

use crate::{Cost, FitOptions, FitResult, fit};

/// As much stack as a main thread has, since tracing a deep model recurses.
const STACK: usize = 8 << 20;

/// A result for each cost, from up to `threads` fits at a time.
///
/// A fit that fails gives an invalid result with the error's message.
pub fn fit_each(costs: &[&dyn Cost], threads: usize) -> Result<Vec<FitResult>> {
    match costs {
        [only] => Ok(vec![attempt(*only)?]),
        _ => side_by_side(costs, threads.max(1).min(costs.len())),
    }
}

fn attempt(cost: &dyn Cost) -> Result<FitResult> {
    match fit(cost, &FitOptions::default()) {
        Err(error) if error != Error::Interrupted => Ok(failure(cost, &error)),
        outcome => outcome,
    }
}

fn failure(cost: &dyn Cost, error: &Error) -> FitResult {
    let (fixed, free): (Vec<_>, Vec<_>) = cost.parameters().iter().partition(|p| p.is_fixed());
    let summary = cost.summary();
    FitResult {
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
        ..FitResult::default()
    }
}

struct Stop(Arc<AtomicBool>);

impl Watcher for Stop {
    fn interrupted(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// The calling thread only waits, so that it is always free to notice an interrupt.
fn side_by_side(costs: &[&dyn Cost], threads: usize) -> Result<Vec<FitResult>> {
    let (next, stop) = (AtomicUsize::new(0), Arc::new(AtomicBool::new(false)));
    let (sender, receiver) = mpsc::channel();
    let work = |sender: mpsc::Sender<_>| {
        watch::watched(Rc::new(Stop(stop.clone())), || {
            while let index = next.fetch_add(1, Relaxed)
                && let Some(cost) = costs.get(index)
                && let Ok(result) = watch::check().and_then(|()| attempt(*cost))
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
            let mut results = vec![FitResult::default(); costs.len()];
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
