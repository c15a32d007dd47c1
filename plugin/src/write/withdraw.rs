//! Takes support away, with all that rested on it alone.

use super::standing::{LINKS, Move, settle};
use crate::error::Result;
use crate::graph::graph_reader::GraphReader;
use crate::graph::view::as_iri;
use crate::hash::content_iri;
use crate::terms::{STEPS, prov, rw};
use oxigraph::model::vocab::rdf;
use oxigraph::model::{NamedNode, NamedNodeRef, Quad};
use oxigraph::store::Transaction;
use std::collections::BTreeSet;
use std::slice::from_ref;
use std::sync::Arc;

pub enum Retraction {
    Support(NamedNode),
    /// A reading, or a premise that the user gave, no longer holds.
    Ground(NamedNode),
    /// A reading no longer holds for the supports of these runs.
    Reading(NamedNode, Arc<[NamedNode]>),
}

/// Returns the triples whose standing fell.
pub fn withdraw(transaction: &mut Transaction, losses: &[Retraction]) -> Result<Vec<Move>> {
    let mut eraser = Eraser {
        transaction,
        released: BTreeSet::new(),
        doubted: BTreeSet::new(),
    };
    for loss in losses {
        match loss {
            Retraction::Support(support) => eraser.remove(support)?,
            Retraction::Ground(ground) => eraser.lose(ground, None)?,
            Retraction::Reading(reading, runs) => eraser.lose(reading, Some(runs))?,
        }
    }
    let moves = eraser.settle()?;
    eraser.collect_garbage()?;
    Ok(moves)
}

struct Eraser<'t, 'a> {
    transaction: &'t mut Transaction<'a>,
    /// Nodes that a removed node pointed to.
    released: BTreeSet<NamedNode>,
    /// Statements that lost a support.
    doubted: BTreeSet<NamedNode>,
}

impl Eraser<'_, '_> {
    fn reader(&self) -> GraphReader<'_> {
        GraphReader::provenance(self.transaction)
    }

    fn remove(&mut self, node: &NamedNode) -> Result<()> {
        for quad in self.reader().quads(Some(node.into()), None, None)? {
            self.transaction.remove(&quad);
            let ours = as_iri(quad.object).filter(|iri| {
                quad.predicate != rdf::TYPE && iri.as_str().starts_with(rw::NAMESPACE.as_str())
            });
            self.doubted.extend(
                ours.clone()
                    .filter(|_| LINKS.contains(&quad.predicate.as_ref())),
            );
            self.released.extend(ours);
        }
        Ok(())
    }

    fn lose(&mut self, ground: &NamedNode, runs: Option<&[NamedNode]>) -> Result<()> {
        for support in self.supports(rw::READING, ground, runs)? {
            self.remove(&support)?;
        }
        for derivation in self.reader().up(from_ref(ground), &STEPS)? {
            for support in self.supports(rw::DERIVATION, &derivation, runs)? {
                self.lose_chain(&support, &derivation)?;
            }
        }
        Ok(())
    }

    /// The supports that have `part`: all, or those of some runs.
    fn supports(
        &self,
        property: NamedNodeRef,
        part: &NamedNode,
        runs: Option<&[NamedNode]>,
    ) -> Result<Vec<NamedNode>> {
        let all = self.reader().up(from_ref(part), &[property])?;
        let Some(runs) = runs else {
            return Ok(all);
        };
        let mut found = Vec::new();
        for support in all {
            let own = self
                .reader()
                .down(from_ref(&support), &[prov::WAS_GENERATED_BY])?;
            found.extend(own.iter().any(|run| runs.contains(run)).then_some(support));
        }
        Ok(found)
    }

    /// A support that has another chain, or sentences that are enough alone, goes on without this one.
    fn lose_chain(&mut self, support: &NamedNode, derivation: &NamedNode) -> Result<()> {
        let mut rest = self.reader().quads(Some(support.into()), None, None)?;
        rest.retain(|quad| quad.object != derivation.clone().into());
        let has = |property| rest.iter().any(|quad| quad.predicate == property);
        let stands = has(rw::DERIVATION) || (has(rw::READING) && !has(rw::NEEDS_CHAIN));
        if !has(rw::DERIVATION) && has(rw::CONFIDENCE_ALONE) {
            demote(&mut rest);
        }
        self.remove(support)?;
        if stands {
            // Under a new name, so that the job's next run does not take it for the whole one.
            let renamed = content_iri("support", [support.as_str(), derivation.as_str()]);
            self.transaction.extend(
                &rest
                    .into_iter()
                    .map(|quad| Quad {
                        subject: renamed.clone().into(),
                        ..quad
                    })
                    .collect::<Vec<_>>(),
            );
        }
        Ok(())
    }

    fn settle(&mut self) -> Result<Vec<Move>> {
        let doubted = std::mem::take(&mut self.doubted).into_iter();
        let moves =
            doubted.filter_map(|statement| settle(self.transaction, &statement).transpose());
        moves.collect()
    }

    /// In waves, so that a node which thousands point to is looked at once and not for each.
    fn collect_garbage(&mut self) -> Result<()> {
        while !self.released.is_empty() {
            for node in std::mem::take(&mut self.released) {
                if !self.reader().is_used(None, node.as_ref())? {
                    self.remove(&node)?;
                }
            }
        }
        Ok(())
    }
}

/// A support that was sure only by its chains proposes a candidate, at the confidence of its sentences.
fn demote(support: &mut Vec<Quad>) {
    support.retain(|quad| quad.predicate != rw::CONFIDENCE);
    for quad in support {
        if quad.predicate == rw::SUPPORTS {
            quad.predicate = rw::PROPOSES.into();
        } else if quad.predicate == rw::CONFIDENCE_ALONE {
            quad.predicate = rw::CONFIDENCE.into();
        }
    }
}
