//! A job's record in `rw:jobs`, and the state that relweave keeps in it.

use crate::error::{Error, Result};
use crate::graph::graph_reader::GraphReader;
use crate::job::Job;
use crate::summary::Summary;
use crate::terms::rw;
use crate::write::node::decimal;
use oxigraph::model::vocab::rdf;
use oxigraph::model::{Literal, NamedNode, NamedNodeRef, NamedOrBlankNode, Quad, Term};
use oxigraph::store::Transaction;
use relweave_engine::Stage;

/// What describes the current or last attempt to run, and is replaced with the status.
const STATUS: [NamedNodeRef; 5] = [
    rw::STATUS,
    rw::ERROR,
    rw::STAGE,
    rw::PROGRESS,
    rw::RETRY_COUNT,
];
/// What describes the last run that finished.
const COUNTS: [NamedNodeRef; 7] = [
    rw::DOCUMENT_COUNT,
    rw::PAIR_COUNT,
    rw::FACT_COUNT,
    rw::CANDIDATE_COUNT,
    rw::ADDED_COUNT,
    rw::WITHDRAWN_COUNT,
    rw::SUMMARY,
];
/// All properties that relweave writes in a record.
pub(super) const STATE: [&[NamedNodeRef]; 3] = [&STATUS, &COUNTS, &[rw::RUN_COUNT]];

