//! `relweave setup --cuda`, and what is said where CUDA does not work. A stand-in plays NVIDIA's driver.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use crate::library::{born, prefixed};
use crate::program::{Folder, refuses};
use relweave_engine::runtime::{RUNTIME_VERSION, cuda, locate};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

/// It takes its version, its GPU and the status of its start from the environment.
const DRIVER: &str = r#"
#include <stdlib.h>
int cuDriverGetVersion(int *version) { *version = atoi(getenv("TEST_CUDA")); return 0; }
int cuInit(unsigned flags) { return atoi(getenv("TEST_STATUS")); }
int cuDeviceGet(int *device, int ordinal) { *device = 0; return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
  *value = attribute == 75 ? atoi(getenv("TEST_CAPABILITY")) : 0;
  return 0;
}
int cuGetErrorString(int status, const char **text) { *text = "no device is detected"; return 0; }
int cuTensorMapEncodeTiled(void) { return 1; }
"#;

/// A store, a cache and a driver of its own.
struct Machine(Folder);

impl Machine {
    fn new() -> Self {
        let folder = Folder::loaded(&prefixed(&born()));
        folder.write("driver.c", DRIVER);
        let mut compiler = Command::new("cc");
        compiler.args(["-shared", "-fPIC", "-o", "libcuda.so.1", "driver.c"]);
        assert!(compiler.current_dir(&folder.0).status().unwrap().success());
        Self(folder)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.0.path().join(name)
    }

    fn cached(&self, name: &str) -> PathBuf {
        self.path(&format!(
            "cache/relweave/onnxruntime-{RUNTIME_VERSION}-cuda/{name}"
        ))
    }

    /// Fills the cache with libraries that load, and the ONNX Runtime of the other tests.
    fn with_stand_ins(self) -> Self {
        fs::create_dir_all(self.cached("")).unwrap();
        let provider = [
            "libonnxruntime_providers_shared.so",
            "libonnxruntime_providers_cuda.so",
        ];
        for name in cuda::LIBRARIES.into_iter().chain(provider) {
            fs::copy(self.path("libcuda.so.1"), self.cached(name)).unwrap();
        }
        symlink(locate().unwrap(), self.cached("libonnxruntime.so")).unwrap();
        self
    }

    fn equip(&self, mut command: Command) -> Command {
        command
            .current_dir(&self.0.0)
            .env_remove("ORT_DYLIB_PATH")
            .env("XDG_CACHE_HOME", self.path("cache"))
            .env("LD_LIBRARY_PATH", self.path(""))
            .envs([
                ("TEST_CUDA", "13000"),
                ("TEST_STATUS", "0"),
                ("TEST_CAPABILITY", "9"),
            ]);
        command
    }

    /// pip finds only the wheels in the machine's folder.
    fn setup_offline(&self) -> Command {
        let mut command = self.equip(self.0.command(&["setup", "--cuda"]));
        command
            .env("PIP_NO_INDEX", "1")
            .env("PIP_FIND_LINKS", self.path(""));
        command
    }

    fn enrich_on_cuda(&self) -> Command {
        self.equip(self.0.command(&["enrich", "-l", "db", "--device", "cuda"]))
    }
}

/// The standard error of a command that succeeds.
#[track_caller]
fn said(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{said}");
    said
}

#[test]
fn what_cuda_lacks_is_named() {
    let machine = Machine::new().with_stand_ins();
    assert_eq!(said(&mut machine.setup_offline()), "");
    for (variable, value, words) in [
        ("TEST_CUDA", "12040", ["CUDA 12.4", "driver 580"]),
        ("TEST_STATUS", "100", ["no GPU", "no device is detected"]),
        ("TEST_CAPABILITY", "6", ["capability 6.0", "7.5"]),
    ] {
        let warning = said(machine.setup_offline().env(variable, value));
        assert!(words.iter().all(|word| warning.contains(word)), "{warning}");
        refuses(machine.enrich_on_cuda().env(variable, value), &words);
    }
    fs::write(machine.cached("libcurand.so.10"), "damaged").unwrap();
    assert!(said(&mut machine.setup_offline()).contains("libcurand.so.10"));
    fs::write(machine.path("libcuda.so.1"), "damaged").unwrap();
    refuses(
        &mut machine.enrich_on_cuda(),
        &["libcuda.so.1", "driver 580"],
    );
}

#[test]
fn setup_fetches_a_missing_library_and_takes_only_the_published_wheel() {
    let machine = Machine::new().with_stand_ins();
    fs::remove_file(machine.cached("libcublasLt.so.13")).unwrap();
    refuses(
        &mut machine.setup_offline(),
        &["could not fetch nvidia-cublas"],
    );
    let wheel = machine.path("nvidia_cublas-13.1.0.3-py3-none-manylinux_2_27_x86_64.whl");
    let mut wheel = zip::ZipWriter::new(fs::File::create(wheel).unwrap());
    for (name, content) in [
        (
            "nvidia_cublas-13.1.0.3.dist-info/METADATA",
            "Metadata-Version: 2.1\nName: nvidia-cublas\nVersion: 13.1.0.3\n",
        ),
        (
            "nvidia_cublas-13.1.0.3.dist-info/WHEEL",
            "Wheel-Version: 1.0\n",
        ),
        ("nvidia/cu13/lib/libcublasLt.so.13", "other bytes"),
    ] {
        wheel
            .start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        std::io::Write::write_all(&mut wheel, content.as_bytes()).unwrap();
    }
    wheel.finish().unwrap();
    refuses(
        &mut machine.setup_offline(),
        &["nvidia-cublas", "not the published one"],
    );
    assert!(!machine.cached("libcublasLt.so.13").exists());
}

#[test]
fn the_cuda_build_comes_before_an_archives_own() {
    let machine = Machine::new().with_stand_ins();
    machine
        .0
        .write("libonnxruntime.so", "the archive's, which would not load");
    let mut enrich = machine.equip(Command::new("sh"));
    enrich.args([
        "-c",
        "cp \"$0\" relweave && ./relweave enrich -l db --device cpu",
        env!("CARGO_BIN_EXE_relweave"),
    ]);
    said(&mut enrich);
    fs::remove_file(machine.cached("libonnxruntime.so")).unwrap();
    refuses(&mut enrich, &["does not start"]);
}

#[test]
#[ignore = "downloads 1.2 GB"]
fn the_provider_and_all_its_libraries_load() {
    let machine = Machine::new();
    let log = said(&mut machine.equip(machine.0.command(&["setup", "--cuda"])));
    assert!(!log.contains("warning"), "{log}");
    // The provider gets as far as its first call of the driver, which is no real one.
    refuses(&mut machine.enrich_on_cuda(), &["here: CUDA failure"]);
    said(&mut machine.equip(machine.0.command(&["enrich", "-l", "db"])));
    fs::remove_file(machine.cached("libcublasLt.so.13")).unwrap();
    refuses(
        &mut machine.enrich_on_cuda(),
        &["libcublasLt.so.13 is missing", "setup --cuda"],
    );
}
