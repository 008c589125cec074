//! What the CPU promises about its threads.

use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use hessia_device::{Cpu, set_threads, threads};
use hessia_kernel::watch::{Watcher, watched};
use hessia_kernel::{Device, Error, Int, Kernel, Real, Sink, Step, Traced, sum, trace};

use crate::harness::{Inputs, Random, Subject};
use crate::walks::ruin;

/// The CPU with each of its instruction sets.
pub fn devices() -> Vec<(String, Arc<dyn Device>)> {
    let labelled = |cpu: Cpu| (format!("cpu ({})", cpu.instruction_set()), Arc::new(cpu) as _);
    Cpu::instruction_sets().into_iter().map(labelled).collect()
}

/// Runs `work` while no other test changes the number of threads.
fn with_threads<T>(count: usize, work: impl FnOnce() -> T) -> T {
    static SETTING: Mutex<()> = Mutex::new(());
    let _alone = SETTING.lock().unwrap_or_else(PoisonError::into_inner);
    let before = threads().unwrap();
    set_threads(count).unwrap();
    let result = work();
    set_threads(before).unwrap();
    result
}

fn likelihood() -> Kernel {
    trace(|| {
        let x = Real::column(0);
        let rows = vec![x, x.exp(), (x * x).ln(), (x * 1e7).sin()];
        let append = Sink::Append { when: x.gt(0.9).node(), row: vec![Int::item().node()] };
        let real = [
            Sink::Sum(rows[2]),
            Sink::Dot(rows[1], rows[3]),
            Sink::Store(rows[3]),
            Sink::Gram { left: rows.clone(), right: rows, lower: true },
        ];
        let sinks = real.iter().map(|sink| sink.map(Real::node)).chain([append]);
        Kernel::new(&sinks.collect::<Vec<_>>())
    })
}

#[test]
fn results_do_not_depend_on_the_threads() {
    let buffers = [Random(12).column(300_007, -1.0, 1.0)];
    for (kernel, items) in [(likelihood(), 300_007), (ruin(40), 20_011)] {
        let inputs = Inputs { items, arguments: &[], buffers: &buffers, bins: &[11, 50] };
        for (label, device) in devices() {
            let subject = Subject::new(&label, device.as_ref(), &kernel);
            let [one, two, five] =
                [1, 2, 5].map(|count| with_threads(count, || subject.run(inputs)));
            assert!(one == two && one == five, "{label}");
        }
    }
}

#[test]
fn launches_may_come_from_several_threads_and_from_another_pool() {
    use rayon::prelude::*;
    let buffers = [Random(13).column(100_003, -1.0, 1.0)];
    let inputs = Inputs { items: 100_003, buffers: &buffers, ..Inputs::default() };
    let cpu = Cpu::new();
    let subject = Subject::new("cpu", &cpu, &likelihood());
    let expected = subject.run(inputs);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    with_threads(3, || {
        assert!(pool.install(|| (0..24).into_par_iter().all(|_| subject.run(inputs) == expected)));
    });
}

#[cfg(target_os = "linux")]
#[test]
#[allow(unsafe_code)]
fn a_forked_child_can_launch() {
    unsafe extern "C" {
        fn fork() -> i32;
        fn alarm(seconds: u32) -> u32;
        fn waitpid(child: i32, status: *mut i32, options: i32) -> i32;
        fn _exit(status: i32) -> !;
    }
    let kernel = trace(|| Kernel::new(&[Sink::Sum(Int::item().to_f64().sqrt())]));
    let loaded = kernel.load(&Cpu::new()).unwrap();
    let total = || loaded.run(2_000_000, &[], &[]).map(|outcome| outcome.sums);
    let status = with_threads(2, || {
        let (expected, mut status) = (total(), -1);
        // SAFETY: the child only launches a kernel, and an alarm ends it if that hangs.
        unsafe {
            match fork() {
                0 => {
                    alarm(30);
                    _exit((total() != expected).into())
                }
                child => waitpid(child, &mut status, 0),
            };
        }
        status
    });
    assert_eq!(status, 0);
}

struct Deadline(Instant);

impl Watcher for Deadline {
    fn interrupted(&self) -> bool {
        Instant::now() > self.0
    }
}

#[test]
fn an_interrupt_ends_any_launch() {
    let x = || Int::item().to_f64();
    let many_items = trace(|| Kernel::new(&[Sink::Sum(x().sin())]));
    // Only the last items take long, so the caller may have nothing to do but wait.
    let long_loop = trace(|| {
        let count = Int::item().ge(990).select_int(u32::MAX, 3000);
        Kernel::new(&[Sink::Sum(sum(count, |i| (i.to_f64() * x()).sin()))])
    });
    let long_walk = trace(|| {
        Kernel::walk(&[x().node()], u32::MAX, |_, state| {
            let next = vec![Real::from_node(state[0]).cos().node()];
            Step { next, alive: true.into(), sinks: Vec::new() }
        })
    });
    for (kernel, items) in [(many_items, 1 << 40), (long_loop, 1000), (long_walk, 1000)] {
        let loaded = kernel.load(&Cpu::new()).unwrap();
        for count in [1, 2] {
            with_threads(count, || {
                let deadline = Instant::now() + Duration::from_millis(60);
                let outcome = watched(Rc::new(Deadline(deadline)), || loaded.run(items, &[], &[]));
                assert_eq!(outcome.err(), Some(Error::Interrupted));
                // The margin is for a busy machine.
                assert!(deadline.elapsed() < Duration::from_secs(1));
            });
        }
    }
}

#[test]
fn zero_threads_are_refused() {
    assert!(set_threads(0).unwrap_err().to_string().contains("not 0"));
}
