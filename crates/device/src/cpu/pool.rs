//! The threads that help with large launches.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hessia_kernel::{Error, Result, watch};
use rayon::{ThreadPool, ThreadPoolBuilder};

const MOST_THREADS: usize = 4096;

/// Zero until it is set or first asked for.
static THREADS: AtomicUsize = AtomicUsize::new(0);

/// Sets the number of threads that share each launch on the CPU, the calling one included.
pub fn set_threads(count: usize) -> Result<()> {
    if !(1..=MOST_THREADS).contains(&count) {
        return Err(Error::Device(format!(
            "the number of threads must be from 1 to {MOST_THREADS}, not {count}"
        )));
    }
    THREADS.store(count, Relaxed);
    Ok(())
}

/// The number of threads that share each launch on the CPU.
///
/// Until [`set_threads`] is called, it is the environment's `HESSIA_THREADS`, or else the number
/// of cores that the process may use. It fails if that variable holds no such number.
pub fn threads() -> Result<usize> {
    if THREADS.load(Relaxed) == 0 {
        let setting = std::env::var_os("HESSIA_THREADS").unwrap_or_default();
        let count = default_threads(&setting.to_string_lossy())?;
        // A setting that was made meanwhile stands.
        let _ = THREADS.compare_exchange(0, count, Relaxed, Relaxed);
    }
    Ok(THREADS.load(Relaxed))
}

fn default_threads(setting: &str) -> Result<usize> {
    if setting.is_empty() {
        return Ok(std::thread::available_parallelism().map_or(1, usize::from));
    }
    setting.trim().parse().ok().filter(|count| (1..=MOST_THREADS).contains(count)).ok_or_else(
        || {
            Error::Device(format!(
                "HESSIA_THREADS is {setting:?}. Set it to a whole number from 1 to {MOST_THREADS}, \
             or unset it to use every core."
            ))
        },
    )
}

/// A pool of `size` threads in this process, if one can be had.
fn pool(size: usize) -> Option<Arc<ThreadPool>> {
    static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    // After a fork, the lock may be held for ever by a thread that was not copied.
    let mut current =
        (0..100).find_map(|_| POOL.try_lock().inspect_err(|_| std::thread::yield_now()).ok())?;
    let process = std::process::id();
    // Nor were the pool's threads copied, and dropping it would try to wake them.
    std::mem::forget(current.take_if(|(owner, _)| *owner != process));
    if current.as_ref().is_none_or(|(_, pool)| pool.current_num_threads() != size) {
        let builder = ThreadPoolBuilder::new().thread_name(|k| format!("hessia-{k}"));
        *current = Some((process, Arc::new(builder.num_threads(size).build().ok()?)));
    }
    current.as_ref().map(|(_, pool)| pool.clone())
}

/// A thread's part in a launch.
#[derive(Clone, Copy)]
pub struct Role<'a> {
    stop: &'a AtomicBool,
    is_caller: bool,
}

impl Role<'_> {
    /// Fails if the work should end.
    pub fn check(self) -> Result<()> {
        match self.stop.load(Relaxed) {
            true => Err(Error::Interrupted),
            false if self.is_caller => watch::check(),
            false => Ok(()),
        }
    }
}

type Work<'a> = dyn Fn(Role<'_>) -> Result<()> + Sync + 'a;

/// Lets helpers join in some work until the caller has finished its own part.
///
/// One of rayon's scopes would wait, deaf to interrupts, for helpers that are still busy with
/// another caller's launch.
#[derive(Default)]
struct Gate {
    state: Mutex<GateState>,
    emptied: Condvar,
    stop: AtomicBool,
}

#[derive(Default)]
struct GateState {
    work: Option<&'static Work<'static>>,
    inside: usize,
    panic: Option<Box<dyn std::any::Any + Send>>,
}

impl Gate {
    fn lock(&self) -> MutexGuard<'_, GateState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn help(&self) {
        let mut state = self.lock();
        let Some(work) = state.work else { return };
        state.inside += 1;
        drop(state);
        // A helper's work fails only when it is told to stop, which the caller knows of.
        let _ = self.guarded(|| work(Role { stop: &self.stop, is_caller: false }));
        self.lock().inside -= 1;
        self.emptied.notify_all();
    }

    /// Runs `work`, and has all threads stop if it fails or panics.
    fn guarded(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            self.lock().panic = Some(panic);
            Err(Error::Interrupted)
        });
        result.inspect_err(|_| self.stop.store(true, Relaxed))
    }

    /// Admits no more helpers, and waits for those inside.
    fn close(&self, mut result: Result<()>) -> Result<()> {
        self.lock().work = None;
        // They mostly finish sooner than a sleeping thread would wake.
        let began = Instant::now();
        while self.lock().inside > 0 && began.elapsed() < Duration::from_micros(100) {
            std::thread::yield_now();
        }
        while self.lock().inside > 0 {
            let pause = Duration::from_millis(10);
            drop(self.emptied.wait_timeout_while(self.lock(), pause, |state| state.inside > 0));
            result = result.and_then(|()| self.guarded(watch::check));
        }
        result
    }
}

/// Runs `work` on this thread, and on those of at most `most - 1` helpers that are free in time.
pub fn share(most: usize, work: &Work<'_>) -> Result<()> {
    let size = threads()? - 1;
    let helpers = size.min(most.saturating_sub(1));
    let Some(pool) = (helpers > 0).then(|| pool(size)).flatten() else {
        return work(Role { stop: &AtomicBool::new(false), is_caller: true });
    };
    let gate = Arc::new(Gate::default());
    // SAFETY: helpers use the reference only while they are counted as inside the gate. Nothing
    // between here and `close` unwinds, and that removes it and returns only when none is inside.
    gate.lock().work =
        Some(unsafe { std::mem::transmute::<&Work<'_>, &'static Work<'static>>(work) });
    let result = gate.close(gate.guarded(|| {
        for _ in 0..helpers {
            let gate = gate.clone();
            pool.spawn(move || gate.help());
        }
        work(Role { stop: &gate.stop, is_caller: true })
    }));
    let panic = gate.lock().panic.take();
    panic.map_or(result, |panic| std::panic::resume_unwind(panic))
}

#[cfg(test)]
mod tests {
    use super::default_threads;

    #[test]
    fn a_bad_setting_is_named() {
        assert_eq!(default_threads("3"), Ok(3));
        assert!(default_threads("").is_ok_and(|count| count > 0));
        for setting in ["0", "-1", "two", "1.5", "100000"] {
            let message = default_threads(setting).unwrap_err().to_string();
            assert!(message.contains("HESSIA_THREADS") && message.contains(setting), "{message}");
        }
    }
}
