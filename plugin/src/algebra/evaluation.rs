//! Evaluates SPARQL for all of relweave: within the limits, without network access, and so that a
//! [`Watchdog`] can stop it.

use super::checkpoints::{CHECKPOINT, Checkpoints, no_service};
use super::syntax::parse_query;
use super::{merge, order};
use crate::error::{Error, Result};
use crate::watchdog::{Bounds, Watchdog, Work};
use oxigraph::model::NamedNode;
use oxigraph::sparql::{
    BoundPreparedSparqlQuery, CancellationToken, DefaultServiceHandler, PreparedSparqlQuery,
    QueryDatasetSpecification, QueryEvaluationError, QueryResults, QuerySolutionIter,
    QueryTripleIter, SparqlEvaluator,
};
use oxigraph::store::{Store, Transaction};
use oxiri::Iri;
use rustc_hash::FxHashSet;
use spargebra::Query;
use spargebra::algebra::{GraphPattern, QueryDataset};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Checks a query's syntax and limits, without running it.
pub fn check_query(query: &str) -> Result<()> {
    parse_query(query, None).map(drop)
}

/// The parts that `SELECT`, `CONSTRUCT`, `DESCRIBE` and `ASK` have in common.
pub struct Parts<'a> {
    pub pattern: &'a mut GraphPattern,
    pub dataset: &'a Option<QueryDataset>,
    pub base_iri: &'a Option<Iri<String>>,
}

impl<'a> Parts<'a> {
    pub fn of(query: &'a mut Query) -> Self {
        let (Query::Select {
            pattern,
            dataset,
            base_iri,
        }
        | Query::Construct {
            pattern,
            dataset,
            base_iri,
            ..
        }
        | Query::Describe {
            pattern,
            dataset,
            base_iri,
        }
        | Query::Ask {
            pattern,
            dataset,
            base_iri,
        }) = query;
        Self {
            pattern,
            dataset,
            base_iri,
        }
    }
}

/// Refuses every `SERVICE`. It replaces Oxigraph's HTTP client, which another crate of the same
/// program may have enabled.
struct NoService;

impl DefaultServiceHandler for NoService {
    type Error = Error;

    fn handle(
        &self,
        name: &NamedNode,
        _: &GraphPattern,
        _: Option<&Iri<String>>,
    ) -> Result<QuerySolutionIter<'static>> {
        Err(no_service(&name.clone().into()))
    }
}

/// A custom function cannot return an error. So a checkpoint stops Oxigraph by unwinding the stack with
/// this payload, which [`stoppable`] catches. Unlike a panic, that prints nothing.
struct Stop(QueryEvaluationError);

fn evaluator(watchdog: &Watchdog) -> SparqlEvaluator {
    let watchdog = watchdog.clone();
    SparqlEvaluator::new()
        .with_default_service_handler(NoService)
        .with_cancellation_token(watchdog.overdue_token().clone())
        .with_custom_function(order::KEY.into(), |terms| terms.first().map(order::key))
        .with_custom_function(CHECKPOINT.into(), move |_| match watchdog.check() {
            Err(reason) if cfg!(panic = "unwind") => resume_unwind(Box::new(Stop(reason))),
            _ => None,
        })
}

/// Runs one step of an evaluation, and turns a [`Stop`] into an error. Some of Oxigraph's operators
/// discard errors, so the watchdog is checked after a step that succeeded too.
fn stoppable<T>(watchdog: &Watchdog, step: impl FnOnce() -> T) -> Result<T, QueryEvaluationError> {
    match catch_unwind(AssertUnwindSafe(step)).map_err(|payload| payload.downcast::<Stop>()) {
        Ok(value) => watchdog.check().map(|()| value),
        Err(Ok(stop)) => Err(stop.0),
        Err(Err(panic)) => resume_unwind(panic),
    }
}

