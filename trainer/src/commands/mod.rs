//! The command line, with one file for each command. These files only turn options into calls of
//! the other modules.

mod ablate;
mod evaluate;
mod fit;
mod options;
mod rules;
mod source;

use anyhow::Result;
use clap::CommandFactory;
use relweave_logging::{Format, LogOptions};
use std::io::Write;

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
                // `generate` panics if it cannot write, so it writes to a buffer first.
                let mut script = Vec::new();
                let name = env!("CARGO_BIN_NAME");
                clap_complete::generate(shell, &mut Arguments::command(), name, &mut script);
                Ok(std::io::stdout().write_all(&script)?)
            }
        }
    }
}
