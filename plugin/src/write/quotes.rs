//! Withdraws a text's quotes, and all that rested on them, in the commit that removes or changes
//! the text.
//!
//! The search starts from the removed quads, so its cost follows the size of the write. The
//! exception is a text that a job's selection computes from several nodes: removing any triple of a
//! property that the selection reads has the selection evaluated again.

use super::passages::text_hash;
use super::versions::{Version, look_up, readings_of};
use super::withdraw::{Retraction, withdraw};
use crate::error::{Error, Result};
use crate::graph::graph_reader::GraphReader;
use crate::limits::RECOMPUTE_TIME;
use crate::terms::{is_own, rw};
use crate::watchdog::{Bounds, Watchdog, Work};
use crate::write::text_query::TextQuery;
use oxigraph::model::vocab::rdf;
use oxigraph::model::{Literal, NamedNode, NamedOrBlankNodeRef, QuadRef, Term, TermRef};
use oxigraph::sparql::CancellationToken;
use oxigraph::store::Transaction;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::slice::from_ref;

/// What a write has removed from the user's graphs, as far as a quote can depend on it.
#[derive(Default)]
pub struct Removals {
    has_quotes: bool,
    has_computed_texts: bool,
    /// The hashes of the removed literals.
    hashes: FxHashSet<Literal>,
    /// These three describe the removed quads, and are filled only if the store has computed texts.
    properties: FxHashSet<NamedNode>,
    subjects: FxHashSet<NamedNode>,
    has_blank_subject: bool,
}

impl Removals {
    pub fn start(snapshot: &Transaction) -> Result<Self> {
        let reader = GraphReader::provenance(snapshot);
        Ok(Self {
            has_quotes: reader.has_any(rw::TEXT_HASH)?,
            has_computed_texts: reader.has_any(rw::COMPUTED)?,
            ..Self::default()
        })
    }

    /// Whether the store has any quote, so that removals need to be noted at all.
    pub fn matter(&self) -> bool {
        self.has_quotes
    }

    pub fn note(&mut self, quad: QuadRef) {
        if !self.has_quotes || is_own(quad.graph_name) {
            return;
        }
        if let TermRef::Literal(literal) = quad.object {
            self.hashes.insert(text_hash(literal));
        }
        if self.has_computed_texts {
            self.properties.insert(quad.predicate.into());
            match quad.subject {
                NamedOrBlankNodeRef::NamedNode(iri) => _ = self.subjects.insert(iri.into()),
                NamedOrBlankNodeRef::BlankNode(_) => self.has_blank_subject = true,
            }
        }
    }

    /// The versions whose text may have gone.
    fn suspects(&self, reader: GraphReader) -> Result<BTreeSet<NamedNode>> {
        let mut suspects = BTreeSet::new();
        for hash in &self.hashes {
            suspects.extend(reader.subjects(rw::TEXT_HASH, Some(hash.into()))?);
        }
        if self.properties.is_empty() {
            return Ok(suspects);
        }
        let mut local = Vec::new();
        for selection in reader.subjects(rdf::TYPE, Some(rw::SELECTION_CLASS.into()))? {
            if reader.has(&selection, rw::COMPUTED)?
                && let Some(Term::Literal(query)) = reader.values(&selection, rdf::VALUE)?.pop()
                && let Some(text_query) = TextQuery::of(query.value())?
                && text_query.reads_any(&self.properties)
            {
                if text_query.is_local && !self.has_blank_subject {
                    local.push(selection);
                } else {
                    suspects.extend(reader.up(&[selection], &[rw::SELECTION])?);
                }
            }
        }
        for subject in &self.subjects {
            for version in reader.up(from_ref(subject), &[rw::DOCUMENT])? {
                // Format 1 did not record the selection.
                let selection = reader.down(from_ref(&version), &[rw::SELECTION])?.pop();
                if reader.has(&version, rw::COMPUTED)?
                    && selection.is_none_or(|selection| local.contains(&selection))
                {
                    suspects.insert(version);
                }
            }
        }
        Ok(suspects)
    }
}

pub fn withdraw_quotes(
    transaction: &mut Transaction,
    removals: &Removals,
    token: &CancellationToken,
) -> Result<()> {
    let suspects = removals.suspects(GraphReader::provenance(transaction))?;
    withdraw_if_gone(transaction, Vec::from_iter(suspects), token)
}

/// Withdraws the readings that cite one of these versions, if its text cannot be found any more.
///
/// The caller holds the write lock, and finding a computed text means evaluating a user's query.
/// So this fails when `token` is cancelled, and in any case after [`RECOMPUTE_TIME`].
pub fn withdraw_if_gone(
    transaction: &mut Transaction,
    versions: Vec<NamedNode>,
    token: &CancellationToken,
) -> Result<()> {
    if versions.is_empty() {
        return Ok(());
    }
    let watchdog = Watchdog::start(Bounds {
        timeout: Some(RECOMPUTE_TIME),
        ..Bounds::of(Work::Sparql, token)
    });
    let versions = look_up(transaction, versions, watchdog.token()).map_err(|error| {
        match watchdog.explain(error) {
            error if error.is_cancelled() && !token.is_cancelled() => Error::TooLarge(format!(
                "a job's query for documents needs more than {} s to show which of its computed texts are left; undo that job first",
                RECOMPUTE_TIME.as_secs()
            )),
            error => error,
        }
    })?;
    let is_gone = |version: &Version| version.text.is_none() || version.is_presumed;
    let gone = versions.into_iter().filter(is_gone);
    let gone = Vec::from_iter(gone.map(|version| version.iri));
    let readings = readings_of(GraphReader::provenance(transaction), &gone)?;
    let retractions = Vec::from_iter(readings.into_iter().map(Retraction::Source));
    withdraw(transaction, &retractions).map(drop)
}
