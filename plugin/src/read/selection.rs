//! The texts that a job selects.

use super::texts::{Text, texts};
use crate::error::{Error, Result};
use crate::graph::graph_reader::GraphReader;
use crate::graph::view::View;
use crate::job::Job;
use crate::notices::{Notice, Notices};
use crate::schema::note_public_statements;
use crate::terms::rw;
use oxigraph::model::{Literal, Quad};
use oxigraph::sparql::{CancellationToken, QuerySolutionIter};
use oxigraph::store::Transaction;

#[derive(Default)]
pub struct Selection {
    pub texts: Vec<Text>,
    /// Whether the graphs may have texts that are not among these.
    pub partial: bool,
    pub notices: Notices,
}

impl Selection {
    #[tracing::instrument(name = "select", skip_all)]
    pub fn read(snapshot: &Transaction, job: &Job, token: &CancellationToken) -> Result<Self> {
        let view = View {
            snapshot,
            graphs: &job.graphs(),
        };
        let mut notices = Notices::default();
        check_graphs(snapshot, job, &mut notices)?;
        note_public_statements(view, &mut notices)?;
        let rows = job
            .documents
            .as_deref()
            .map(|query| Self::rows(view, query, token))
            .transpose()?;
        let mut selection = Self::of(view, rows)?;
        selection.notices.absorb(notices);
        Ok(selection)
    }

    /// Runs a job's query for documents.
    pub fn rows<'a>(
        view: View<'a>,
        query: &str,
        token: &CancellationToken,
    ) -> Result<QuerySolutionIter<'a>> {
        view.select("documents", query, &["document"], token)
    }

    /// Selects the documents that `rows` name. Without rows, selects all.
    pub fn of(view: View, rows: Option<QuerySolutionIter>) -> Result<Self> {
        let mut notices = Notices::default();
        Ok(Self {
            partial: rows.is_some(),
            texts: texts(view, rows, &mut notices)?,
            notices,
        })
    }
}

/// A missing graph is an error in a new job, where it is probably misspelt. A job that has run before,
/// or that follows the store, reads it as empty.
fn check_graphs(snapshot: &Transaction, job: &Job, notices: &mut Notices) -> Result<()> {
    for graph in &job.from_graphs {
        if !snapshot.contains_named_graph(graph)? {
            let follows = Quad::new(job.iri(), rw::FOLLOW, Literal::from(true), rw::JOBS);
            let has_run = GraphReader::new(snapshot, rw::JOBS).has(&job.iri(), rw::FACT_COUNT)?;
            if !has_run && !snapshot.contains(&follows)? {
                return Err(Error::Invalid(format!("the store has no graph {graph}")));
            }
            notices.add(Notice::MissingGraph, graph);
        }
    }
    Ok(())
}
