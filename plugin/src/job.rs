use crate::error::{Error, Result};
use crate::hash::content_iri;
use crate::schema::Vocabulary;
use crate::terms::is_own;
use oxigraph::model::NamedNode;
use relweave_engine::Request;

/// What to enrich, and how. The default reads every document and lets relweave choose the pairs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Job {
    /// Without a name, runs that select alike are one job, unless a run's model lacks relations that
    /// the job holds. [`Summary::job`](crate::Summary::job) says which job it was.
    pub name: Option<NamedNode>,
    /// A SELECT that binds `?head` and `?tail`, and may bind `?headDocument` and `?tailDocument`.
    pub pairs: Option<String>,
    /// A SELECT that binds `?document`, and may bind `?text`.
    pub documents: Option<String>,
    /// Read only these named graphs.
    pub from_graphs: Vec<NamedNode>,
    /// The name of one of the plugin's models, in place of its first.
    pub model: Option<String>,
    /// In place of the model's thresholds: all from here up is a fact, and nothing else is written.
    pub min_confidence: Option<f32>,
    pub no_rules: bool,
    /// Also write what rules derive from the user's triples alone.
    pub complete: bool,
    pub vocabulary: Vocabulary,
}

impl Job {
    pub fn iri(&self) -> NamedNode {
        self.name.clone().unwrap_or_else(|| self.unnamed_iri())
    }

    /// The IRI that comes from what it selects.
    pub(crate) fn unnamed_iri(&self) -> NamedNode {
        let words = |query: &Option<String>| {
            query
                .iter()
                .flat_map(|query| query.split_whitespace())
                .collect::<Vec<_>>()
                .join(" ")
        };
        let graphs = self.graphs().into_iter().map(NamedNode::into_string);
        content_iri(
            "job",
            [words(&self.pairs), words(&self.documents)]
                .into_iter()
                .chain(graphs),
        )
    }

    /// The graphs to read, in order and each once.
    #[doc(hidden)]
    pub fn graphs(&self) -> Vec<NamedNode> {
        let mut graphs = self.from_graphs.clone();
        graphs.sort_unstable();
        graphs.dedup();
        graphs
    }

    /// What it asks of the engine, whatever the input.
    #[doc(hidden)]
    pub fn request(&self) -> Request<'static> {
        Request {
            min_confidence: self.min_confidence,
            no_rules: self.no_rules,
            complete: self.complete,
            ..Request::default()
        }
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        if let Some(least) = self
            .min_confidence
            .filter(|least| !(0.0..=1.0).contains(least))
        {
            return Err(Error::Invalid(format!(
                "the least confidence is {least}; give a number from 0 to 1"
            )));
        }
        if let Some(graph) = self.from_graphs.iter().find(|&graph| is_own(graph.into())) {
            return Err(Error::Invalid(format!(
                "{graph} is relweave's own graph, and no job reads it"
            )));
        }
        if self.no_rules && self.complete {
            return Err(Error::Invalid(
                "a job cannot complete the graph without rules".into(),
            ));
        }
        Ok(())
    }
}
