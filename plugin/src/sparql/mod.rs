//! SPARQL queries and updates, with `SERVICE rw:extract`.

mod call;
mod extract;
mod rewrite;

use crate::error::{Error, Result};
use crate::gate::lock;
use crate::job::Job;
use crate::limits::{INLINE_PAIRS, check_sparql};
use crate::plugin::Relweave;
use crate::read::Input;
use crate::review::Verdicts;
use crate::run::Prepared;
use crate::terms::{PREFIXES, rw};
use call::{Call, QUESTION};
use extract::{Asked, Inline, too_many};
use oxigraph::model::{GraphName, NamedNode};
use oxigraph::sparql::{
    CancellationToken, DefaultServiceHandler, QueryDatasetSpecification, QueryResults,
    QuerySolutionIter, SparqlEvaluator,
};
use oxigraph::store::Transaction;
use oxiri::Iri;
use relweave_engine::{Engine, Progress};
use rewrite::{Outer, rewrite};
use spargebra::algebra::{GraphPattern, QueryDataset};
use spargebra::term::TriplePattern;
use spargebra::{GraphUpdateOperation, Query, SparqlParser, Update};
use std::sync::Arc;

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

/// A parser that knows relweave's [`PREFIXES`], for text that is within the limits.
pub(crate) fn parser(text: &str, base: Option<&NamedNode>) -> Result<SparqlParser> {
    check_sparql(text)?;
    let parser = PREFIXES
        .into_iter()
        .try_fold(SparqlParser::new(), |parser, (name, iri)| {
            parser.with_prefix(name, iri)
        });
    let parser = parser.and_then(|parser| {
        base.into_iter()
            .try_fold(parser, |parser, base| parser.with_base_iri(base.as_str()))
    });
    parser.map_err(|error| Error::Invalid(format!("the base IRI is malformed: {error}")))
}

/// Checks a query's syntax and limits, without running it.
pub fn check_query(query: &str) -> Result<()> {
    parser(query, None)?.parse_query(query)?;
    Ok(())
}

/// An evaluator that fetches no address, even where another crate has switched on Oxigraph's HTTP client.
pub(crate) fn evaluator() -> SparqlEvaluator {
    struct NoService;
    impl DefaultServiceHandler for NoService {
        type Error = Error;

        fn handle(
            &self,
            name: &NamedNode,
            _: &GraphPattern,
            _: Option<&Iri<String>>,
        ) -> Result<QuerySolutionIter<'static>> {
            Err(Error::Invalid(if *name == rw::EXTRACT {
                "rw:extract cannot be used inside EXISTS, or in the selection of a job".into()
            } else {
                format!("relweave calls no other service, such as {name}")
            }))
        }
    }
    SparqlEvaluator::new().with_default_service_handler(NoService)
}

impl SparqlOptions {
    fn evaluator(&self) -> SparqlEvaluator {
        evaluator().with_cancellation_token(self.cancellation.clone())
    }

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
        }) = &mut query;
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
        let mut prepared = options.evaluator().for_query(query);
        options.apply(prepared.dataset_mut());
        Ok(prepared.on_store(self.store()).execute()?)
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
        let only_jobs = |operation: &GraphUpdateOperation| {
            targets(operation)
                .iter()
                .all(|target| target.is_some_and(|graph| *graph == rw::JOBS))
        };
        let gives_verdicts = operations
            .iter()
            .flat_map(targets)
            .flatten()
            .any(|graph| *graph == rw::REVIEW);
        self.change(!operations.iter().all(only_jobs), |transaction| {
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
                    }
                    _ => {}
                }
                changed |= !only_jobs(&operation);
                let mut prepared = options.evaluator().for_update(Update {
                    base_iri: base_iri.clone(),
                    operations: vec![operation],
                });
                prepared
                    .using_datasets_mut()
                    .for_each(|dataset| options.apply(dataset));
                prepared.on_transaction(transaction).execute()?;
            }
            if gives_verdicts {
                Verdicts::read(transaction, &[])?.check()
            } else {
                Ok(())
            }
        })
    }
}

