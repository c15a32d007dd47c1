//! `relweave-train`: makes and scores the models that relweave runs.

mod ablate;
mod class;
mod commands;
mod data;
mod draft;
mod evaluation;
mod example;
mod fit;
mod learner;
mod metrics;
mod mining;
mod network;
mod onnx;
mod parameters;
mod pretrained;
mod random;
mod report;
mod rules;
mod tensors;
#[cfg(test)]
mod tests;
mod training;

use clap::Parser;
use commands::Arguments;
use relweave_plugin::limits::SPARQL_STACK_BYTES;
use std::process::ExitCode;

#[expect(
    unsafe_code,
    reason = "candle and the allocator take these settings in no other way"
)]
fn main() -> ExitCode {
    // SAFETY: no other thread has started.
    unsafe {
        // Examples already run in parallel, and candle's own thread pool would spend half of their
        // time spinning.
        std::env::set_var("CANDLE_NUM_THREADS", "1");
        // Each step allocates large buffers, and by default glibc would map and zero fresh pages
        // for every one.
        #[cfg(target_env = "gnu")]
        for (setting, value) in [
            (libc::M_MMAP_MAX, 0),
            (libc::M_TRIM_THRESHOLD, i32::MAX),
            (libc::M_TOP_PAD, 1 << 28),
        ] {
            libc::mallopt(setting, value);
        }
    }
    let arguments = Arguments::parse();
    // The stack must be deep enough for the user's SPARQL in --documents.
    let thread = std::thread::Builder::new()
        .stack_size(SPARQL_STACK_BYTES)
        .spawn(|| arguments.run());
    match thread.map(|thread| thread.join()) {
        Ok(Ok(Ok(()))) => return ExitCode::SUCCESS,
        Ok(Ok(Err(error))) => eprintln!(
            "error: {}",
            format!("{error:#}").replace(char::is_control, " ")
        ),
        Ok(Err(_)) => eprintln!("error: relweave-train has a bug, which is described above"),
        Err(error) => eprintln!("error: {error}"),
    }
    ExitCode::FAILURE
}

#[cfg(test)]
#[track_caller]
fn assert_close(found: &[f32], wanted: &[f32], tolerance: f32) {
    assert_eq!(found.len(), wanted.len());
    for (index, (found, wanted)) in found.iter().zip(wanted).enumerate() {
        assert!(
            (found - wanted).abs() <= tolerance,
            "at {index}: {found} is not {wanted}"
        );
    }
}
