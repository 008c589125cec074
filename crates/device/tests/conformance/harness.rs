//! Runs a kernel on each device, and compares what comes back.

use hessia_kernel::{Array, Buffer, Device, Kernel, Loaded, Scalar, Type, Word};

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.word() % limit as u64) as usize
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.word() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn column(&mut self, length: usize, low: f64, high: f64) -> Array {
        Array::F64((0..length).map(|_| self.between(low, high)).collect())
    }
}

/// The inputs of a run, in the host's memory.
#[derive(Clone, Copy, Default)]
pub struct Inputs<'a> {
    pub items: usize,
    pub arguments: &'a [f64],
    pub buffers: &'a [Array],
    pub bins: &'a [usize],
}

/// An outcome, in the host's memory.
#[derive(Debug, PartialEq)]
pub struct Results {
    pub sums: Vec<f64>,
    pub stores: Vec<Array>,
    pub bins: Vec<Vec<u64>>,
    pub lists: Vec<Vec<Array>>,
}

/// A kernel on one device.
pub struct Subject<'a> {
    pub label: &'a str,
    device: &'a dyn Device,
    loaded: Loaded,
}

impl<'a> Subject<'a> {
    pub fn new(label: &'a str, device: &'a dyn Device, kernel: &Kernel) -> Self {
        let loaded = kernel.load(device).unwrap_or_else(|error| panic!("{label}: {error}"));
        Self { label, device, loaded }
    }

    pub fn reference(kernel: &Kernel) -> Self {
        Self::new("scalar", &Scalar, kernel)
    }

    pub fn run(&self, inputs: Inputs<'_>) -> Results {
        let upload = |array: &Array| self.device.upload(array.clone()).unwrap();
        let buffers: Vec<Buffer> = inputs.buffers.iter().map(upload).collect();
        let buffers: Vec<&Buffer> = buffers.iter().collect();
        let outcome = (self.loaded)
            .run_binned(inputs.items, inputs.arguments, &buffers, inputs.bins)
            .unwrap_or_else(|error| panic!("{}: {error}", self.label));
        let download = |buffer: &Buffer| self.device.download(buffer).unwrap().into_owned();
        let stores = outcome.stores.iter().map(download).collect();
        Results { sums: outcome.sums, stores, bins: outcome.bins, lists: outcome.lists }
    }
}

/// Calls `check` with the kernel loaded on each device.
pub fn on_each_device(kernel: &Kernel, mut check: impl FnMut(&Subject<'_>)) {
    crate::gpus::check_cuda_form(kernel.program());
    for (label, device) in crate::devices() {
        check(&Subject::new(&label, device.as_ref(), kernel));
    }
}

/// Checks that each device gives the scalar evaluator's results for each of `runs`: to the bit,
/// but for the rounding of sums, whose terms must be of order one.
pub fn agrees_with_scalar(kernel: &Kernel, runs: &[Inputs<'_>]) {
    let reference = Subject::reference(kernel);
    let expected: Vec<Results> = runs.iter().map(|&inputs| reference.run(inputs)).collect();
    on_each_device(kernel, |subject| {
        for (&inputs, expected) in runs.iter().zip(&expected) {
            let place = format!("{}, {} items", subject.label, inputs.items);
            let found = subject.run(inputs);
            assert_eq!(found.sums.len(), expected.sums.len(), "{place}");
            for (k, (&found, &expected)) in found.sums.iter().zip(&expected.sums).enumerate() {
                let tolerance = 1e-14 * (inputs.items as f64 + expected.abs());
                let close = if expected.is_finite() {
                    (found - expected).abs() <= tolerance
                } else {
                    ulps(Type::F64, found.to_bits(), expected.to_bits()) == 0
                };
                assert!(close, "{place}: sum {k} is {found:e}, not {expected:e}");
            }
            assert_same(&found.stores, &expected.stores, &format!("{place}: store"));
            assert_eq!(found.bins, expected.bins, "{place}");
            assert_eq!(found.lists.len(), expected.lists.len(), "{place}");
            for (k, (found, expected)) in found.lists.iter().zip(&expected.lists).enumerate() {
                assert_same(found, expected, &format!("{place}: list {k}, column"));
            }
        }
    });
}

fn assert_same(found: &[Array], expected: &[Array], place: &str) {
    assert_eq!(found.len(), expected.len(), "{place}");
    for (k, (found, expected)) in found.iter().zip(expected).enumerate() {
        let ty = expected.ty();
        assert_eq!((found.ty(), found.len()), (ty, expected.len()), "{place} {k}");
        for row in 0..expected.len() {
            let (a, b) = (found.word(row), expected.word(row));
            let (x, y) = (ty.number(a), ty.number(b));
            assert!(ulps(ty, a, b) == 0, "{place} {k}, row {row}: {x:e}, not {y:e}");
        }
    }
}

/// How many values lie between two. All NaNs are alike, and opposite signs are far apart.
pub fn ulps(ty: Type, a: Word, b: Word) -> u64 {
    match (ty.number(a).is_nan(), ty.number(b).is_nan()) {
        (true, true) => 0,
        (false, false) => a.abs_diff(b),
        _ => u64::MAX,
    }
}

/// Launches of several sizes around those of vectors, tiles and blocks, up to `inputs.items`.
pub fn awkward_sizes(inputs: Inputs<'_>) -> Vec<Inputs<'_>> {
    let sizes = [0, 1, 3, 16, 17, 63, 129, 256, 1000, 4097, 16_385, 70_001];
    let smaller = sizes.into_iter().filter(|&items| items < inputs.items);
    smaller.chain([inputs.items]).map(|items| Inputs { items, ..inputs }).collect()
}
