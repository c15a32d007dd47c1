//! SPARQL queries and updates, with `SERVICE rw:extract`.
//!
//! A request is parsed, each use of the service is replaced by a table of its answers (`service`),
//! and Oxigraph evaluates the result. The parsing, rewriting and evaluating are in
//! `crate::algebra`.

mod call;
mod extract;
mod mentions;
mod options;
mod paths;
mod service;
mod templates;

pub use options::SparqlOptions;

use crate::algebra::evaluation::{Evaluation, Parts};
use crate::algebra::syntax::{parse_query, parse_update};
use crate::algebra::transfers;
use crate::algebra::update_scope::UpdateScope;
use crate::change::Change;
use crate::error::{Error, Result};
use crate::limits::INLINE_PAIRS;
use crate::plugin::Relweave;
use crate::terms::rw;
use crate::watchdog::Watchdog;
use oxigraph::model::GraphName;
use oxigraph::sparql::{QueryResults, QuerySolutionIter};
use oxigraph::store::Transaction;
use oxiri::Iri;
use service::Service;
use spargebra::{GraphUpdateOperation, Query, Update};
use std::cell::Cell;
use templates::Edits;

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
        let request = Request::new(self, options);
        let mut query = parse_query(query, options.base_iri.as_ref())?;
        request
            .resolve(&mut query, None)
            .and_then(|()| {
                request
                    .prepare(query, None)?
                    .on_store(self.store())
                    .execute()
            })
            .map_err(|error| request.watchdog.explain(error))
    }

    /// Runs an update in one transaction. The jobs that it starts are queued: see [`Self::run_jobs`]
    /// and [`Self::start_worker`].
    pub fn update(&self, update: &str) -> Result<()> {
        self.update_with(update, &SparqlOptions::default())
    }

    pub fn update_with(&self, text: &str, options: &SparqlOptions) -> Result<()> {
        let mut request = Request::new(self, options);
        let update = parse_update(text, options.base_iri.as_ref())?;
        refuse_two_datasets(&update, options)?;
        let transfers = if options.names_graphs() || options.union_default_graph {
            transfers::find(&update, text, options.base_iri.as_ref())?
        } else {
            vec![false; update.operations.len()]
        };
        let scopes = update.operations.iter().map(UpdateScope::of);
        let scope = scopes.fold(UpdateScope::Jobs, UpdateScope::and);
        let token = request.watchdog.token().clone();
        self.change(scope, &token, |transaction| {
            for (operation, is_transfer) in update.operations.into_iter().zip(transfers) {
                request.takes_dataset = !is_transfer;
                let changes_input = UpdateScope::of(&operation) > UpdateScope::Jobs;
                request.carry_out(operation, &update.base_iri, transaction)?;
                request.changed_input |= changes_input;
                request.watchdog.check()?;
            }
            Ok(())
        })
        .map_err(|error| request.watchdog.explain(error))
    }
}

/// An update may get its dataset from its text or from the request, but not from both (SPARQL 1.1
/// Protocol, section 2.2.3).
fn refuse_two_datasets(update: &Update, options: &SparqlOptions) -> Result<()> {
    let has_own = |operation: &_| {
        matches!(
            operation,
            GraphUpdateOperation::DeleteInsert { using: Some(_), .. }
        )
    };
    if options.names_graphs() && update.operations.iter().any(has_own) {
        let message = "the update has USING or WITH, and the request has using-graph-uri or using-named-graph-uri; give only one of them";
        return Err(Error::Invalid(message.into()));
    }
    Ok(())
}

/// One query, or all the operations of one update.
struct Request<'a> {
    relweave: &'a Relweave,
    options: &'a SparqlOptions,
    watchdog: Watchdog,
    /// The number of pairs that it may still ask `rw:extract` about.
    budget: Cell<usize>,
    /// Whether an earlier operation has changed what `rw:extract` reads.
    changed_input: bool,
    /// Whether the graphs in `options` apply to the current operation.
    takes_dataset: bool,
}

impl<'a> Request<'a> {
    fn new(relweave: &'a Relweave, options: &'a SparqlOptions) -> Self {
        Self {
            relweave,
            options,
            watchdog: Watchdog::start(options.bounds()),
            budget: INLINE_PAIRS.into(),
            changed_input: false,
            takes_dataset: true,
        }
    }

    /// Replaces each use of `rw:extract` in the query by its answers.
    fn resolve(&self, query: &mut Query, transaction: Option<&Transaction>) -> Result<()> {
        let parts = Parts::of(query);
        let service = Service {
            request: self,
            dataset: parts.dataset,
            base_iri: parts.base_iri,
            transaction,
        };
        service.resolve(parts.pattern)
    }

    fn prepare(&self, query: Query, transaction: Option<&Transaction>) -> Result<Evaluation> {
        let mut evaluation = Evaluation::new(query, &self.watchdog);
        if self.takes_dataset {
            self.options.apply(evaluation.dataset_mut());
        }
        let (dataset, store) = (evaluation.dataset_mut(), self.relweave.store());
        // The union of all graphs leaves out `rw:candidates`, or a candidate would look like a
        // fact.
        if dataset.default_graph_graphs().is_none() && store.contains_named_graph(rw::CANDIDATES)? {
            let named = transaction.map_or_else(|| store.named_graphs(), Transaction::named_graphs);
            let mut graphs = vec![GraphName::DefaultGraph];
            for graph in named {
                graphs.extend(Some(graph?.into()).filter(|graph| *graph != rw::CANDIDATES.into()));
            }
            dataset.set_default_graph(graphs);
        }
        Ok(evaluation)
    }

    /// Runs a SELECT. An update reads through its own transaction.
    fn select<'t>(
        &self,
        query: Query,
        transaction: Option<&'t Transaction>,
    ) -> Result<QuerySolutionIter<'t>> {
        let evaluation = self.prepare(query, transaction)?;
        let results = match transaction {
            Some(transaction) => evaluation.on_transaction(transaction).execute()?,
            None => evaluation.on_store(self.relweave.store()).execute()?,
        };
        match results {
            QueryResults::Solutions(solutions) => Ok(solutions),
            _ => Err(Error::Invalid("a SELECT gave no table".into())),
        }
    }

    fn carry_out(
        &self,
        operation: GraphUpdateOperation,
        base_iri: &Option<Iri<String>>,
        transaction: &mut Change,
    ) -> Result<()> {
        match operation {
            GraphUpdateOperation::Load { silent: true, .. } => Ok(()),
            GraphUpdateOperation::Load { source, .. } => Err(Error::Invalid(format!(
                "relweave fetches no address, such as {source}; load a file instead"
            ))),
            GraphUpdateOperation::DeleteInsert {
                delete,
                insert,
                using,
                pattern,
            } => {
                let mut query = Query::Select {
                    dataset: using,
                    pattern: *pattern,
                    base_iri: base_iri.clone(),
                };
                self.resolve(&mut query, Some(transaction))?;
                let edits = Edits::of(delete, &insert, self.select(query, Some(transaction))?)?;
                edits.apply(transaction, &self.watchdog)
            }
            operation => transaction.execute(operation),
        }
    }
}
