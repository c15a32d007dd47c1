//! Acts on new jobs and on requests, in the transaction that brought them.

use super::record::Record;
use crate::error::{Error, Result};
use crate::limits::QUEUED_JOBS;
use crate::terms::rw;
use crate::write::ledger::Ledger;
use oxigraph::model::vocab::rdf;
use oxigraph::model::{Literal, NamedOrBlankNode, Term};
use oxigraph::store::Transaction;

/// Describes each request that cannot be followed.
pub fn faults(snapshot: &Transaction) -> Result<Vec<String>> {
    let mut faults = Vec::new();
    for quad in Ledger::new(snapshot, rw::JOBS).quads(None, Some(rw::REQUEST), None)? {
        if ![rw::RUN, rw::CANCEL, rw::UNDO]
            .map(Term::from)
            .contains(&quad.object)
        {
            faults.push(format!(
                "{} is no request; give rw:Run, rw:Cancel or rw:Undo",
                quad.object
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
    let quads = Ledger::new(snapshot, rw::JOBS).quads(
        None,
        Some(rw::FOLLOW),
        Some((&Literal::from(true)).into()),
    )?;
    Ok(quads.into_iter().map(|quad| quad.subject).collect())
}

/// Following jobs are queued, except those that are `up_to_date`.
pub fn dispatch(transaction: &mut Transaction, up_to_date: &[NamedOrBlankNode]) -> Result<()> {
    let (mut waiting, mut asked) = (0, false);
    for record in Record::all(transaction)? {
        let (status, requests) = (
            record.status(transaction)?,
            record.values(transaction, rw::REQUEST)?,
        );
        let [run, cancel, undo] =
            [rw::RUN, rw::CANCEL, rw::UNDO].map(|request| requests.contains(&request.into()));
        let was_waiting = record.is_waiting(transaction)?;
        let following = record.follows(transaction)?
            && (was_waiting || record.says(transaction, rw::STATUS, rw::DONE)?);
        // An undo stays until it is carried out, and so does a run that is to come after it.
        let kept = [(undo, rw::UNDO), (undo && run && !cancel, rw::RUN)]
            .into_iter()
            .filter(|&(kept, _)| kept);
        record.replace(
            transaction,
            &[rw::REQUEST],
            kept.map(|(_, request)| (rw::REQUEST, request.into())),
        )?;
        if cancel && !undo {
            if status.is_none() || following || was_waiting {
                record.set_status(transaction, rw::CANCELLED)?;
            }
        } else if status.is_none() || run || undo || (following && !up_to_date.contains(&record.0))
        {
            asked |= (status.is_none() || run) && !was_waiting;
            record.set_status(transaction, rw::QUEUED)?;
        }
        waiting += usize::from(record.is_waiting(transaction)?);
    }
    if asked && waiting > QUEUED_JOBS {
        Err(Error::QueueFull(QUEUED_JOBS))
    } else {
        Ok(())
    }
}
