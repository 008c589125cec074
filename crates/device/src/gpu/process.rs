//! Keeps a forked child away from its parent's drivers, whose threads it has not inherited.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};

use hessia_kernel::{Error, Result};

/// The process that started a driver, or zero.
static OWNER: AtomicU32 = AtomicU32::new(0);

/// Notes that this process is about to start a driver.
pub(super) fn claim() {
    OWNER.store(std::process::id(), Ordering::SeqCst);
}

/// Fails if the drivers were started before a `fork`. Comes before any lock or driver call.
pub(crate) fn check_process() -> Result<()> {
    match OWNER.load(Ordering::SeqCst) {
        owner if owner == 0 || owner == std::process::id() => Ok(()),
        _ => Err(Error::Device(
            "this process was forked from one that had started a GPU driver, and drivers do not \
             survive fork(). Start workers afresh (in Python, with \
             multiprocessing.get_context(\"spawn\")), or use device \"cpu\"."
                .into(),
        )),
    }
}

/// A driver's object, which a forked child does not release.
pub(super) struct Owned<T>(Option<T>);

impl<T> Owned<T> {
    pub(super) fn new(object: T) -> Self {
        Self(Some(object))
    }
}

impl<T> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("only dropping takes the object")
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        if check_process().is_err() {
            let _ = ManuallyDrop::new(self.0.take());
        }
    }
}
