//! NVIDIA's run-time compiler, from the toolkit or from a Python wheel.

#![allow(unsafe_code)]

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::{Mutex, OnceLock, PoisonError};

use hessia_kernel::{Error, Result};
use libloading::Library;

/// The major versions that can be used, the preferred one first.
pub(super) const VERSIONS: [i32; 2] = [13, 12];
const OPTIONS: [&str; 5] =
    ["--fmad=false", "--prec-div=true", "--prec-sqrt=true", "--ftz=false", "-w"];

static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Adds a folder in which to look for NVRTC, such as `site-packages/nvidia/cu13/lib`.
///
/// The folder that `HESSIA_NVRTC_DIR` names is searched first, then these, then the system's
/// libraries and the CUDA toolkit.
pub fn add_library_folder(folder: impl Into<PathBuf>) {
    let (folder, mut folders) =
        (folder.into(), FOLDERS.lock().unwrap_or_else(PoisonError::into_inner));
    if !folders.contains(&folder) {
        folders.push(folder);
    }
}

/// Where to look. The empty path leaves the search to the system.
fn folders() -> Vec<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let toolkits = [variable("CUDA_PATH"), variable("CUDA_HOME"), Some("/usr/local/cuda".into())];
    let inside = |root: PathBuf| ["lib64", "bin", "bin/x64"].map(|folder| root.join(folder));
    (variable("HESSIA_NVRTC_DIR").into_iter())
        .chain(FOLDERS.lock().unwrap_or_else(PoisonError::into_inner).clone())
        .chain([PathBuf::new()])
        .chain(toolkits.into_iter().flatten().flat_map(inside))
        .collect()
}

type Handle = *mut c_void;
type Text = *const c_char;
type GetSize = unsafe extern "C" fn(Handle, *mut usize) -> c_int;
type GetBytes = unsafe extern "C" fn(Handle, *mut u8) -> c_int;

pub(super) struct Nvrtc {
    pub(super) version: (i32, i32),
    /// The compute capabilities that it compiles for, such as 90.
    architectures: Vec<c_int>,
    create: unsafe extern "C" fn(*mut Handle, Text, Text, c_int, *const Text, *const Text) -> c_int,
    compile: unsafe extern "C" fn(Handle, c_int, *const Text) -> c_int,
    destroy: unsafe extern "C" fn(*mut Handle) -> c_int,
    log: (GetSize, GetBytes),
    cubin: (GetSize, GetBytes),
    ptx: (GetSize, GetBytes),
    _libraries: (Library, Option<Library>),
}

