//! The command line: one file for each command. They turn options into the values that the rest works on.

mod ablate;
mod evaluate;
mod fit;
mod rules;
mod source;

use anyhow::{Result, ensure};
use clap::CommandFactory;
use relweave_engine::Model;
use relweave_logging::{Format, LogOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Parser)]
#[command(version, about)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    log: LogOptions,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        self.log.init(Format::Text, "")?;
        self.command.run()
    }
}

#[derive(clap::Subcommand)]
enum Command {
    /// Train a model on a store's texts and triples, or on a labelled data set
    Fit(Box<fit::Options>),
    /// Learn rules from a graph alone, which needs no text
    Rules(rules::Options),
    /// Score a model
    Evaluate(evaluate::Options),
    /// Measure what each part of the method adds
    Ablate(ablate::Options),
    /// Print a script that lets a shell complete these commands
    Completions { shell: clap_complete::Shell },
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Fit(options) => fit::run(&options),
            Self::Rules(options) => rules::run(&options),
            Self::Evaluate(options) => evaluate::run(&options),
            Self::Ablate(options) => ablate::run(&options),
            Self::Completions { shell } => {
                // `generate` panics if it cannot write.
                let mut script = Vec::new();
                let name = env!("CARGO_BIN_NAME");
                clap_complete::generate(shell, &mut Arguments::command(), name, &mut script);
                Ok(std::io::stdout().write_all(&script)?)
            }
        }
    }
}

/// The options of every command that makes a model.
#[derive(clap::Args)]
struct Making {
    #[command(flatten)]
    source: source::Options,
    /// The folder for the model. It must not hold anything yet
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The same seed and data give the same model on the same machine, unless the time runs short
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Making {
    fn check_output(&self) -> Result<()> {
        let entries = self.output.read_dir();
        ensure!(
            !self.output.exists() || entries.is_ok_and(|mut entries| entries.next().is_none()),
            "{} is in use; move it away, or give another --output",
            self.output.display()
        );
        Ok(())
    }
}

fn model_or_built_in(folder: Option<&Path>) -> Result<Model> {
    Ok(folder.map_or_else(Model::built_in, Model::open)?)
}

fn positive(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|x: &f32| *x > 0.0 && *x <= 1e5)
        .ok_or("give a number above 0 and up to 100000")
}
