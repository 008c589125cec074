//! Runs programs on GPUs.

use std::path::PathBuf;
use std::sync::Arc;

use hessia_kernel::{Device, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Backend {
    Cuda,
    OpenCl,
}

pub(crate) struct Found {
    pub(crate) description: String,
    pub(crate) discrete: bool,
}

impl Backend {
    pub(crate) const ALL: [Self; 2] = [Self::Cuda, Self::OpenCl];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::OpenCl => "opencl",
        }
    }

    pub(crate) fn survey(self) -> Result<Vec<Found>> {
        Err(Error::Device(format!("this build has no {} back end", self.name())))
    }

    pub(crate) fn open(self, _number: usize) -> Result<Arc<dyn Device>> {
        Err(Error::Device(format!("this build has no {} back end", self.name())))
    }
}

pub(crate) fn check_process() -> Result<()> {
    Ok(())
}

/// Adds a folder in which to look for NVRTC.
pub fn add_library_folder(_folder: impl Into<PathBuf>) {}
