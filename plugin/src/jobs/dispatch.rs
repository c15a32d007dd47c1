//! Acts on new jobs and on requests, in the transaction that brought them.

use super::record::Record;
use crate::error::{Error, Result};
use crate::graph::graph_reader::GraphReader;
use crate::limits::QUEUED_JOBS;
use crate::terms::rw;
use oxigraph::model::vocab::rdf;
use oxigraph::model::{Literal, NamedNodeRef, NamedOrBlankNode, Term};
use oxigraph::store::Transaction;

const REQUESTS: [NamedNodeRef; 3] = [rw::RUN, rw::CANCEL, rw::UNDO];

/// Describes each request that cannot be followed.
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

pub fn followers(snapshot: &Transaction) -> Result<Vec<NamedOrBlankNode>> {
    let quads = GraphReader::new(snapshot, rw::JOBS).quads(
        None,
        Some(rw::FOLLOW),
        Some((&Literal::from(true)).into()),
    )?;
    Ok(quads.into_iter().map(|quad| quad.subject).collect())
}

/// Following jobs are queued, except those that are `up_to_date`. One that has failed always is,
/// because any write may have taken the cause away, such as one that corrects its options.
pub fn dispatch(transaction: &mut Transaction, up_to_date: &[NamedOrBlankNode]) -> Result<()> {
    let mut waiting = 0;
    let mut grew = false;
    for record in Record::all(transaction)? {
        grew |= dispatch_one(transaction, &record, up_to_date.contains(&record.0))?;
        waiting += usize::from(record.is_waiting(transaction)?);
    }
    if grew && waiting > QUEUED_JOBS {
        return Err(Error::QueueFull(QUEUED_JOBS));
    }
    Ok(())
}

/// Returns whether someone has asked for a run that was not waiting yet.
fn dispatch_one(transaction: &mut Transaction, record: &Record, up_to_date: bool) -> Result<bool> {
    let requests = record.values(transaction, rw::REQUEST)?;
    let [run, cancel, undo] = REQUESTS.map(|request| requests.contains(&request.into()));
    // An undo stays until it is carried out, and so does a run that is to come after it.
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
    if is_new || run || undo || (following && (failed || !up_to_date)) {
        record.set_status(transaction, rw::QUEUED)?;
    }
    Ok((is_new || run) && !was_waiting)
}
