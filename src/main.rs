//! The `relweave` command.
//!
//! Do not set a custom global allocator. Oxigraph frees RocksDB's error messages, which come from
//! `malloc`, with Rust's allocator, so it would crash on a locked store or a full disk.

mod commands;
mod endpoint;
mod errors;
mod files;
mod job;
mod progress;
mod reading;
mod results;
mod server;
mod snapshot;
mod stack;
mod store_options;
mod stored;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use commands::{
    backup, cluster, completions, dump, enrich, explain, load, query, relations, rules, setup,
    update,
};
use relweave_logging::{Format, LogOptions};
use stack::on_deep_stack;
use std::io::{self, ErrorKind};
use std::process::ExitCode;

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    log: LogOptions,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Load RDF, documents and tables into a store, from files or folders
    Load(load::Options),
    /// Find the facts that documents state, and write them with their evidence
    Enrich(Box<enrich::Options>),
    /// Run a SPARQL query
    Query(query::Options),
    /// Run a SPARQL update, and the jobs that it starts
    Update(update::Options),
    /// Show why a fact is there
    Explain(explain::Options),
    /// List the properties that a job would write, and those of your ontology that it cannot
    Relations(relations::Options),
    /// Print a model's rules, or export them as SPARQL
    Rules(rules::Options),
    /// Write a store, or one of its graphs, as RDF
    Dump(dump::Options),
    /// Copy a store to a new folder
    Backup(backup::Options),
    /// Serve a store over HTTP, and run its jobs
    Serve(server::Options),
    /// Fetch ONNX Runtime into the user's cache, and print its path
    Setup(setup::Options),
    /// Print the script that completes these commands in a shell
    Completions(completions::Options),
    /// What cluster/enrich.py runs
    #[command(hide = true)]
    Cluster(Box<cluster::Options>),
    /// What `load` runs for each file that it converts
    #[command(hide = true)]
    Convert(reading::converter::Options),
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Load(options) => load::run(&options),
        Command::Enrich(options) => enrich::run(&options),
        Command::Query(options) => query::run(&options),
        Command::Update(options) => update::run(&options),
        Command::Explain(options) => explain::run(&options),
        Command::Relations(options) => relations::run(&options),
        Command::Rules(options) => rules::run(&options),
        Command::Dump(options) => dump::run(&options),
        Command::Backup(options) => backup::run(&options),
        Command::Serve(options) => server::run(&options),
        Command::Cluster(options) => cluster::run(*options),
        Command::Convert(options) => reading::converter::run(&options),
        Command::Setup(options) => setup::run(&options),
        Command::Completions(options) => completions::run(&options, Arguments::command()),
    }
}

fn main() -> ExitCode {
    let Arguments { command, log } = Arguments::parse();
    let log_format = match &command {
        Command::Serve(options) => options.log_format,
        _ => Format::Text,
    };
    let work = || {
        log.init(log_format, server::STATUS_FILTER)?;
        run(command)
    };
    // A reader such as `head` may stop early, and that is no failure.
    let closed = |error: &anyhow::Error| {
        error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    };
    match on_deep_stack(work).flatten() {
        Err(error) if !closed(&error) => {
            let message = errors::message(&error);
            match log_format {
                Format::Text => eprintln!("error: {message}"),
                Format::Json => tracing::error!("{message}"),
            }
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
