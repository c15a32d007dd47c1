//! The options that say what a job is.

use crate::errors::named;
use crate::files::{iri, read_text};
use crate::store_options::EngineOptions;
use anyhow::{Result, ensure};
use oxigraph::model::NamedNode;
use relweave_plugin::{Job, Vocabulary};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct JobOptions {
    /// A SELECT that binds ?head and ?tail, and may bind ?headDocument and ?tailDocument
    #[arg(long, value_name = "FILE.rq")]
    pub pairs: Option<PathBuf>,
    /// A SELECT that binds ?document, and ?text where the text is under a property of your own
    #[arg(long, value_name = "FILE.rq")]
    pub documents: Option<PathBuf>,
    /// Read only this named graph. May be repeated
    #[arg(long, value_name = "IRI", value_parser = iri)]
    from_graph: Vec<NamedNode>,
    /// Name the job. Unnamed runs that select alike are one job, if their models have its relations
    #[arg(long, value_name = "IRI", value_parser = iri)]
    job: Option<NamedNode>,
    /// Write all from this confidence up as facts, and no candidates [default: the model's two thresholds]
    #[arg(long, value_name = "X")]
    min_confidence: Option<f32>,
    /// Use LGCR alone
    #[arg(long, conflicts_with = "complete")]
    no_rules: bool,
    /// Also write what rules derive from your triples alone
    #[arg(long)]
    complete: bool,
    /// The properties to write: wikidata, schema or dbpedia
    #[arg(long, default_value_t)]
    vocabulary: Vocabulary,
}

impl JobOptions {
    pub fn job(&self, engine: &EngineOptions) -> Result<Job> {
        let query = |path: &Option<PathBuf>| {
            path.as_deref()
                .map(|path| read_text(Some(path), usize::MAX))
                .transpose()
        };
        let models = engine.model_names();
        ensure!(models.len() <= 1, "enrich takes one --model");
        let job = Job {
            name: self.job.clone(),
            pairs: query(&self.pairs)?,
            documents: query(&self.documents)?,
            from_graphs: self.from_graph.clone(),
            model: models.into_iter().next(),
            min_confidence: self.min_confidence,
            no_rules: self.no_rules,
            complete: self.complete,
            vocabulary: self.vocabulary,
        };
        for (query, path) in [(&job.pairs, &self.pairs), (&job.documents, &self.documents)] {
            if let (Some(query), Some(path)) = (query, path) {
                relweave_plugin::check_query(query).map_err(named(&path.display().to_string()))?;
            }
        }
        Ok(job)
    }
}