impl Nvrtc {
    /// A compiler for `architecture` whose binaries a driver for CUDA `driver` can load.
    pub(super) fn find(driver: i32, architecture: i32) -> Result<&'static Self> {
        // Failures are not kept, since a folder may yet be added.
        static LOADED: [OnceLock<Nvrtc>; 2] = [OnceLock::new(), OnceLock::new()];
        for (major, loaded) in VERSIONS.into_iter().zip(&LOADED).filter(|(v, _)| *v <= driver) {
            let nvrtc = loaded.get().or_else(|| {
                let nvrtc = folders().iter().find_map(|folder| Self::load(folder, major))?;
                Some(loaded.get_or_init(|| nvrtc))
            });
            if let Some(nvrtc) = nvrtc.filter(|nvrtc| nvrtc.newest_for(architecture).is_some()) {
                return Ok(nvrtc);
            }
        }
        // Version 13 dropped the cards before Turing.
        let (wanted, package) = if driver >= 13 && architecture >= 75 {
            ("NVRTC (the hessia[cuda] extra)", "nvidia-cuda-nvrtc")
        } else {
            ("NVRTC 12 (this driver or card is too old for version 13)", "nvidia-cuda-nvrtc-cu12")
        };
        Err(Error::Device(format!(
            "cuda needs NVIDIA's compiler library {wanted}, which was not found. Install it with \
             `pip install {package}` or with the CUDA toolkit, or set HESSIA_NVRTC_DIR to the \
             folder that holds it."
        )))
    }

    fn load(folder: &Path, major: i32) -> Option<Self> {
        let name = |windows: String, unix: String| {
            folder.join(if cfg!(windows) { windows + DLL_SUFFIX } else { unix })
        };
        let unix = |library: &str| format!("{DLL_PREFIX}{library}{DLL_SUFFIX}.{major}");
        // SAFETY: these are NVIDIA's libraries, which are safe to initialise and to unload.
        let open = |path: PathBuf| unsafe { Library::new(path) }.ok();
        let library = open(name(format!("nvrtc64_{major}0_0"), unix("nvrtc")))?;
        // SAFETY: each symbol is given the type that `nvrtc.h` declares, and is kept no longer
        // than the library. The list of architectures has the length that NVRTC asks for.
        unsafe {
            type Version = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
            type GetIntegers = unsafe extern "C" fn(*mut c_int) -> c_int;
            let (mut version, mut count) = ((0, 0), 0);
            library.get::<Version>("nvrtcVersion").ok()?(&mut version.0, &mut version.1);
            library.get::<GetIntegers>("nvrtcGetNumSupportedArchs").ok()?(&mut count);
            let mut architectures = vec![0; count as usize];
            library.get::<GetIntegers>("nvrtcGetSupportedArchs").ok()?(architectures.as_mut_ptr());
            // NVRTC opens this by name, which works in a wheel's folder only if it is loaded.
            let minor = version.1;
            let unix = format!("{}.{minor}", unix("nvrtc-builtins"));
            let builtins = open(name(format!("nvrtc-builtins64_{major}{minor}"), unix));
            let getters = |what: &str| {
                let size = *library.get(format!("nvrtcGet{what}Size")).ok()?;
                Some((size, *library.get(format!("nvrtcGet{what}")).ok()?))
            };
            Some(Self {
                version,
                architectures,
                create: *library.get("nvrtcCreateProgram").ok()?,
                compile: *library.get("nvrtcCompileProgram").ok()?,
                destroy: *library.get("nvrtcDestroyProgram").ok()?,
                log: getters("ProgramLog")?,
                cubin: getters("CUBIN")?,
                ptx: getters("PTX")?,
                _libraries: (library, builtins),
            })
        }
    }

    fn newest_for(&self, architecture: i32) -> Option<i32> {
        self.architectures.iter().copied().filter(|&known| known <= architecture).max()
    }

    /// Everything but the source that a binary for `architecture` depends on.
    pub(super) fn identity(&self, architecture: i32) -> String {
        format!("NVRTC {:?} sm_{architecture} {OPTIONS:?}", self.version)
    }

    /// Machine code, or PTX for a card that is newer than the compiler, and the compiler's log.
    pub(super) fn build(
        &self,
        source: &str,
        architecture: i32,
        extra: &[&str],
    ) -> Result<(Vec<u8>, String)> {
        let (target, output) = match self.newest_for(architecture) {
            Some(older) if older < architecture => (format!("-arch=compute_{older}"), self.ptx),
            _ => (format!("-arch=sm_{architecture}"), self.cubin),
        };
        let text = |text: &str| CString::new(text).expect("generated text holds no NUL");
        let options: Vec<_> =
            [&OPTIONS, extra, &[&target]].concat().into_iter().map(text).collect();
        let pointers: Vec<Text> = options.iter().map(|option| option.as_ptr()).collect();
        let (source, mut program) = (text(source), null_mut());
        // SAFETY: the strings end in NUL and outlive the calls, each output has the size that
        // NVRTC reports, and the program is this thread's alone until it is destroyed.
        let (status, binary, log) = unsafe {
            let name = c"hessia.cu".as_ptr();
            let status = (self.create)(&mut program, source.as_ptr(), name, 0, null(), null());
            if status != 0 {
                return Err(Error::Device(format!("NVRTC failed to start (error {status})")));
            }
            let status = (self.compile)(program, pointers.len() as c_int, pointers.as_ptr());
            let [binary, log] = [output, self.log].map(|(get_size, get_bytes)| {
                let mut size = 0;
                get_size(program, &mut size);
                let mut bytes = vec![0; size];
                if size > 0 {
                    get_bytes(program, bytes.as_mut_ptr());
                }
                bytes
            });
            (self.destroy)(&mut program);
            (status, binary, log)
        };
        let log = String::from_utf8_lossy(&log).trim_end_matches('\0').to_string();
        if status != 0 || binary.is_empty() {
            return Err(Error::Device(format!(
                "NVRTC could not compile a kernel (error {status}):\n{log}"
            )));
        }
        Ok((binary, log))
    }
}