pub(super) type Property = (NamedNodeRef<'static>, Term);

/// A job's node in `rw:jobs`.
#[derive(Clone)]
pub struct Record(pub NamedOrBlankNode);

impl Record {
    pub(super) fn all(snapshot: &Transaction) -> Result<Vec<Self>> {
        let jobs = GraphReader::new(snapshot, rw::JOBS);
        let quads = jobs.quads(None, Some(rdf::TYPE), Some(rw::JOB_CLASS.into()))?;
        Ok(quads.into_iter().map(|quad| Self(quad.subject)).collect())
    }

    pub(super) fn properties(&self, snapshot: &Transaction) -> Result<Vec<NamedNode>> {
        let quads =
            GraphReader::new(snapshot, rw::JOBS).quads(Some(self.0.as_ref()), None, None)?;
        Ok(quads.into_iter().map(|quad| quad.predicate).collect())
    }

    pub fn values(&self, snapshot: &Transaction, property: NamedNodeRef) -> Result<Vec<Term>> {
        GraphReader::new(snapshot, rw::JOBS).values(&self.0, property)
    }

    fn quad(&self, property: NamedNodeRef, value: impl Into<Term>) -> Quad {
        Quad::new(self.0.clone(), property, value, rw::JOBS)
    }

    /// Whether the record has this value for the property.
    pub(super) fn says(
        &self,
        snapshot: &Transaction,
        property: NamedNodeRef,
        value: impl Into<Term>,
    ) -> Result<bool> {
        Ok(snapshot.contains(&self.quad(property, value))?)
    }

    pub(super) fn status(&self, snapshot: &Transaction) -> Result<Option<NamedNode>> {
        let status = self.values(snapshot, rw::STATUS)?.pop();
        Ok(status.and_then(|status| status.try_into().ok()))
    }

    pub(super) fn is_waiting(&self, snapshot: &Transaction) -> Result<bool> {
        Ok(self.says(snapshot, rw::STATUS, rw::QUEUED)?
            || self.says(snapshot, rw::STATUS, rw::RUNNING)?)
    }

    pub fn follows(&self, snapshot: &Transaction) -> Result<bool> {
        self.says(snapshot, rw::FOLLOW, Literal::from(true))
    }

    /// Removes all values of `old`, and adds `new`.
    pub(super) fn replace(
        &self,
        transaction: &mut Transaction,
        old: &[NamedNodeRef],
        new: impl IntoIterator<Item = Property>,
    ) -> Result<()> {
        for &property in old {
            for value in self.values(transaction, property)? {
                transaction.remove(&self.quad(property, value));
            }
        }
        for (property, value) in new {
            transaction.insert(&self.quad(property, value));
        }
        Ok(())
    }

    pub(super) fn set_status(
        &self,
        transaction: &mut Transaction,
        status: NamedNodeRef,
    ) -> Result<()> {
        self.replace(transaction, &STATUS, [(rw::STATUS, status.into())])
    }

    /// As [`Self::set_status`], but keeps the count of retries.
    pub(super) fn advance(
        &self,
        transaction: &mut Transaction,
        status: NamedNodeRef,
    ) -> Result<()> {
        let mut old = STATUS.to_vec();
        old.retain(|&property| property != rw::RETRY_COUNT);
        self.replace(transaction, &old, [(rw::STATUS, status.into())])
    }

    fn increment(
        &self,
        transaction: &mut Transaction,
        counter: NamedNodeRef<'static>,
    ) -> Result<()> {
        let count: u64 = match self.values(transaction, counter)?.pop() {
            Some(Term::Literal(count)) => count.value().parse().unwrap_or(0),
            _ => 0,
        };
        let count = Literal::from(count.saturating_add(1)).into();
        self.replace(transaction, &[counter], [(counter, count)])
    }

    /// Queues a failed job that nobody has asked to run. The count of retries tells a client that a
    /// further failure is not the doing of its own write.
    pub(super) fn retry(&self, transaction: &mut Transaction) -> Result<()> {
        self.increment(transaction, rw::RETRY_COUNT)?;
        self.advance(transaction, rw::QUEUED)
    }

    /// Marks the job as running. The count of runs lets a client tell two runs apart that ended alike.
    pub(super) fn start(&self, transaction: &mut Transaction) -> Result<()> {
        self.increment(transaction, rw::RUN_COUNT)?;
        self.advance(transaction, rw::RUNNING)
    }

    /// `share` is the part of the stage that is done, from 0 to 1.
    pub(super) fn set_progress(
        &self,
        transaction: &mut Transaction,
        stage: Stage,
        share: f32,
    ) -> Result<()> {
        let progress = [
            (rw::STAGE, Literal::from(stage.to_string()).into()),
            (rw::PROGRESS, decimal(stage.overall(share)).into()),
        ];
        self.replace(transaction, &[rw::STAGE, rw::PROGRESS], progress)
    }

    pub(super) fn finish(&self, transaction: &mut Transaction, summary: &Summary) -> Result<()> {
        self.set_counts(transaction, summary)?;
        self.set_done(transaction)
    }

    pub(super) fn fail(&self, transaction: &mut Transaction, error: &Error) -> Result<()> {
        self.advance(transaction, rw::FAILED)?;
        let cause = Literal::from(error.to_string()).into();
        self.replace(transaction, &[], [(rw::ERROR, cause)])
    }

    fn set_done(&self, transaction: &mut Transaction) -> Result<()> {
        let done = [
            (rw::STATUS, rw::DONE.into()),
            (rw::PROGRESS, decimal(1.0).into()),
        ];
        self.replace(transaction, &STATUS, done)
    }

    fn set_counts(&self, transaction: &mut Transaction, summary: &Summary) -> Result<()> {
        let count = |count: usize| Literal::from(count as u64);
        let values = [
            count(summary.documents),
            count(summary.pairs),
            count(summary.facts),
            count(summary.candidates),
            count(summary.added.len()),
            count(summary.withdrawn.len()),
            summary.to_string().into(),
        ];
        let counts = COUNTS.into_iter().zip(values.map(Term::from));
        self.replace(transaction, &COUNTS, counts)
    }

    /// Records a run that did not come from the queue. One that changed nothing keeps the earlier
    /// counts, so that repeating a run leaves the store as it was.
    pub fn describe_run(
        &self,
        transaction: &mut Transaction,
        job: &Job,
        summary: &Summary,
    ) -> Result<()> {
        let has = |property, count| self.says(transaction, property, Literal::from(count as u64));
        let unchanged = !summary.has_changes()
            && has(rw::FACT_COUNT, summary.facts)?
            && has(rw::CANDIDATE_COUNT, summary.candidates)?;
        let options = Vec::from_iter(Job::OPTIONS.iter().map(|option| option.property));
        self.replace(transaction, &options, job.to_rdf())?;
        if unchanged {
            self.set_done(transaction)
        } else {
            self.finish(transaction, summary)
        }
    }
}
