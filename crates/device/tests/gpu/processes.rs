//! What takes a process of its own: the disk cache, missing drivers and `fork`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hessia_device::{Choice, devices, unavailable};
use hessia_kernel::{Int, Kernel, Real, Sink, trace};

use crate::gpus;

/// Runs one of this file's ignored tests in a new process.
fn child(test: &str, variables: &[(&str, &Path)]) {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--ignored", "--exact", &format!("processes::{test}")])
        .envs(variables.iter().copied())
        .env("HESSIA_TEST_CHILD", "1")
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("1 passed"), "{output:?}");
}

fn scratch_folder(name: &str) -> PathBuf {
    let folder = std::env::temp_dir().join(format!("hessia-{name}-{}", std::process::id()));
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn kernel() -> Kernel {
    trace(|| Kernel::new(&[Sink::Sum(Real::argument(0) * Int::item().to_f64())]))
}

#[test]
#[ignore = "another test starts it"]
fn run_a_kernel() {
    for device in gpus() {
        assert_eq!(kernel().load(&*device).unwrap().run(5, &[2.0], &[]).unwrap().sums, [20.0]);
    }
}

#[test]
fn the_disk_cache_is_used_repaired_and_done_without() {
    if gpus().is_empty() {
        return;
    }
    let folder = scratch_folder("cache");
    let run = |folder: &Path| child("run_a_kernel", &[("HESSIA_CACHE_DIR", folder)]);
    let files = || {
        let paths =
            fs::read_dir(folder.join("kernels")).unwrap().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> =
            paths.map(|path| (fs::metadata(&path).unwrap().modified().unwrap(), path)).collect();
        files.sort();
        files
    };
    run(&folder);
    let written = files();
    assert!(!written.is_empty());
    run(&folder);
    assert_eq!(files(), written, "a hit writes nothing");

    let path = &written[0].1;
    let mut damaged = fs::read(path).unwrap();
    damaged.iter_mut().rev().take(500).for_each(|byte| *byte = !*byte);
    fs::write(path, &damaged).unwrap();
    run(&folder);
    assert!(fs::read(path).unwrap() != damaged && files().len() == written.len());

    // Not even root can make a folder inside a file.
    run(&path.join("cache"));
    fs::remove_dir_all(folder).unwrap();
}

#[test]
#[ignore = "another test starts it"]
fn ask_for_missing_drivers() {
    if std::env::var_os("HESSIA_TEST_CHILD").is_none() {
        return;
    }
    let reason = |choice: Choice| choice.open(0.0).err().unwrap().to_string();
    let reasons = [reason(Choice::Cuda(0)), reason(Choice::OpenCl(0))];
    assert!(reasons[0].contains("NVIDIA driver") && reasons[1].contains("pocl-opencl-icd"));
    assert_eq!(unavailable().into_iter().map(|kind| kind.reason).collect::<Vec<_>>(), reasons);
    assert_eq!(devices().len(), 1);
    assert_eq!(Choice::Auto.open(1e6).unwrap().name(), "cpu");
}

#[test]
#[cfg(target_os = "linux")]
fn a_missing_driver_says_what_to_install() {
    let (empty, nothing) = (scratch_folder("vendors"), Path::new(""));
    let hidden = [
        ("OCL_ICD_VENDORS", &*empty),
        ("OCL_ICD_FILENAMES", nothing),
        ("CUDA_VISIBLE_DEVICES", nothing),
    ];
    child("ask_for_missing_drivers", &hidden);
    fs::remove_dir_all(empty).unwrap();
}

#[test]
#[ignore = "another test starts it"]
#[cfg(unix)]
#[allow(unsafe_code)]
fn use_a_device_after_fork() {
    unsafe extern "C" {
        fn fork() -> i32;
        fn waitpid(process: i32, status: &mut i32, options: i32) -> i32;
        safe fn alarm(seconds: u32) -> u32;
        safe fn _exit(status: i32) -> !;
    }
    for device in gpus() {
        let loaded = kernel().load(&*device).unwrap();
        let buffer = device.upload(hessia_kernel::Array::U32(vec![1])).unwrap();
        // SAFETY: no other test runs in this process, and the child leaves through `_exit`.
        let process = unsafe { fork() };
        if process == 0 {
            alarm(20);
            let errors = [
                loaded.run(5, &[2.0], &[]).err(),
                kernel().load(&*device).err(),
                device.download(&buffer).err(),
                device.name().parse::<Choice>().and_then(|choice| choice.open(0.0)).err(),
            ];
            drop((loaded, buffer));
            let told =
                errors.into_iter().all(|e| e.is_some_and(|e| e.to_string().contains("fork")));
            let on_cpu = Choice::Auto.open(1e6).is_ok_and(|device| device.name() == "cpu");
            _exit(i32::from(!(told && on_cpu)));
        }
        let mut status = -1;
        // SAFETY: it writes one integer.
        unsafe { waitpid(process, &mut status, 0) };
        assert_eq!(status, 0);
        assert_eq!(loaded.run(5, &[2.0], &[]).unwrap().sums, [20.0]);
    }
}

#[test]
#[cfg(unix)]
fn a_forked_child_is_told_why_it_cannot_use_a_gpu() {
    child("use_a_device_after_fork", &[]);
}
