//! Running kernels: the interface of devices, and the scalar evaluator that defines their meaning.

mod device;
mod kernel;
mod routine;
mod scalar;

pub use device::{Array, Buffer, Chooser, Device, Executable, Launch, Outcome};
pub use kernel::{Kernel, Loaded, Step};
pub use routine::Routine;
pub use scalar::Scalar;
