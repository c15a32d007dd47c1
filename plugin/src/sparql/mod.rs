//! SPARQL queries and updates, with `SERVICE rw:extract`.

mod call;
pub mod evaluation;
mod extract;
pub mod footprint;
pub mod kept;
mod mentions;
mod paths;
pub mod reach;
mod rewrite;
mod service;

use crate::error::{Error, Result};
use crate::limits::INLINE_PAIRS;
use crate::plugin::Relweave;
use evaluation::{check, evaluator, in_time, make_cancellable, parser, parts, prepare};
use oxigraph::model::{GraphName, NamedNode};
use oxigraph::sparql::{CancellationToken, QueryDatasetSpecification, QueryResults};
use reach::Reach;
use relweave_engine::Progress;
use service::Service;
use spargebra::{GraphUpdateOperation, Update};

/// How to read a query or an update.
#[derive(Clone, Default)]
pub struct SparqlOptions {
    pub base_iri: Option<NamedNode>,
    /// The default graph is the union of all named graphs.
    pub union_default_graph: bool,
    /// If either list has a graph, the two replace the request's `FROM` or `USING`.
    pub default_graphs: Vec<NamedNode>,
    pub named_graphs: Vec<NamedNode>,
    pub cancellation: CancellationToken,
}

impl SparqlOptions {
    fn apply(&self, dataset: &mut QueryDatasetSpecification) {
        if !self.default_graphs.is_empty() || !self.named_graphs.is_empty() {
            dataset.set_default_graph(
                self.default_graphs
                    .iter()
                    .cloned()
                    .map(GraphName::from)
                    .collect(),
            );
            dataset.set_available_named_graphs(
                self.named_graphs.iter().cloned().map(Into::into).collect(),
            );
        } else if self.union_default_graph && dataset.is_default_dataset() {
            dataset.set_default_graph_as_union();
        }
    }
}

impl Progress for SparqlOptions {
    fn advance(&self, _steps: usize) -> Result<(), relweave_engine::Error> {
        if self.cancellation.is_cancelled() {
            Err(relweave_engine::Error::Cancelled)
        } else {
            Ok(())
        }
    }
}

impl Relweave {
    /// Runs a query, which may use `SERVICE rw:extract`.
    pub fn query(&self, query: &str) -> Result<QueryResults<'static>> {
        self.query_with(query, &SparqlOptions::default())
    }

    pub fn query_with(
        &self,
        query: &str,
        options: &SparqlOptions,
    ) -> Result<QueryResults<'static>> {
        let mut query = parser(query, options.base_iri.as_ref())?.parse_query(query)?;
        let (pattern, dataset, base_iri) = parts(&mut query);
        let mut service = Service {
            relweave: self,
            options,
            dataset,
            base_iri,
            transaction: None,
            changed: false,
            budget: &mut { INLINE_PAIRS },
        };
        service.resolve(pattern)?;
        let mut prepared = prepare(query, &options.cancellation);
        options.apply(prepared.dataset_mut());
        in_time(
            prepared.on_store(self.store()).execute()?,
            &options.cancellation,
        )
    }

    /// Runs an update in one transaction. The jobs that it starts are queued: see [`Self::run_jobs`]
    /// and [`Self::start_worker`].
    pub fn update(&self, update: &str) -> Result<()> {
        self.update_with(update, &SparqlOptions::default())
    }

    pub fn update_with(&self, update: &str, options: &SparqlOptions) -> Result<()> {
        let Update {
            base_iri,
            operations,
        } = parser(update, options.base_iri.as_ref())?.parse_update(update)?;
        let reach = operations
            .iter()
            .map(Reach::of)
            .fold(Reach::Jobs, Reach::and);
        self.change(reach, |transaction| {
            let (mut budget, mut changed) = (INLINE_PAIRS, false);
            for mut operation in operations {
                match &mut operation {
                    GraphUpdateOperation::Load { silent: true, .. } => continue,
                    GraphUpdateOperation::Load { source, .. } => {
                        return Err(Error::Invalid(format!(
                            "relweave fetches no address, such as {source}; load a file instead"
                        )));
                    }
                    GraphUpdateOperation::DeleteInsert {
                        pattern,
                        using: dataset,
                        ..
                    } => {
                        Service {
                            relweave: self,
                            options,
                            dataset,
                            base_iri: &base_iri,
                            transaction: Some(transaction),
                            changed,
                            budget: &mut budget,
                        }
                        .resolve(pattern)?;
                        make_cancellable(pattern);
                    }
                    _ => {}
                }
                changed |= Reach::of(&operation) > Reach::Jobs;
                let mut prepared = evaluator(&options.cancellation).for_update(Update {
                    base_iri: base_iri.clone(),
                    operations: vec![operation],
                });
                prepared
                    .using_datasets_mut()
                    .for_each(|dataset| options.apply(dataset));
                prepared.on_transaction(transaction).execute()?;
            }
            Ok(check(&options.cancellation)?)
        })
    }
}
