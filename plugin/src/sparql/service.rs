//! Finds what a use of `rw:extract` is asked, and the documents to answer it from.

use super::SparqlOptions;
use super::call::{Call, QUESTION};
use super::evaluation::{in_time, prepare};
use super::extract::{Asked, Inline, too_many};
use super::rewrite::{Outer, refuse_in_exists, rewrite};
use crate::error::{Error, Result};
use crate::gate::lock;
use crate::job::Job;
use crate::plugin::Relweave;
use crate::prepared::Prepared;
use crate::read::{Input, Selection};
use oxigraph::sparql::QueryResults;
use oxigraph::store::Transaction;
use oxiri::Iri;
use relweave_engine::Engine;
use spargebra::Query;
use spargebra::algebra::{GraphPattern, QueryDataset};
use spargebra::term::TriplePattern;
use std::sync::Arc;

/// Answers the uses of `rw:extract` in one pattern.
pub struct Service<'a> {
    pub relweave: &'a Relweave,
    pub options: &'a SparqlOptions,
    pub dataset: &'a Option<QueryDataset>,
    pub base_iri: &'a Option<Iri<String>>,
    /// An update reads through its own transaction, which may have `changed` the input.
    pub transaction: Option<&'a Transaction<'a>>,
    pub changed: bool,
    pub budget: &'a mut usize,
}

impl Service<'_> {
    pub fn resolve(&mut self, pattern: &mut GraphPattern) -> Result<()> {
        refuse_in_exists(pattern)?;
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
        // The outer pattern is evaluated here and again in the query, and must give the same rows.
        if outer.to_string().contains("RAND()") {
            return Err(Error::Invalid("rw:extract cannot be joined with RAND(); draw the sample first, and give it in VALUES".into()));
        }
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
        let mut prepared = prepare(
            Query::Select {
                dataset: self.dataset.clone(),
                pattern,
                base_iri: self.base_iri.clone(),
            },
            &self.options.cancellation,
        );
        self.options.apply(prepared.dataset_mut());
        let results = match self.transaction {
            Some(transaction) => prepared.on_transaction(transaction).execute()?,
            None => prepared.on_store(self.relweave.store()).execute()?,
        };
        let QueryResults::Solutions(solutions) = in_time(results, &self.options.cancellation)?
        else {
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
            let (job, token) = (Job::default(), &self.options.cancellation);
            Input::read(
                snapshot,
                &job,
                Selection::read(snapshot, &job, token)?,
                engine.model(),
                self.options,
                token,
            )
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
