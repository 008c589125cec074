//! Runs the engine without the GIL, with Ctrl-C, progress and Python's exceptions.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use hessia::Error;
use hessia::watch::{Progress, Watcher, watched};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

pyo3::import_exception!(hessia.errors, ModelError);
pyo3::import_exception!(hessia.errors, DataError);
pyo3::import_exception!(hessia.errors, DeviceError);

/// The time between looks at Python's signals, each of which must wait for the GIL.
const PAUSE: Duration = Duration::from_millis(50);

/// Work that ends sooner than this shows no progress.
const QUIET: Duration = Duration::from_millis(1500);

/// Turns the engine's errors into Python's.
pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for hessia::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| match error {
            Error::Model(message) => ModelError::new_err(message),
            Error::Data(message) => DataError::new_err(message),
            Error::Device(message) => DeviceError::new_err(message),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        })
    }
}

/// Does `work` while other Python threads run, and stops it if a signal handler raises.
pub fn run<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> hessia::Result<T> + Send,
) -> PyResult<T> {
    let (outcome, raised, display) = py.detach(|| {
        let follower = Rc::new(Follower::new());
        let outcome = watched(follower.clone(), work);
        (outcome, follower.raised.take(), follower.display.take())
    });
    if let Some(display) = display {
        display.call_method0(py, "close")?;
    }
    raised.map_or_else(|| outcome.or_raise(), Err)
}

struct Follower {
    began: Instant,
    next_look: Cell<Instant>,
    news: Cell<Option<Progress>>,
    /// A `hessia.progress.Display`, once the work has proved long.
    display: RefCell<Option<Py<PyAny>>>,
    raised: RefCell<Option<PyErr>>,
}

impl Follower {
    fn new() -> Self {
        let began = Instant::now();
        Self {
            began,
            next_look: Cell::new(began + PAUSE),
            news: Cell::default(),
            display: RefCell::default(),
            raised: RefCell::default(),
        }
    }

    fn look(&self, py: Python<'_>) -> PyResult<()> {
        py.check_signals()?;
        let elapsed = self.began.elapsed();
        let Some(news) = self.news.get().filter(|_| elapsed > QUIET) else { return Ok(()) };
        let mut slot = self.display.borrow_mut();
        let display = match &mut *slot {
            Some(display) => display,
            None => slot.insert(py.import("hessia.progress")?.call_method0("Display")?.unbind()),
        };
        display.call_method1(py, "show", (news.task, news.unit, news.done, news.total)).map(drop)
    }
}

impl Watcher for Follower {
    fn interrupted(&self) -> bool {
        if self.raised.borrow().is_none() && Instant::now() >= self.next_look.get() {
            if let Some(Err(error)) = Python::try_attach(|py| self.look(py)) {
                self.raised.replace(Some(error));
            }
            self.next_look.set(Instant::now() + PAUSE);
        }
        self.raised.borrow().is_some()
    }

    fn progress(&self, progress: Progress) {
        self.news.set(Some(progress));
    }
}
