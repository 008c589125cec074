//! Progress and interruption of long work.
//!
//! A caller installs a [`Watcher`] for its thread with [`watched`]. Long work on that thread
//! calls [`check`] at least ten times a second, and [`report`] when it has news.

use std::cell::RefCell;
use std::rc::Rc;

use crate::{Error, Result};

/// How far a task has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// What is being done, such as `"fit"`.
    pub task: &'static str,
    /// What is counted, such as `"steps"`.
    pub unit: &'static str,
    /// The units finished.
    pub done: u64,
    /// The units in all, where that is known.
    pub total: Option<u64>,
}

/// Follows long work, and may stop it. Both methods are called often and must be cheap.
pub trait Watcher {
    /// Whether the work should end with [`Error::Interrupted`].
    fn interrupted(&self) -> bool;

    /// Receives news of the work.
    fn progress(&self, _progress: Progress) {}
}

thread_local! {
    static WATCHER: RefCell<Option<Rc<dyn Watcher>>> = const { RefCell::new(None) };
}

/// Runs `work` with `watcher` following it.
pub fn watched<T>(watcher: Rc<dyn Watcher>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Rc<dyn Watcher>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            WATCHER.set(self.0.take());
        }
    }
    let _outer = Restore(WATCHER.replace(Some(watcher)));
    work()
}

/// Fails with [`Error::Interrupted`] if this thread's watcher asks to stop.
pub fn check() -> Result<()> {
    match WATCHER.with_borrow(Clone::clone) {
        Some(watcher) if watcher.interrupted() => Err(Error::Interrupted),
        _ => Ok(()),
    }
}

/// Tells this thread's watcher how far the work has come, then does a [`check`].
pub fn report(progress: Progress) -> Result<()> {
    if let Some(watcher) = WATCHER.with_borrow(Clone::clone) {
        watcher.progress(progress);
    }
    check()
}
