//! The version of the layout of relweave's own graphs.
//!
//! It is recorded by one quad in `rw:provenance`, the *mark*, so it travels in dumps and in a job's
//! output. The mark is there while that graph holds anything else. A store without one has format
//! 1.
//!
//! Format 2 adds `rw:candidates` with their supports, and output graphs. All of format 1 is valid
//! in it, so a store keeps its older mark until a job writes to it.

use crate::error::{Error, Result};
use crate::graph::graph_reader::GraphReader;
use crate::terms::rw;
use oxigraph::model::{Literal, Quad, Term};
use oxigraph::sparql::QuerySolution;
use oxigraph::store::Transaction;

/// The newest store format that this release reads, and the one that it writes.
pub const FORMAT: u32 = 2;

/// `rw:provenance rw:format 2`, in `rw:provenance`. Whatever writes provenance writes this with it.
pub fn mark() -> Quad {
    mark_of(FORMAT)
}

fn mark_of(format: u32) -> Quad {
    let format = Literal::from(i64::from(format));
    Quad::new(rw::PROVENANCE, rw::FORMAT, format, rw::PROVENANCE)
}

fn is_mark(quad: &Quad) -> bool {
    quad.predicate == rw::FORMAT
        && quad.subject == rw::PROVENANCE.into()
        && quad.graph_name == rw::PROVENANCE.into()
}

fn check_value(value: &Term) -> Result<()> {
    let found = match value {
        Term::Literal(literal) => literal.value().to_owned(),
        other => other.to_string(),
    };
    match found.parse() {
        Ok(1..=FORMAT) => Ok(()),
        _ => Err(Error::Newer {
            found,
            known: FORMAT,
        }),
    }
}

/// Fails if `quad` is the mark of a newer format. It is for input that goes straight to a store.
pub fn check_quad(quad: &Quad) -> Result<()> {
    if is_mark(quad) {
        check_value(&quad.object)?;
    }
    Ok(())
}

/// Fails if a store has a newer format. Merged outputs may leave several marks, and all count.
pub fn check(snapshot: &Transaction) -> Result<()> {
    marks(snapshot)?.iter().try_for_each(check_quad)
}

fn marks(snapshot: &Transaction) -> Result<Vec<Quad>> {
    GraphReader::provenance(snapshot).quads(Some(rw::PROVENANCE.into()), Some(rw::FORMAT), None)
}

/// As [`check`], for a store that is reached through a function that runs a SELECT.
pub fn check_by_query<E: From<Error>>(
    select: &dyn Fn(&str) -> Result<Vec<QuerySolution>, E>,
) -> Result<(), E> {
    let (graph, property) = (rw::PROVENANCE, rw::FORMAT);
    let query = format!("SELECT ?format {{ GRAPH {graph} {{ {graph} {property} ?format }} }}");
    Ok(select(&query)?
        .iter()
        .filter_map(|row| row.get("format"))
        .try_for_each(check_value)?)
}

pub(crate) fn is_marked(snapshot: &Transaction) -> Result<bool> {
    Ok(!marks(snapshot)?.is_empty())
}

/// Makes sure that `rw:provenance` has one mark if it holds anything else, and none otherwise.
pub(crate) fn keep_mark(transaction: &mut Transaction, was_marked: bool) -> Result<()> {
    let has_provenance = transaction
        .quads_for_pattern(None, None, None, Some(rw::PROVENANCE.into()))
        .find(|quad| !quad.as_ref().is_ok_and(is_mark))
        .transpose()?
        .is_some();
    let (newest, marks) = (mark(), marks(transaction)?);
    if has_provenance && marks.is_empty() {
        // Users drop `rw:provenance` to go back to an older release. All that the same commit
        // writes there again is the support of accepted facts, which is valid in format 1.
        transaction.insert(&mark_of(if was_marked { 1 } else { FORMAT }));
    }
    for mark in &marks {
        if !has_provenance || (*mark != newest && marks.contains(&newest)) {
            transaction.remove(mark);
        }
    }
    Ok(())
}
