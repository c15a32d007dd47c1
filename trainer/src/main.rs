//! `relweave-train`: makes and scores the models that relweave runs.

mod data;
mod draft;
mod evaluate;
mod fit;
mod metrics;
mod network;
mod onnx;
mod parameters;
mod pretrained;
mod random;
mod rules;
mod tensors;
#[cfg(test)]
mod tests;

use anyhow::Result;
use clap::Parser;
use data::docred::Records;
use relweave_engine::{Device, Engine, Model};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// Training allocates large buffers at every step, and the system's allocator maps each one anew.
/// Opening an Oxigraph store beside it needs its `override` feature: see the `relweave` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Train a model: fine-tune an encoder with the LGCR head, learn rules, choose thresholds, export
    Fit(Box<fit::Options>),
    /// Score a model on labelled articles
    Evaluate {
        /// Completely labelled DocRED files
        #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
        docred: Vec<PathBuf>,
        /// A model's folder [default: the built-in model]
        #[arg(long, value_name = "DIR")]
        model: Option<PathBuf>,
    },
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Fit(options) => fit::fit(&options),
        Command::Evaluate { docred, model } => {
            let model = model.as_deref().map_or_else(Model::built_in, Model::open)?;
            let articles = Records::read(&docred)?.articles(&model.manifest().relations, false)?;
            let report = evaluate::report(&Engine::new(model, Device::Cpu)?, &articles)?;
            Ok(std::io::stdout().write_all(report.as_bytes())?)
        }
    }
}

#[expect(
    unsafe_code,
    reason = "candle takes this setting from the environment only"
)]
fn main() -> ExitCode {
    // Samples run in parallel, and candle's own spinning pool would take half of their time.
    // SAFETY: no other thread has started.
    unsafe { std::env::set_var("CANDLE_NUM_THREADS", "1") };
    run(Command::parse()).map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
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
