//! Options and value parsers that several commands share.

use super::source;
use anyhow::{Result, ensure};
use relweave_engine::Model;
use std::path::{Path, PathBuf};

/// The options of every command that makes a model.
#[derive(clap::Args)]
pub struct CommonOptions {
    #[command(flatten)]
    pub source: source::Options,
    /// The folder to write the model to. It must be new or empty
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// The random seed. The same seed and data give the same model on the same machine, unless time
    /// runs short
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
}

impl CommonOptions {
    pub fn check_output(&self) -> Result<()> {
        let entries = self.output.read_dir();
        ensure!(
            !self.output.exists() || entries.is_ok_and(|mut entries| entries.next().is_none()),
            "{} is in use; move it away, or give another --output",
            self.output.display()
        );
        Ok(())
    }
}

pub fn model_or_built_in(folder: Option<&Path>) -> Result<Model> {
    Ok(folder.map_or_else(Model::built_in, Model::open)?)
}

pub fn positive(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|x: &f32| *x > 0.0 && *x <= 1e5)
        .ok_or("give a number above 0 and up to 100000")
}
