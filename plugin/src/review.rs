//! People's verdicts in `rw:review`. A rejected fact or candidate leaves in every form; an
//! accepted one has a support of its own, and so is a fact. Rejected beats accepted.

use crate::error::Result;
use crate::graph::graph_reader::GraphReader;
use crate::read::verdicts::Verdicts;
use crate::terms::{prov, rw};
use crate::write::node::Node;
use crate::write::standing::prefer_facts;
use crate::write::support::acceptance;
use crate::write::withdraw::{Retraction, withdraw};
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
    let mut losses: Vec<Retraction> = reader
        .up(&rejected, &[rw::SUPPORTS, rw::PROPOSES, rw::RESTATES])?
        .into_iter()
        .map(Retraction::Support)
        .collect();
    for ground in reader.up(&rejected, &[rw::STATEMENT])? {
        // A verdict is on what relweave read. The user's own triple stays a premise.
        losses.extend(
            reader
                .has(&ground, rw::EVIDENCE)?
                .then_some(Retraction::Ground(ground)),
        );
    }
    let mut earlier: FxHashSet<_> = reader
        .up(&[rw::REVIEW.into()], &[prov::WAS_GENERATED_BY])?
        .into_iter()
        .collect();
    let (mut quads, mut accepted) = (Vec::new(), Vec::new());
    for triple in verdicts.accepted.iter().collect::<FxHashSet<_>>() {
        let support = acceptance(triple);
        let fact = triple.clone().in_graph(rw::FACTS);
        if !earlier.remove(&support.iri) || !transaction.contains(&fact)? {
            quads.push(fact);
            accepted.push(triple.clone());
            support.quads(&mut FxHashSet::default(), &mut quads);
        }
    }
    losses.extend(earlier.into_iter().map(Retraction::Support));
    transaction.extend(&quads);
    prefer_facts(transaction, &accepted)?;
    withdraw(transaction, &losses).map(drop)
}
