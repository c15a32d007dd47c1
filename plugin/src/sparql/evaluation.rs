//! How all SPARQL is parsed and evaluated: within the limits, fetching nothing, and under a [`Watch`].

use super::checkpoints::{CHECKPOINT, Checkpoints, no_service};
use super::order;
use super::size::check_sparql;
use crate::error::{Error, Result};
use crate::terms::PREFIXES;
use crate::watch::{Bounds, Watch, Work};
use oxigraph::model::NamedNode;
use oxigraph::sparql::{
    BoundPreparedSparqlQuery, CancellationToken, DefaultServiceHandler, PreparedSparqlQuery,
    QueryDatasetSpecification, QueryEvaluationError, QueryResults, QuerySolutionIter,
    QueryTripleIter, SparqlEvaluator,
};
use oxigraph::store::{Store, Transaction};
use oxiri::Iri;
use spargebra::algebra::{GraphPattern, QueryDataset};
use spargebra::{Query, SparqlParser};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// A parser that knows relweave's [`PREFIXES`], for text that is within the limits.
pub fn parser(text: &str, base: Option<&NamedNode>) -> Result<SparqlParser> {
    check_sparql(text)?;
    let malformed = |error| Error::Invalid(format!("the base IRI is malformed: {error}"));
    let mut parser = SparqlParser::new();
    for (name, iri) in PREFIXES {
        parser = parser.with_prefix(name, iri).map_err(malformed)?;
    }
    match base {
        Some(base) => parser.with_base_iri(base.as_str()).map_err(malformed),
        None => Ok(parser),
    }
}

/// Checks a query's syntax and limits, without running it.
pub fn check_query(query: &str) -> Result<()> {
    parser(query, None)?.parse_query(query)?;
    Ok(())
}

/// What every form of query has.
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

/// Stands in for Oxigraph's HTTP client, even where another crate has switched that on.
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

/// A function cannot fail, so a checkpoint leaves Oxigraph by unwinding with this, which is
/// caught in [`stoppable`]. It is no panic, and prints nothing.
struct Stop(QueryEvaluationError);

fn evaluator(watch: &Watch) -> SparqlEvaluator {
    let watch = watch.clone();
    SparqlEvaluator::new()
        .with_default_service_handler(NoService)
        .with_cancellation_token(watch.token().clone())
        .with_custom_function(order::KEY.into(), |terms| terms.first().map(order::key))
        .with_custom_function(CHECKPOINT.into(), move |_| match watch.check() {
            Err(reason) if cfg!(panic = "unwind") => resume_unwind(Box::new(Stop(reason))),
            _ => None,
        })
}

/// Takes one step of an evaluation. Some operators drop errors, so the watch has the last word.
fn stoppable<T>(watch: &Watch, step: impl FnOnce() -> T) -> Result<T, QueryEvaluationError> {
    match catch_unwind(AssertUnwindSafe(step)).map_err(|payload| payload.downcast::<Stop>()) {
        Ok(value) => watch.check().map(|()| value),
        Err(Ok(stop)) => Err(stop.0),
        Err(Err(panic)) => resume_unwind(panic),
    }
}

/// Rows that end with the watch's error, if it stops them. What they hold is freed at once.
fn watched<T>(
    rows: impl Iterator<Item = Result<T, QueryEvaluationError>>,
    watch: Watch,
) -> impl Iterator<Item = Result<T, QueryEvaluationError>> {
    let mut going = Some((rows, watch));
    std::iter::from_fn(move || {
        let (rows, watch) = going.as_mut()?;
        let row = stoppable(watch, || rows.next()).unwrap_or_else(|reason| Some(Err(reason)));
        if !matches!(row, Some(Ok(_))) {
            going = None;
        }
        row
    })
}

/// A query on its way through Oxigraph's steps: prepared, bound to a store, and executed.
pub struct Evaluation<Q = PreparedSparqlQuery> {
    query: Q,
    /// An error here is returned in place of the results.
    admitted: Result<()>,
    watch: Watch,
}

/// With a watch of its own.
pub fn prepare(query: Query, cancellation: &CancellationToken) -> Evaluation {
    Evaluation::new(query, &Watch::start(Bounds::of(Work::Sparql, cancellation)))
}

impl Evaluation {
    pub fn new(mut query: Query, watch: &Watch) -> Self {
        let mut checkpoints = Checkpoints::default();
        let admitted = match &mut query {
            // A checkpoint on top would be one more column.
            Query::Select { pattern, .. } => checkpoints.inside(pattern),
            query => checkpoints.around(Parts::of(query).pattern),
        };
        Self {
            query: evaluator(watch).for_query(query),
            admitted,
            watch: watch.clone(),
        }
    }

    pub fn dataset_mut(&mut self) -> &mut QueryDatasetSpecification {
        self.query.dataset_mut()
    }

    pub fn on_store(self, store: &Store) -> Evaluation<BoundPreparedSparqlQuery<'static>> {
        self.bind(|query| query.on_store(store))
    }

    pub fn on_transaction<'a>(
        self,
        transaction: &'a Transaction,
    ) -> Evaluation<BoundPreparedSparqlQuery<'a>> {
        self.bind(|query| query.on_transaction(transaction))
    }

    fn bind<Q>(self, bind: impl FnOnce(PreparedSparqlQuery) -> Q) -> Evaluation<Q> {
        Evaluation {
            query: bind(self.query),
            admitted: self.admitted,
            watch: self.watch,
        }
    }
}

impl<'a> Evaluation<BoundPreparedSparqlQuery<'a>> {
    pub fn execute(self) -> Result<QueryResults<'a>> {
        self.admitted?;
        Ok(match stoppable(&self.watch, || self.query.execute())?? {
            QueryResults::Graph(triples) => {
                QueryTripleIter::new(watched(triples, self.watch)).into()
            }
            QueryResults::Solutions(rows) => {
                QuerySolutionIter::new(rows.variables().into(), watched(rows, self.watch)).into()
            }
            answer => answer,
        })
    }
}
