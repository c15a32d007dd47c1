//! The options that say where the data is.

use anyhow::{Context, Result, anyhow, ensure};
use oxigraph::model::NamedNode;
use oxigraph::store::Store;
use relweave_plugin::Job;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[group(id = "source", required = true, multiple = false)]
struct Place {
    /// A store. Its own triples and the verdicts in it are the labels
    #[arg(short, long, value_name = "DB")]
    location: Option<PathBuf>,
    /// DocRED files in which every true fact is labelled
    #[arg(long, value_name = "FILE", num_args = 1..)]
    docred: Vec<PathBuf>,
    /// A folder with CodRED's train_dataset.json, dev_dataset.json and documents as .jsonl
    #[arg(long, value_name = "DIR")]
    codred: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    place: Place,
    /// A SELECT that binds ?document, and ?text where the text is under a property of your own
    #[arg(long, value_name = "FILE.rq", conflicts_with_all = ["docred", "codred"])]
    documents: Option<PathBuf>,
    /// Read only this named graph. May be repeated
    #[arg(long, value_name = "IRI", value_parser = iri, conflicts_with_all = ["docred", "codred"])]
    from_graph: Vec<NamedNode>,
}

pub enum Source<'a> {
    /// The job says which documents and graphs to read.
    Store(Store, Box<Job>),
    Docred(&'a [PathBuf]),
    Codred(&'a Path),
}

/// With or without its angle brackets.
pub fn iri(text: &str) -> Result<NamedNode, String> {
    NamedNode::new(text.trim().trim_start_matches('<').trim_end_matches('>'))
        .map_err(|error| format!("give a full IRI ({error})"))
}

impl Options {
    pub fn open(&self) -> Result<Source<'_>> {
        let Some(location) = &self.place.location else {
            return Ok(self
                .place
                .codred
                .as_deref()
                .map_or(Source::Docred(&self.place.docred), Source::Codred));
        };
        let place = location.display();
        ensure!(
            location.join("CURRENT").exists(),
            "there is no store at {place}; make one with `relweave load`"
        );
        let store = Store::open(location).map_err(|error| match error.to_string() {
            cause if cause.contains("LOCK") => anyhow!("another process has the store at {place} open; stop it, or train on a copy from `relweave backup`"),
            cause => anyhow!("cannot open the store at {place}: {cause}"),
        })?;
        let read = |path: &PathBuf| {
            crate::data::read_text(path).with_context(|| format!("cannot read {}", path.display()))
        };
        let job = Job {
            documents: self.documents.as_ref().map(read).transpose()?,
            from_graphs: self.from_graph.clone(),
            ..Job::default()
        };
        Ok(Source::Store(store, job.into()))
    }
}
