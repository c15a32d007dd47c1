//! Checks NVIDIA's driver, loads the libraries that ONNX Runtime's CUDA provider needs, and tells
//! the user what is missing.
#![expect(unsafe_code, reason = "it loads C libraries, and calls the driver")]

use super::library::{locate, named_by_user};
use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_uint};
use std::path::Path;

/// The libraries that `relweave setup --cuda` puts beside ONNX Runtime. Each is listed after those
/// that it links to.
///
/// The provider links to the CUDA runtime, cuBLAS and cuRAND. It opens cuDNN at run time, and cuDNN
/// and cuBLAS open NVRTC. It would open cuFFT only for a Fourier transform, which no model has.
pub const LIBRARIES: [&str; 14] = [
    "libcudart.so.13",
    "libnvrtc-builtins.so.13.0",
    "libnvrtc.so.13",
    "libcublasLt.so.13",
    "libcublas.so.13",
    "libcurand.so.10",
    "libcudnn_graph.so.9",
    "libcudnn_ops.so.9",
    "libcudnn_cnn.so.9",
    "libcudnn_adv.so.9",
    "libcudnn_heuristic.so.9",
    "libcudnn_engines_precompiled.so.9",
    "libcudnn_engines_runtime_compiled.so.9",
    "libcudnn.so.9",
];

const DRIVER: &str = "libcuda.so.1";
const INSTALL_DRIVER: &str = "install NVIDIA's driver 580 or later";
/// The oldest CUDA version that [`LIBRARIES`] run on, 13.0, as the driver reports it.
const MIN_CUDA: c_int = 13_000;
/// The lowest compute capability that they support: 7.5.
const MIN_CAPABILITY: [c_int; 2] = [7, 5];
/// The driver's numbers for two device attributes: the major and the minor compute capability.
const CAPABILITY_ATTRIBUTES: [c_int; 2] = [75, 76];

/// Loads what the CUDA provider of the ONNX Runtime at `runtime` needs. An error says what is
/// missing and how to get it.
///
/// The provider does not look for libraries in its own folder, but it uses those that are already
/// loaded. If [`LIBRARIES`] are not beside the runtime, it may be built for any CUDA version, so
/// only the driver is checked and the system's libraries are used.
pub fn prepare(runtime: &Path) -> Result<(), String> {
    let libraries = LIBRARIES.map(|name| runtime.with_file_name(name));
    let driver = Driver::open()?;
    if !libraries.iter().all(|library| library.is_file()) {
        return driver.start();
    }
    driver.check_version()?;
    driver.start()?;
    driver.check_capability()?;
    libraries
        .iter()
        .try_for_each(|library| load(library).map(drop).map_err(|cause| explain(&cause)))
}

/// The error message for an ONNX Runtime that was built without the CUDA provider.
pub(super) fn no_provider() -> String {
    let runtime = locate().unwrap_or_default();
    let cause = format!(
        "{} has no CUDA provider; {}",
        runtime.display(),
        fetch_advice()
    );
    match prepare(&runtime) {
        Ok(()) => cause,
        Err(other) => format!("{cause}. Also, {other}"),
    }
}

/// Shortens an error of ONNX Runtime to its cause: a missing library, or CUDA's own message.
pub(super) fn explain(cause: &str) -> String {
    let missing = cause.split_once(": cannot open shared object file");
    match missing.and_then(|(before, _)| before.rsplit([' ', '/']).next()) {
        Some(name)
            if ["libcu", "libnv", "libonnx"]
                .iter()
                .any(|own| name.starts_with(own)) =>
        {
            format!("{name} is missing; {}", fetch_advice())
        }
        Some(name) => format!("{name} is missing; install the system's package for it"),
        None => failed_call(cause).unwrap_or(cause).trim().into(),
    }
}

/// Extracts a message such as `CUDA failure 2: out of memory` from the C++ signatures and the state
/// that ONNX Runtime prints around it.
fn failed_call(cause: &str) -> Option<&str> {
    let before_state = cause.split_once(" ; GPU=")?.0;
    let library = &before_state[..before_state.rfind(" failure ")?];
    Some(&before_state[library.rfind(' ')?..])
}

