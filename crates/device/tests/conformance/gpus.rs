//! The GPU back ends that this machine has. `HESSIA_NO_SKIP=1` makes it a failure to lack OpenCL
//! or NVRTC, which between them check the generated code without a GPU.

use std::io::Write;
use std::sync::{Arc, LazyLock};

use hessia_device::{Choice, compile_for_cuda, unavailable};
use hessia_kernel::{Device, Program};

fn skip(what: &str, reason: &str) {
    assert!(!std::env::var("HESSIA_NO_SKIP").is_ok_and(|value| value == "1"), "{reason}");
    // The test harness would hide `eprintln!`.
    let _ = writeln!(std::io::stderr(), "skipping {what}: {reason}");
}

/// Every CUDA and OpenCL device, with its name.
pub fn devices() -> Vec<(String, Arc<dyn Device>)> {
    static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
        if let Some(missing) = unavailable().iter().find(|kind| kind.name == "opencl") {
            skip("OpenCL", &missing.reason);
        }
        hessia_device::devices().into_iter().skip(1).map(|info| info.name).collect()
    });
    let open = |name: &String| name.parse::<Choice>().unwrap().open(0.0).unwrap();
    NAMES.iter().map(|name| (name.clone(), open(name))).collect()
}

/// Checks that the CUDA form compiles, unless a GPU is about to run it.
pub fn check_cuda_form(program: &Program) {
    static WANTED: LazyLock<bool> = LazyLock::new(|| {
        let compiler = compile_for_cuda(&Program::default());
        let present = compiler.inspect_err(|error| skip("CUDA", &error.to_string())).is_ok();
        present && unavailable().iter().any(|kind| kind.name == "cuda")
    });
    if *WANTED {
        compile_for_cuda(program).unwrap_or_else(|error| panic!("{error}"));
    }
}
