//! Applies people's verdicts in `rw:review`. A rejected fact or candidate is withdrawn, under every
//! equivalent property. An accepted one gets a support of its own, which makes it a fact. A triple
//! that has both verdicts is rejected.

use super::node::Node;
use super::placement::place;
use super::support::acceptance;
use super::withdraw::{Retraction, withdraw};
use crate::error::Result;
use crate::graph::graph_reader::GraphReader;
use crate::graph::output_graphs::OutputGraphs;
use crate::read::verdicts::Verdicts;
use crate::terms::{prov, rw};
use oxigraph::store::Transaction;
use relweave_engine::model::Relation;
use rustc_hash::FxHashSet;

/// Whether there is any verdict, or any support that one gave.
pub fn is_in_use(snapshot: &Transaction) -> Result<bool> {
    let any = snapshot
        .quads_for_pattern(None, Some(rw::VERDICT), None, Some(rw::REVIEW.into()))
        .next()
        .is_some();
    Ok(any
        || GraphReader::provenance(snapshot).is_used(Some(prov::WAS_GENERATED_BY), rw::REVIEW)?)
}

/// Makes the facts and candidates agree with the verdicts.
pub fn enforce(transaction: &mut Transaction, relations: &[Relation]) -> Result<()> {
    let verdicts = Verdicts::read(transaction, relations)?;
    let reader = GraphReader::provenance(transaction);
    let rejected: Vec<_> = verdicts
        .rejected
        .iter()
        .map(|triple| Node::statement(triple).iri.clone())
        .collect();
    let mut retractions: Vec<Retraction> = reader
        .up(&rejected, &[rw::SUPPORTS, rw::PROPOSES, rw::RESTATES])?
        .into_iter()
        .map(Retraction::Support)
        .collect();
    for source in reader.up(&rejected, &[rw::STATEMENT])? {
        // A verdict is about what relweave read. A triple of the user's own stays a premise.
        let is_reading = reader.has(&source, rw::EVIDENCE)?;
        retractions.extend(is_reading.then_some(Retraction::Source(source)));
    }
    let mut earlier: FxHashSet<_> = reader
        .up(&[rw::REVIEW.into()], &[prov::WAS_GENERATED_BY])?
        .into_iter()
        .collect();
    let outputs = OutputGraphs::read(transaction)?;
    let (mut quads, mut to_place) = (Vec::new(), Vec::new());
    for triple in verdicts.accepted.iter().collect::<FxHashSet<_>>() {
        let support = acceptance(triple);
        let is_new = !earlier.remove(&support.iri);
        if is_new {
            support.quads(&mut FxHashSet::default(), &mut quads);
        }
        // Without output graphs an accepted triple has only one place, which is quick to check.
        let is_placed =
            outputs.0.is_empty() && transaction.contains(triple.as_ref().in_graph(rw::FACTS))?;
        if is_new || !is_placed {
            to_place.push(Node::statement(triple));
        }
    }
    retractions.extend(earlier.into_iter().map(Retraction::Support));
    transaction.extend(&quads);
    for statement in to_place {
        place(transaction, &outputs, &statement.iri)?;
    }
    withdraw(transaction, &retractions).map(drop)
}
