use super::update::run_jobs;
use crate::reading::Reading;
use crate::store_options::EngineOptions;
use anyhow::{Context, Result};
use relweave_plugin::Relweave;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The store's folder. It is made if it is not there
    #[arg(short, long, value_name = "DB")]
    location: PathBuf,
    /// The files, which may be gzipped [default: standard input]
    #[arg(short, long, num_args = 1..)]
    file: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn run(options: &Options) -> Result<()> {
    let is_new = !options.location.exists();
    let relweave = options.engine.open(&options.location, true)?;
    relweave.check_format()?;
    match options.reading.load(&relweave, &options.file) {
        Ok(1) => eprintln!("loaded 1 quad"),
        Ok(quads) => eprintln!("loaded {quads} quads"),
        Err(error) => {
            drop(relweave);
            if is_new {
                std::fs::remove_dir_all(&options.location)?;
            }
            return Err(error);
        }
    }
    follow_up(&relweave).context("the files were loaded, but what follows from them is not done")
}

fn follow_up(relweave: &Relweave) -> Result<()> {
    for fault in relweave.catch_up()? {
        eprintln!("warning: {fault}");
    }
    run_jobs(relweave)
}