/// The graphs that an operation writes to. None is the default graph, or one not known beforehand.
fn targets(operation: &GraphUpdateOperation) -> Vec<Option<&NamedNode>> {
    use spargebra::term::{GraphName, GraphNamePattern};
    fn constant(graph: &GraphName) -> Option<&NamedNode> {
        if let GraphName::NamedNode(name) = graph {
            Some(name)
        } else {
            None
        }
    }
    match operation {
        GraphUpdateOperation::InsertData { data } => {
            data.iter().map(|quad| constant(&quad.graph_name)).collect()
        }
        GraphUpdateOperation::DeleteData { data } => {
            data.iter().map(|quad| constant(&quad.graph_name)).collect()
        }
        GraphUpdateOperation::DeleteInsert { delete, insert, .. } => {
            let graphs = delete
                .iter()
                .map(|quad| &quad.graph_name)
                .chain(insert.iter().map(|quad| &quad.graph_name));
            graphs
                .map(|graph| {
                    if let GraphNamePattern::NamedNode(name) = graph {
                        Some(name)
                    } else {
                        None
                    }
                })
                .collect()
        }
        _ => vec![None],
    }
}

/// Answers the uses of `rw:extract` in one pattern.
struct Service<'a> {
    relweave: &'a Relweave,
    options: &'a SparqlOptions,
    dataset: &'a Option<QueryDataset>,
    base_iri: &'a Option<Iri<String>>,
    /// An update reads through its own transaction, which may have `changed` the input.
    transaction: Option<&'a Transaction<'a>>,
    changed: bool,
    budget: &'a mut usize,
}

impl Service<'_> {
    fn resolve(&mut self, pattern: &mut GraphPattern) -> Result<()> {
        rewrite(pattern, &Outer::default(), &mut |patterns, outer| {
            self.answer(patterns, outer)
        })
    }

    fn answer(&mut self, patterns: &[TriplePattern], outer: GraphPattern) -> Result<GraphPattern> {
        let call = Call::parse(patterns)?;
        let asked = self.asked(&call, outer)?;
        let engine = self.relweave.shared.models.engine(None)?;
        let inline = Inline {
            engine: &engine,
            prepared: &*self.prepared(&engine)?,
            call: &call,
            progress: self.options,
        };
        Ok(call.table(inline.rows(&asked, self.budget)?.into_iter()))
    }

    fn asked(&self, call: &Call, outer: GraphPattern) -> Result<Vec<Asked>> {
        let mut variables: Vec<_> = QUESTION
            .iter()
            .filter_map(|&property| call.variable(property))
            .cloned()
            .collect();
        variables.sort_unstable();
        variables.dedup();
        let pattern = GraphPattern::Distinct {
            inner: Box::new(GraphPattern::Project {
                inner: Box::new(outer),
                variables,
            }),
        };
        let mut prepared = self.options.evaluator().for_query(Query::Select {
            dataset: self.dataset.clone(),
            pattern,
            base_iri: self.base_iri.clone(),
        });
        self.options.apply(prepared.dataset_mut());
        let results = match self.transaction {
            Some(transaction) => prepared.on_transaction(transaction).execute()?,
            None => prepared.on_store(self.relweave.store()).execute()?,
        };
        let QueryResults::Solutions(solutions) = results else {
            return Ok(Vec::new());
        };
        let mut asked = Vec::new();
        for solution in solutions {
            let solution = solution?;
            asked.push(QUESTION.map(|property| {
                call.constant(property)
                    .or_else(|| solution.get(call.variable(property)?).cloned())
            }));
            if asked.len() > *self.budget {
                return Err(too_many());
            }
        }
        Ok(asked)
    }

    fn prepared(&self, engine: &Engine) -> Result<Arc<Prepared>> {
        let shared = &self.relweave.shared;
        let (generation, keep) = (
            shared.gate.generation(),
            shared.sole_writer && !self.changed,
        );
        if let Some((_, prepared)) = lock(&shared.prepared)
            .as_ref()
            .filter(|(then, _)| keep && *then == generation)
        {
            return Ok(prepared.clone());
        }
        let read = |snapshot: &Transaction| {
            Input::read(snapshot, &Job::default(), engine.model(), self.options)
        };
        let input = self
            .transaction
            .map_or_else(|| read(&shared.gate.snapshot()?), read)?;
        let prepared = Arc::new(Prepared::new(input, engine, self.options)?);
        if keep {
            *lock(&shared.prepared) = Some((generation, prepared.clone()));
        }
        Ok(prepared)
    }
}
