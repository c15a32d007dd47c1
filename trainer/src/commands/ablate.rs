//! `relweave-train ablate`: runs the papers' ablation experiments on a model.

use super::options::{model_or_built_in, positive};
use super::source::ArticleOptions;
use crate::ablate::{Ablations, compare_encoders};
use anyhow::{Result, ensure};
use relweave_engine::model::Kind;
use relweave_engine::{Device, Engine, Model};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// Completely labelled DocRED files, on which each variant of the global graph is trained
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    docred: Vec<PathBuf>,
    #[command(flatten)]
    articles: ArticleOptions,
    /// The folder of the model to measure, which must not be a joint model [default: the built-in
    /// model]
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
    /// The folder of a joint model to compare it with
    #[arg(long, value_name = "DIR")]
    joint: Option<PathBuf>,
    /// How many epochs each variant is trained for
    #[arg(long, value_name = "X", default_value_t = 2.0, value_parser = positive)]
    epochs: f32,
}

pub fn run(options: &Options) -> Result<()> {
    let model = model_or_built_in(options.model.as_deref())?;
    let joint = options.joint.as_deref().map(Model::open).transpose()?;
    ensure!(
        model.manifest().kind == Kind::Shared,
        "give a shared model as --model, and a joint one as --joint"
    );
    let relations = &model.manifest().relations;
    let splits = options
        .articles
        .beside(&options.docred)
        .read(relations, 0)?;
    ensure!(
        splits.relations.len() == relations.len(),
        "the articles have relations that the model lacks"
    );
    let engine = Engine::new(model, Device::Cpu)?;
    Ablations::new(&engine, &splits, options.epochs)?.print()?;
    if let Some(joint) = joint {
        compare_encoders(&engine, &Engine::new(joint, Device::Cpu)?, &splits.dev)?;
    }
    Ok(())
}
