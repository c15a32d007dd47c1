//! `relweave-train evaluate`: a model's scores on a source.

use crate::course::{Readable, codred_exams, open_model};
use crate::data::codred::Paths;
use crate::data::{Articles, Graph};
use crate::exam::Exam;
use crate::report::Report;
use crate::rules;
use crate::source::{self, Source};
use anyhow::{Context, Result, ensure};
use relweave_engine::model::Kind;
use relweave_engine::{Device, Engine};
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

pub fn evaluate(options: &Options) -> Result<()> {
    let engine = Engine::new(open_model(options.model.as_deref())?, Device::Auto)?;
    let (model, own) = (engine.model(), &engine.model().manifest().relations);
    let cutter = || {
        engine
            .cutter()
            .context("the model has only rules, and reads no text; give --location")
    };
    let (about, exams) = match options.source.open()? {
        Source::Docred(files) => {
            let (_, articles) = Articles::labelled(files, own)?;
            let exams = vec![
                Exam::within(&articles, cutter()?)?,
                Exam::across(&articles, &[], cutter()?)?,
            ];
            (
                format!("The scores are on {} articles.", articles.len()),
                exams,
            )
        }
        Source::Codred(folder) => {
            let dev = Paths::read(folder, "dev", true, &mut own.clone())?;
            (
                "The scores are on the dev data set.".into(),
                codred_exams(&dev, cutter()?)?.into(),
            )
        }
        Source::Store(store, job) => {
            let reads = model.manifest().kind != Kind::Rules;
            let graph = Arc::new(Graph::read(
                &store,
                &job,
                reads,
                own.clone(),
                model.lexicon(),
            )?);
            let exam = if reads {
                let readable = Readable::new(engine.atlas(graph.corpus(), &())?, &graph);
                readable.exam(
                    "the store's triples and verdicts",
                    &graph,
                    &readable.everything(),
                    graph.known.iter().map(|fact| fact.relation).collect(),
                )
            } else {
                rules::command::exam(
                    &Vec::from_iter(graph.facts()),
                    &graph.corpus().entities,
                    0,
                    |_| true,
                )
            };
            ensure!(
                !exam.gold.is_empty(),
                "the store has no triple or accepted fact of the model's relations that the model could find"
            );
            ("A right fact that the graph lacks counts as wrong, and the model may have been trained on these.".into(), vec![exam])
        }
    };
    let has_rules = model.rules().bears_on_text() && engine.cutter().is_some();
    let ways = if has_rules {
        &[false, true][..]
    } else {
        &[false]
    };
    let marks = ways
        .iter()
        .flat_map(|&no_rules| exams.iter().map(move |exam| (exam, no_rules)));
    let marks = marks
        .map(|(exam, no_rules)| exam.marks(&engine, no_rules))
        .collect::<Result<_>>()?;
    Ok(
        std::io::stdout()
            .write_all(Report::new(model, about, marks, None).markdown().as_bytes())?,
    )
}
