//! Runs Hessia's kernels on SIMD cores, CUDA and OpenCL.

mod gpu;
mod select;

pub use gpu::add_library_folder;
pub use select::{Choice, DeviceInfo, Unavailable, devices, unavailable};
