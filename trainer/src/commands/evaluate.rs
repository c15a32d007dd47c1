//! `relweave-train evaluate`: scores a model on a store or a labelled data set.

use super::options::model_or_built_in;
use super::source::{self, Source};
use crate::data::codred::Paths;
use crate::data::{Graph, labelled_articles};
use crate::evaluation::Evaluation;
use crate::report::Report;
use crate::training::store::Readable;
use anyhow::{Context, Result, ensure};
use oxigraph::store::Store;
use relweave_engine::{Device, Engine};
use relweave_plugin::Job;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    source: source::Options,
    /// A model's folder [default: the built-in model]
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let engine = Engine::new(model_or_built_in(options.model.as_deref())?, Device::Auto)?;
    let (about, evaluations) = evaluations(options.source.open()?, &engine)?;
    let evaluate = |no_rules| {
        let predictions = evaluations
            .iter()
            .map(|evaluation| evaluation.predictions(&engine, no_rules));
        predictions.collect::<Result<Vec<_>>>()
    };
    let mut predictions = evaluate(false)?;
    if engine.model().rules().affects_read_pairs() && engine.cutter().is_some() {
        predictions.extend(evaluate(true)?);
    }
    let report = Report::new(engine.model(), about, predictions, None);
    Ok(std::io::stdout().write_all(report.markdown().as_bytes())?)
}

/// A sentence about the source for the report, and the source's evaluations.
fn evaluations(source: Source, engine: &Engine) -> Result<(String, Vec<Evaluation>)> {
    let relations = &engine.model().manifest().relations;
    let cutter = || {
        engine
            .cutter()
            .context("the model has only rules, and reads no text; give --location")
    };
    Ok(match source {
        Source::Docred(files) => {
            let (_, articles) = labelled_articles(files, relations)?;
            let within = Evaluation::within(&articles, cutter()?)?;
            let across = Evaluation::across(&articles, &[], cutter()?)?;
            let about = format!("The scores are on {} articles.", articles.len());
            (about, vec![within, across])
        }
        Source::Codred(folder) => {
            let dev = Paths::read(folder, "dev", true, &mut relations.clone())?;
            let about = "The scores are on the dev data set.";
            (
                about.into(),
                Evaluation::closed_and_open(&dev, cutter()?)?.into(),
            )
        }
        Source::Store(store, job) => {
            let about = "A right fact that the graph lacks counts as wrong, and the model may have been trained on these.";
            (about.into(), vec![on_store(&store, &job, engine)?])
        }
    })
}

fn on_store(store: &Store, job: &Job, engine: &Engine) -> Result<Evaluation> {
    let model = engine.model();
    let reads = engine.cutter().is_some();
    let relations = model.manifest().relations.clone();
    let graph = Arc::new(Graph::read(store, job, reads, relations, model.lexicon())?);
    let evaluation = if reads {
        let readable = Readable::new(engine.window_index(graph.corpus(), &())?, &graph);
        readable.evaluation(
            "the store's triples and verdicts",
            &graph,
            &readable.everything(),
            graph.known.iter().map(|fact| fact.relation).collect(),
        )
    } else {
        let facts = Vec::from_iter(graph.facts());
        Evaluation::hidden(&facts, &graph.corpus().entities, 0, |_| true)
    };
    ensure!(
        !evaluation.gold.is_empty(),
        "the store has no triple or accepted fact of the model's relations that the model could find"
    );
    Ok(evaluation)
}
