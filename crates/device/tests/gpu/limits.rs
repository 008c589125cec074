//! Launches that outgrow something: the parameters, a list, a slice, the memory or the patience.

use std::rc::Rc;
use std::time::{Duration, Instant};

use hessia_kernel::watch::{Watcher, watched};
use hessia_kernel::{
    Array, Buffer, Error, Int, Kernel, Real, Sink, Step, Traced, fold, sum, trace,
};

use crate::gpus;

#[test]
fn uniforms_beyond_the_parameter_space() {
    let kernel = trace(|| {
        let x = Int::item().to_f64();
        Kernel::new(&[Sink::Sum((0..700).map(|k| Real::argument(k).max(x)).sum::<Real>())])
    });
    for device in gpus() {
        let loaded = kernel.load(&*device).unwrap();
        for scale in [1.0, 3.0] {
            let arguments: Vec<f64> = (0..700).map(|k| f64::from(k) * scale).collect();
            let item = |x: i32| arguments.iter().map(|a| a.max(x.into())).sum::<f64>();
            assert_eq!(loaded.run(900, &arguments, &[]).unwrap().sums, [(0..900).map(item).sum()]);
        }
    }
}

#[test]
fn many_buffers_work_and_too_many_are_refused() {
    let kernel = |n| trace(|| Kernel::new(&[Sink::Sum((0..n).map(Real::column).sum::<Real>())]));
    for device in gpus() {
        let column = |k| device.upload(Array::F64(vec![f64::from(k); 3])).unwrap();
        let columns: Vec<Buffer> = (0..100).map(column).collect();
        let columns: Vec<&Buffer> = columns.iter().collect();
        let loaded = kernel(100).load(&*device).unwrap();
        assert_eq!(loaded.run(3, &[], &columns).unwrap().sums, [3.0 * 4950.0]);
        let foreign = Array::F64(vec![0.0; 3]).into();
        let message = loaded.run(3, &[], &[&foreign; 100]).err().unwrap().to_string();
        assert!(message.contains("another device"), "{message}");
        let message = kernel(600).load(&*device).err().unwrap().to_string();
        assert!(message.contains("600 arrays"), "{message}");
    }
}

#[test]
fn a_list_that_overflows_counts_bins_once() {
    let kernel = trace(|| {
        Kernel::walk(&[], 3000, |number, _| Step {
            next: vec![],
            alive: true.into(),
            sinks: vec![
                Sink::Bin { index: Int::from(0).node(), amount: Int::wide(1).node() },
                Sink::Append {
                    when: number.lt(9999).node(),
                    row: vec![(Int::item() * 3000 + number).node()],
                },
            ],
        })
    });
    for device in gpus() {
        let outcome = kernel.load(&*device).unwrap().run_binned(701, &[], &[], &[1]).unwrap();
        assert_eq!(outcome.bins, [[701 * 3000]]);
        assert!(outcome.lists == [[Array::U64((0..701 * 3000).collect())]]);
    }
}

#[test]
fn slices_repeat_to_the_bit_from_any_thread() {
    let kernel = trace(|| {
        let item = Int::item();
        // The inner loop never runs, but is thought to be long.
        let idle = |i: Int| sum((item + i) >> 40, |j| (j.to_f64() * item.to_f64()).sin());
        let term = sum(item & 3, |i| idle(i) + Real::argument(0));
        let row = vec![item.node()];
        let append = Sink::Append { when: (item & 1023).equals(0).node(), row };
        Kernel::new(&[Sink::Sum(term.node()), append])
    });
    let items = 3_000_000;
    for device in gpus() {
        let loaded = kernel.load(&*device).unwrap();
        let run = || loaded.run(items, &[0.1], &[]).unwrap();
        let first = run();
        assert!((first.sums[0] / (0.15 * items as f64) - 1.0).abs() < 1e-14, "{:?}", first.sums);
        assert_eq!(first.lists, [[Array::U64((0..items as u64).step_by(1024).collect())]]);
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..3).for_each(|_| assert_eq!(run().sums, first.sums)));
            }
        });
    }
}

#[test]
fn long_runs_can_be_interrupted() {
    struct Deadline(Instant);
    impl Watcher for Deadline {
        fn interrupted(&self) -> bool {
            Instant::now() > self.0
        }
    }
    let kernel = trace(|| {
        let [x] = fold((Int::item() & 7) + 500, [Int::item().to_f64()], |_, [x]| [x.sqrt() + 1.0]);
        Kernel::new(&[Sink::Sum(x)])
    });
    for device in gpus() {
        let loaded = kernel.load(&*device).unwrap();
        let before = loaded.run(1000, &[], &[]).unwrap().sums;
        let deadline = Instant::now() + Duration::from_millis(300);
        let ended = watched(Rc::new(Deadline(deadline)), || loaded.run(1 << 50, &[], &[]));
        assert_eq!(ended.err(), Some(Error::Interrupted));
        assert!(deadline.elapsed() < Duration::from_secs(3), "{:?}", deadline.elapsed());
        assert_eq!(loaded.run(1000, &[], &[]).unwrap().sums, before);
    }
}

#[test]
fn running_out_of_memory_is_an_error() {
    let kernel = trace(|| Kernel::new(&[Sink::Store(Int::item())]));
    for device in gpus() {
        let loaded = kernel.load(&*device).unwrap();
        let message = loaded.run(1 << 42, &[], &[]).err().unwrap().to_string();
        assert!(message.contains("memory") && message.contains("cpu"), "{message}");
        let stores = loaded.run(2, &[], &[]).unwrap().stores;
        assert_eq!(*device.download(&stores[0]).unwrap(), Array::U64(vec![0, 1]));
    }
}
