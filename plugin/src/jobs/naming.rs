//! Decides which job a run without a name belongs to.

use super::dispatch::waiting_with_other_model;
use crate::error::Result;
use crate::job::Job;
use crate::shared::Shared;
use crate::write::job_matcher::JobMatcher;
use oxigraph::model::NamedNode;
use oxigraph::store::Transaction;

impl Shared {
    /// The job that a run belongs to if it has no name. `unnamed` is the IRI that its options give
    /// it, and `model` the name of its model.
    pub fn job_for(
        &self,
        snapshot: &Transaction,
        unnamed: &NamedNode,
        model: Option<&str>,
    ) -> Result<NamedNode> {
        let engine = self.models.engine(model)?;
        let reserved = waiting_with_other_model(snapshot, model)?;
        JobMatcher::new(snapshot, engine.model())?.job_for(unnamed, &reserved)
    }

    /// The job with its own name, or else with that of [`Self::job_for`].
    pub fn with_name(&self, job: &Job) -> Result<Job> {
        let mut named = job.clone();
        if job.name.is_none() {
            job.check()?;
            // Started first, because in memory a snapshot holds up all writers.
            self.models.engine(job.model.as_deref())?;
            let snapshot = self.store_writer.snapshot()?;
            named.name = Some(self.job_for(&snapshot, &job.iri(), job.model.as_deref())?);
        }
        Ok(named)
    }
}
