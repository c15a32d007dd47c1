//! `relweave-train`: makes and scores the models that relweave runs.

mod ablate;
mod course;
mod data;
mod draft;
mod evaluate;
mod exam;
mod fit;
mod learner;
mod lesson;
mod metrics;
mod network;
mod onnx;
mod parameters;
mod pretrained;
mod random;
mod report;
mod rules;
mod source;
mod tensors;
#[cfg(test)]
mod tests;

use anyhow::Result;
use clap::Parser;
use relweave_plugin::limits::SPARQL_STACK_BYTES;
use std::process::ExitCode;

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Train a model on a store's texts and triples, or on a labelled data set
    Fit(Box<course::Options>),
    /// Learn rules from a graph alone, which needs no text
    Rules(rules::command::Options),
    /// Score a model
    Evaluate(evaluate::Options),
    /// Measure what each part of the method adds
    Ablate(ablate::Options),
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Fit(options) => course::fit(&options),
        Command::Rules(options) => rules::command::rules(&options),
        Command::Evaluate(options) => evaluate::evaluate(&options),
        Command::Ablate(options) => ablate::ablate(&options),
    }
}

#[expect(
    unsafe_code,
    reason = "candle and the allocator take these settings in no other way"
)]
fn main() -> ExitCode {
    // SAFETY: no other thread has started.
    unsafe {
        // Lessons run in parallel, and candle's own spinning pool would take half of their time.
        std::env::set_var("CANDLE_NUM_THREADS", "1");
        // Each step allocates large buffers, and glibc would map and clear every one anew.
        #[cfg(target_env = "gnu")]
        for (setting, value) in [
            (libc::M_MMAP_MAX, 0),
            (libc::M_TRIM_THRESHOLD, i32::MAX),
            (libc::M_TOP_PAD, 1 << 28),
        ] {
            libc::mallopt(setting, value);
        }
    }
    let command = Command::parse();
    // --documents is the user's SPARQL.
    let thread = std::thread::Builder::new()
        .stack_size(SPARQL_STACK_BYTES)
        .spawn(|| run(command));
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
