use super::update::{run_jobs, wait_for_changed_jobs};
use crate::reading::{Reading, Reloading};
use crate::store_options::{EngineOptions, StoreOptions, Target};
use anyhow::{Context, Result, ensure};
use relweave_plugin::{Relweave, counted};
use std::path::PathBuf;

const LOADED: &str = "the files were loaded, but what follows from them is not done";

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreOptions,
    /// Files and folders. A file may be packed as .gz, .bz2, .xz or .zst [default: standard input]
    #[arg(short, long, num_args = 1..)]
    file: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    reloading: Reloading,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn run(options: &Options) -> Result<()> {
    let new_folder = options.store.location.as_ref();
    let new_folder = new_folder.filter(|location| !location.exists());
    let target = options.store.open(&options.engine, true)?;
    let jobs = match &target {
        Target::Local(relweave) => relweave.check_format().map(|()| Vec::new())?,
        Target::Remote(endpoint) => {
            ensure!(
                options.engine.model_names().is_empty(),
                "--model is for the server to choose; leave it out with --endpoint"
            );
            endpoint.jobs()?
        }
    };
    match options
        .reading
        .load(&target, &options.file, &options.reloading)
    {
        Ok(quads) => eprintln!("loaded {}", counted(quads, "quad")),
        Err(error) => {
            drop(target);
            new_folder.map(std::fs::remove_dir_all).transpose()?;
            return Err(error);
        }
    }
    match &target {
        Target::Local(relweave) => follow_up(relweave),
        Target::Remote(endpoint) => wait_for_changed_jobs(endpoint, &jobs),
    }
    .context(LOADED)
}

fn follow_up(relweave: &Relweave) -> Result<()> {
    for fault in relweave.catch_up()? {
        eprintln!("warning: {fault}");
    }
    run_jobs(relweave)
}