fn fetch_advice() -> &'static str {
    match named_by_user() {
        Some(_) => "run `relweave setup --cuda`, and unset ORT_DYLIB_PATH",
        None => "run `relweave setup --cuda`",
    }
}

/// Loads a library for the rest of the process's life.
fn load(path: &Path) -> Result<&'static Library, String> {
    // SAFETY: these are NVIDIA's libraries, whose initialisers ask nothing of the program.
    match unsafe { Library::new(path) } {
        Ok(library) => Ok(Box::leak(library.into())),
        Err(error) => Err(std::error::Error::source(&error)
            .unwrap_or(&error)
            .to_string()),
    }
}

/// The few functions of `cuda.h` that are called here. Each returns 0 or an error's number.
struct Driver {
    version: unsafe extern "C" fn(*mut c_int) -> c_int,
    init: unsafe extern "C" fn(c_uint) -> c_int,
    device: unsafe extern "C" fn(*mut c_int, c_int) -> c_int,
    attribute: unsafe extern "C" fn(*mut c_int, c_int, c_int) -> c_int,
    error_text: unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int,
}

impl Driver {
    fn open() -> Result<Self, String> {
        let library = load(Path::new(DRIVER))
            .map_err(|cause| format!("the GPU's driver is missing ({cause}); {INSTALL_DRIVER}"))?;
        // SAFETY: the types are those of `cuda.h`, and the library is never unloaded.
        let functions = || unsafe {
            Ok::<_, libloading::Error>(Self {
                version: *library.get("cuDriverGetVersion")?,
                init: *library.get("cuInit")?,
                device: *library.get("cuDeviceGet")?,
                attribute: *library.get("cuDeviceGetAttribute")?,
                error_text: *library.get("cuGetErrorString")?,
            })
        };
        functions().map_err(|_| format!("{DRIVER} is not a whole driver; {INSTALL_DRIVER}"))
    }

    fn check_version(&self) -> Result<(), String> {
        let mut version = 0;
        // SAFETY: the pointer is valid for the call.
        self.check(unsafe { (self.version)(&mut version) })?;
        if version < MIN_CUDA {
            let (major, minor) = (version / 1000, version % 1000 / 10);
            return Err(format!(
                "the GPU's driver is for CUDA {major}.{minor}, and CUDA 13 is needed; {INSTALL_DRIVER}"
            ));
        }
        Ok(())
    }

    fn start(&self) -> Result<(), String> {
        // SAFETY: 0 is the only flag, and the driver may be started any number of times.
        self.check(unsafe { (self.init)(0) })
    }

    /// Checks the compute capability of the first visible GPU, which is the one that is used.
    fn check_capability(&self) -> Result<(), String> {
        let (mut device, mut capability) = (0, [0; 2]);
        // SAFETY: the pointer is valid for the call.
        self.check(unsafe { (self.device)(&mut device, 0) })?;
        for (part, attribute) in capability.iter_mut().zip(CAPABILITY_ATTRIBUTES) {
            // SAFETY: the pointer is valid for the call.
            self.check(unsafe { (self.attribute)(part, attribute, device) })?;
        }
        if capability < MIN_CAPABILITY {
            let [[major, minor], [least_major, least_minor]] = [capability, MIN_CAPABILITY];
            return Err(format!(
                "the GPU has compute capability {major}.{minor}, and CUDA 13 needs {least_major}.{least_minor}; set ORT_DYLIB_PATH to an ONNX Runtime for CUDA 12"
            ));
        }
        Ok(())
    }

    fn check(&self, status: c_int) -> Result<(), String> {
        if status == 0 {
            return Ok(());
        }
        let mut text = std::ptr::null();
        // SAFETY: the driver stores a null pointer, or one to a string that it never frees.
        let text = unsafe {
            (self.error_text)(status, &mut text);
            text.as_ref()
                .map_or(c"no description", |_| CStr::from_ptr(text))
        };
        Err(format!(
            "the driver offers no GPU (error {status}: {}); check nvidia-smi and CUDA_VISIBLE_DEVICES",
            text.to_string_lossy()
        ))
    }
}
