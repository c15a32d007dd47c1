//! The options that say where the data is.

use crate::data::ArticleFiles;
use anyhow::Result;
use oxigraph::model::NamedNode;
use oxigraph::store::Store;
use relweave_plugin::Job;
use relweave_plugin::arguments::{iri, open_store, read_text};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[group(id = "source", required = true, multiple = false)]
struct SourcePaths {
    /// A store, whose own triples and review verdicts are the labels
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
    paths: SourcePaths,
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

impl Options {
    pub fn open(&self) -> Result<Source<'_>> {
        let Some(location) = &self.paths.location else {
            return Ok(self
                .paths
                .codred
                .as_deref()
                .map_or(Source::Docred(&self.paths.docred), Source::Codred));
        };
        let store = open_store(location, false, "train on a copy from `relweave backup`")?;
        let read = |path: &PathBuf| read_text(Some(path), usize::MAX);
        let job = Job {
            documents: self.documents.as_ref().map(read).transpose()?,
            from_graphs: self.from_graph.clone(),
            ..Job::default()
        };
        Ok(Source::Store(store, job.into()))
    }
}

/// The options for the further files that go with `--docred`.
#[derive(clap::Args)]
#[group(requires = "docred", multiple = true)]
pub struct ArticleOptions {
    /// DocRED files in which many true facts have no label
    #[arg(long, value_name = "FILE", num_args = 1..)]
    sparse: Vec<PathBuf>,
    /// DocRED files with entities only, for the model to label
    #[arg(long, value_name = "FILE", num_args = 1..)]
    unlabelled: Vec<PathBuf>,
    /// Completely labelled DocRED files to choose thresholds on [default: a sixth of --docred]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    dev: Vec<PathBuf>,
    /// A folder of passages with slots for names, such as `training` in relweave's repository
    #[arg(long, value_name = "DIR")]
    passages: Option<PathBuf>,
    /// A JSON object that gives each relation a readable label
    #[arg(long, value_name = "FILE")]
    relations: Option<PathBuf>,
    /// Files of single sentences, each labelled for one relation or a few
    #[arg(long, value_name = "FILE", num_args = 1..)]
    sentences: Vec<PathBuf>,
    /// A JSON object that gives each relation of those sentences a label and a description
    #[arg(long, value_name = "FILE")]
    descriptions: Option<PathBuf>,
    /// Sentences for relations that training never sees, to calibrate described relations on
    #[arg(long, value_name = "FILE", requires = "descriptions")]
    described_dev: Option<PathBuf>,
}

impl ArticleOptions {
    pub fn beside<'a>(&'a self, complete: &'a [PathBuf]) -> ArticleFiles<'a> {
        ArticleFiles {
            complete,
            sparse: &self.sparse,
            unlabelled: &self.unlabelled,
            dev: &self.dev,
            passages: self.passages.as_deref(),
            labels: self.relations.as_deref(),
            sentences: &self.sentences,
            descriptions: self.descriptions.as_deref(),
            described_dev: self.described_dev.as_deref(),
        }
    }
}
