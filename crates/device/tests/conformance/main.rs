//! Holds every device to the scalar evaluator and to closed forms.
//!
//! A GPU compiler takes up to a second a kernel, so each test packs many checks into few kernels.

mod control;
mod harness;
mod operations;
mod random_programs;
mod sinks;
mod walks;

use hessia_kernel::{Device, Scalar};

/// Every device that this machine has, with a label for messages.
fn devices() -> Vec<(String, Box<dyn Device>)> {
    let devices: Vec<(String, Box<dyn Device>)> = vec![("scalar".into(), Box::new(Scalar))];
    devices
}
