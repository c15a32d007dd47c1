//! Finds and starts the ONNX Runtime library. The same binary runs on a CPU or a GPU, depending on
//! which build of the library it loads.

use crate::error::Error;
use ort::environment::Environment;
use ort::logging::LogLevel;
use parking_lot::Mutex;
use std::env::{self, consts};
use std::path::PathBuf;

/// The release of ONNX Runtime that `relweave setup` fetches.
pub const RUNTIME_VERSION: &str = "1.31.1";

/// Where `relweave setup` puts the library, with or without the CUDA provider.
pub fn cached_library(cuda: bool) -> Option<PathBuf> {
    let folder = format!(
        "onnxruntime-{RUNTIME_VERSION}-{}",
        if cuda { "cuda" } else { "cpu" }
    );
    Some(
        dirs::cache_dir()?
            .join("relweave")
            .join(folder)
            .join(file_name()),
    )
}

/// The library's file name on this platform.
pub fn file_name() -> String {
    format!("{}onnxruntime{}", consts::DLL_PREFIX, consts::DLL_SUFFIX)
}

/// The library that `ORT_DYLIB_PATH` names.
pub(super) fn named_by_user() -> Option<PathBuf> {
    let path = env::var_os("ORT_DYLIB_PATH")?;
    (!path.is_empty()).then(|| path.into())
}

/// The library that this process would load. The CUDA build is preferred to the CPU build that
/// comes with a release archive, because it is only there if the user asked for it.
pub fn locate() -> Result<PathBuf, Error> {
    if let Some(path) = named_by_user() {
        return Ok(path);
    }
    let beside = env::current_exe()
        .ok()
        .map(|program| program.with_file_name(file_name()));
    let places = [cached_library(true), beside, cached_library(false)];
    places
        .into_iter()
        .flatten()
        .find(|path| path.is_file())
        .ok_or(Error::RuntimeMissing)
}

/// The ONNX Runtime environment of this process, which is started at the first call.
pub(super) fn environment() -> Result<Environment, Error> {
    static STARTED: Mutex<Option<Environment>> = Mutex::new(None);
    let mut started = STARTED.lock();
    if let Some(environment) = &*started {
        return Ok(environment.clone());
    }
    let library = locate()?;
    disable_telemetry();
    let builder =
        ort::init_from(library).map_err(|error| Error::RuntimeBroken(error.to_string()))?;
    let environment = builder
        .with_telemetry(false)
        .build()
        .map_err(|error| Error::RuntimeBroken(error.to_string()))?;
    // Failures are returned as errors, so logging them would report them twice.
    environment.set_log_level(LogLevel::Fatal);
    Ok(started.insert(environment).clone())
}

#[expect(
    unsafe_code,
    reason = "only this variable stops the library's telemetry before it starts"
)]
fn disable_telemetry() {
    const NAME: &str = "ORT_DISABLE_TELEMETRY";
    if env::var_os(NAME).is_none() {
        // SAFETY: Rust's own readers of the environment take the same lock. A program whose C
        // threads read it at this moment sets the variable itself, as `Engine::new` documents.
        unsafe { env::set_var(NAME, "1") };
    }
}