/// Wraps `rows` so that they end with the watchdog's error when it stops the query. The query's memory
/// is freed as soon as they end.
fn watched<T>(
    rows: impl Iterator<Item = Result<T, QueryEvaluationError>>,
    watchdog: Watchdog,
) -> impl Iterator<Item = Result<T, QueryEvaluationError>> {
    let mut running = Some((rows, watchdog));
    std::iter::from_fn(move || {
        let (rows, watchdog) = running.as_mut()?;
        let row = stoppable(watchdog, || rows.next()).unwrap_or_else(|reason| Some(Err(reason)));
        if !matches!(row, Some(Ok(_))) {
            running = None;
        }
        row
    })
}

/// A query whose dataset can still be changed.
pub struct Evaluation {
    query: Query,
    dataset: QueryDatasetSpecification,
    watchdog: Watchdog,
}

/// A query that is bound to a store or a transaction.
pub struct Bound<'a> {
    query: Result<BoundPreparedSparqlQuery<'a>>,
    /// Whether the result needs its duplicates removed. A `DESCRIBE` reads triples without a pattern,
    /// so `merge.rs` cannot keep it from giving one once for each default graph that has it.
    repeats_triples: bool,
    watchdog: Watchdog,
}

/// Prepares a query with a watchdog of its own, which has no timeout.
pub fn prepare(query: Query, cancellation: &CancellationToken) -> Evaluation {
    Evaluation::new(
        query,
        &Watchdog::start(Bounds::of(Work::Sparql, cancellation)),
    )
}

impl Evaluation {
    pub fn new(query: Query, watchdog: &Watchdog) -> Self {
        Self {
            dataset: query.dataset().cloned().map(Into::into).unwrap_or_default(),
            query,
            watchdog: watchdog.clone(),
        }
    }

    pub fn dataset_mut(&mut self) -> &mut QueryDatasetSpecification {
        &mut self.dataset
    }

    pub fn on_store(self, store: &Store) -> Bound<'static> {
        self.bind(|query| query.on_store(store))
    }

    pub fn on_transaction<'a>(self, transaction: &'a Transaction) -> Bound<'a> {
        self.bind(|query| query.on_transaction(transaction))
    }

    fn bind<'a>(
        self,
        bind: impl FnOnce(PreparedSparqlQuery) -> BoundPreparedSparqlQuery<'a>,
    ) -> Bound<'a> {
        Bound {
            repeats_triples: matches!(self.query, Query::Describe { .. })
                && merge::is_merged(&self.dataset),
            watchdog: self.watchdog.clone(),
            query: self.rewritten().map(bind),
        }
    }

    fn rewritten(mut self) -> Result<PreparedSparqlQuery> {
        let mut checkpoints = Checkpoints::default();
        match &mut self.query {
            // A checkpoint above the projection would add a column to the result.
            Query::Select { pattern, .. } => checkpoints.inside(pattern),
            query => checkpoints.around(Parts::of(query).pattern),
        }?;
        let mut evaluator = evaluator(&self.watchdog);
        if merge::is_merged(&self.dataset) {
            evaluator = merge::match_once(Parts::of(&mut self.query).pattern, evaluator);
        }
        let mut prepared = evaluator.for_query(self.query);
        *prepared.dataset_mut() = self.dataset;
        Ok(prepared)
    }
}

impl<'a> Bound<'a> {
    pub fn execute(self) -> Result<QueryResults<'a>> {
        let query = self.query?;
        Ok(match stoppable(&self.watchdog, || query.execute())?? {
            QueryResults::Graph(triples) => {
                let mut seen = FxHashSet::default();
                let triples = triples.filter(move |triple| match triple {
                    Ok(triple) if self.repeats_triples => seen.insert(triple.clone()),
                    _ => true,
                });
                QueryTripleIter::new(watched(triples, self.watchdog)).into()
            }
            QueryResults::Solutions(rows) => {
                QuerySolutionIter::new(rows.variables().into(), watched(rows, self.watchdog)).into()
            }
            answer => answer,
        })
    }
}
