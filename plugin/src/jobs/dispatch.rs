//! Queues and cancels jobs, in the same transaction as the write that calls for it.

use super::record::Record;
use crate::error::{Error, Result};
use crate::graph::graph_reader::GraphReader;
use crate::limits::QUEUED_JOBS;
use crate::terms::rw;
use oxigraph::model::vocab::rdf;
use oxigraph::model::{Literal, NamedNode, NamedNodeRef, NamedOrBlankNode, Term};
use oxigraph::store::Transaction;
use rustc_hash::FxHashMap;

const REQUESTS: [NamedNodeRef; 3] = [rw::RUN, rw::CANCEL, rw::UNDO];

/// A message for each `rw:request` that has an unknown value, or whose subject is not a job.
pub fn faults(snapshot: &Transaction) -> Result<Vec<String>> {
    let mut faults = Vec::new();
    for quad in GraphReader::new(snapshot, rw::JOBS).quads(None, Some(rw::REQUEST), None)? {
        if !REQUESTS.map(Term::from).contains(&quad.object) {
            faults.push(format!(
                "{} is no request; give rw:Run, rw:Cancel or rw:Undo",
                crate::notices::mentioned(&quad.object)
            ));
        } else if !Record(quad.subject.clone()).says(snapshot, rdf::TYPE, rw::JOB_CLASS)? {
            faults.push(format!(
                "{} has a request, but is not a job in rw:jobs",
                quad.subject
            ));
        }
    }
    Ok(faults)
}

/// The named jobs that are queued or running with another model than this one. They may have no
/// facts yet, but a run that is given no job IRI must not be assigned to one of them.
pub fn waiting_with_other_model(
    snapshot: &Transaction,
    model: Option<&str>,
) -> Result<Vec<NamedNode>> {
    let model = Vec::from_iter(model.map(|name| Term::from(Literal::from(name))));
    let mut jobs = Vec::new();
    for record in Record::all(snapshot)? {
        if record.is_waiting(snapshot)? && record.values(snapshot, rw::MODEL)? != model {
            jobs.extend(record.name());
        }
    }
    Ok(jobs)
}

/// The jobs that follow the store (`rw:follow true`), with the values of their options, as they were
/// before a write.
pub struct Followers(FxHashMap<NamedOrBlankNode, Vec<Vec<Term>>>);

impl Followers {
    pub fn read(snapshot: &Transaction) -> Result<Self> {
        let (jobs, yes) = (GraphReader::new(snapshot, rw::JOBS), Literal::from(true));
        let mut options = FxHashMap::default();
        for quad in jobs.quads(None, Some(rw::FOLLOW), Some((&yes).into()))? {
            let record = Record(quad.subject);
            options.insert(record.0.clone(), record.option_values(snapshot)?);
        }
        Ok(Self(options))
    }

    /// Whether the write has changed a job's options, or has made it follow.
    fn is_edited(&self, snapshot: &Transaction, record: &Record) -> Result<bool> {
        Ok(self.0.get(&record.0) != Some(&record.option_values(snapshot)?))
    }
}

/// Acts on the new jobs and the requests of a write, and queues the following jobs that it affects.
/// `changed_input` says whether it may have changed anything outside `rw:jobs`.
pub fn dispatch(
    transaction: &mut Transaction,
    followers: &Followers,
    changed_input: bool,
) -> Result<()> {
    let mut waiting = 0;
    let mut grew = false;
    for record in Record::all(transaction)? {
        grew |= dispatch_one(transaction, &record, followers, changed_input)?;
        waiting += usize::from(record.is_waiting(transaction)?);
    }
    if grew && waiting > QUEUED_JOBS {
        return Err(Error::QueueFull(QUEUED_JOBS));
    }
    Ok(())
}

/// Returns whether someone has asked for a run that was not waiting yet.
fn dispatch_one(
    transaction: &mut Transaction,
    record: &Record,
    followers: &Followers,
    changed_input: bool,
) -> Result<bool> {
    let requests = record.values(transaction, rw::REQUEST)?;
    let [run, cancel, undo] = REQUESTS.map(|request| requests.contains(&request.into()));
    // Requests are removed once they are acted on. An undo stays until it has been carried out, and
    // so does a run that is to come after it.
    let kept = [(undo, rw::UNDO), (undo && run && !cancel, rw::RUN)]
        .into_iter()
        .filter(|&(kept, _)| kept)
        .map(|(_, request)| (rw::REQUEST, request.into()));
    record.replace(transaction, &[rw::REQUEST], kept)?;

    let is_new = record.status(transaction)?.is_none();
    let was_waiting = record.is_waiting(transaction)?;
    let failed = record.says(transaction, rw::STATUS, rw::FAILED)?;
    let following = record.follows(transaction)?
        && (was_waiting || failed || record.says(transaction, rw::STATUS, rw::DONE)?);
    if cancel && !undo {
        if is_new || following || was_waiting {
            record.set_status(transaction, rw::CANCELLED)?;
        }
        return Ok(false);
    }
    // All three branches queue the job. `set_status` clears its count of retries, `retry` raises it,
    // and `advance` keeps it.
    if is_new || run || undo || (following && followers.is_edited(transaction, record)?) {
        record.set_status(transaction, rw::QUEUED)?;
    } else if following && failed {
        // Any write may have removed the cause.
        record.retry(transaction)?;
    } else if following && changed_input {
        record.advance(transaction, rw::QUEUED)?;
    }
    Ok((is_new || run) && !was_waiting)
}
