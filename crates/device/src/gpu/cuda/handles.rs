//! The CUDA driver's objects, each of which releases itself.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use cudarc::driver::sys::{self, CUresult};
use hessia_kernel::{Error, Result};

use crate::gpu::check_process;

/// Turns the status of an attempt to do `what` into a result. The driver must be present.
pub(super) fn checked(status: CUresult, what: &str) -> Result<()> {
    if status == CUresult::CUDA_SUCCESS {
        return Ok(());
    }
    let mut text = null();
    // SAFETY: the driver leaves the pointer null, or points it at a static C string.
    let text = unsafe {
        sys::cuGetErrorString(status, &mut text);
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    let advice = match status {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => " Free the GPU's memory, or use device \"cpu\".",
        _ => "",
    };
    let (text, code) = (text.to_string_lossy(), status as u32);
    Err(Error::Device(format!("CUDA could not {what}: {text} (error {code}).{advice}")))
}

/// A card's primary context, which other libraries share. It is never released.
#[derive(Clone, Copy)]
pub(super) struct Context(pub sys::CUcontext);

impl Context {
    /// Makes driver calls in this context. The thread's own is then restored, because other
    /// libraries take it to be their current device.
    pub(super) fn call(self, what: &str, calls: impl FnOnce() -> CUresult) -> Result<()> {
        // SAFETY: the context is alive.
        checked(unsafe { sys::cuCtxPushCurrent_v2(self.0) }, what)?;
        let status = calls();
        // SAFETY: this pops what was pushed above.
        unsafe { sys::cuCtxPopCurrent_v2(&mut null_mut()) };
        checked(status, what)
    }

    fn release(self, calls: impl FnOnce() -> CUresult) {
        let _ = check_process().and_then(|()| self.call("release an object", calls));
    }
}

pub(in crate::gpu) struct Memory {
    pub(super) context: Context,
    pub(super) address: sys::CUdeviceptr,
    /// Where the host sees it, if it is mapped, and otherwise null.
    pub(super) host: *mut c_void,
    pub(super) bytes: usize,
}

pub(in crate::gpu) struct Stream {
    pub(super) context: Context,
    pub(super) handle: sys::CUstream,
}

pub(in crate::gpu) struct Module {
    pub(super) context: Context,
    pub(super) handle: sys::CUmodule,
    pub(super) run: sys::CUfunction,
    pub(super) occupancy: usize,
}

macro_rules! thread_safe {
    ($($handle:ty),*) => {$(
        // SAFETY: the driver API is thread-safe, and its handles belong to no thread.
        unsafe impl Send for $handle {}
        // SAFETY: likewise.
        unsafe impl Sync for $handle {}
    )*};
}

thread_safe!(Context, Memory, Stream, Module);

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the allocation is ours, and is freed once, by the call that matches its kind.
        self.context.release(|| unsafe {
            match self.host.is_null() {
                true => sys::cuMemFree_v2(self.address),
                false => sys::cuMemFreeHost(self.host),
            }
        });
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is ours, and is destroyed once.
        self.context.release(|| unsafe {
            sys::cuStreamSynchronize(self.handle);
            sys::cuStreamDestroy_v2(self.handle)
        });
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is ours, and each run waits for its kernels before it lets go of it.
        self.context.release(|| unsafe { sys::cuModuleUnload(self.handle) });
    }
}
