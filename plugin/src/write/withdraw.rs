//! Removes supports, the facts that nothing else supports, and the provenance nodes that nothing
//! uses any more.

use super::moves::Move;
use super::placement::{LINKS, place};
use crate::error::Result;
use crate::graph::graph_reader::GraphReader;
use crate::graph::output_graphs::OutputGraphs;
use crate::graph::view::as_iri;
use crate::hash::content_iri;
use crate::terms::{STEPS, prov, rw};
use oxigraph::model::vocab::rdf;
use oxigraph::model::{NamedNode, NamedNodeRef, Quad};
use oxigraph::store::Transaction;
use std::collections::BTreeSet;
use std::slice::from_ref;
use std::sync::Arc;

/// Something in the provenance that no longer holds.
pub enum Retraction {
    Support(NamedNode),
    /// A reading, or a premise from the user's graph. Every support that rests on it loses it.
    Source(NamedNode),
    /// A reading that only the supports of these runs lose.
    Reading(NamedNode, Arc<[NamedNode]>),
}

/// Carries out retractions, and returns how facts and candidates moved.
pub fn withdraw(transaction: &mut Transaction, retractions: &[Retraction]) -> Result<Vec<Move>> {
    let mut withdrawal = Withdrawal {
        transaction,
        released: BTreeSet::new(),
        affected: BTreeSet::new(),
    };
    for retraction in retractions {
        match retraction {
            Retraction::Support(support) => withdrawal.remove(support)?,
            Retraction::Source(source) => withdrawal.lose(source, None)?,
            Retraction::Reading(reading, runs) => withdrawal.lose(reading, Some(runs))?,
        }
    }
    let moves = withdrawal.place_affected()?;
    withdrawal.collect_garbage()?;
    Ok(moves)
}

struct Withdrawal<'t, 'a> {
    transaction: &'t mut Transaction<'a>,
    /// The nodes that a removed node pointed to, which may now be unused.
    released: BTreeSet<NamedNode>,
    /// Statements that lost a support.
    affected: BTreeSet<NamedNode>,
}

impl Withdrawal<'_, '_> {
    fn reader(&self) -> GraphReader<'_> {
        GraphReader::provenance(self.transaction)
    }

    /// Removes a node's own quads, and notes the nodes that it pointed to.
    fn remove(&mut self, node: &NamedNode) -> Result<()> {
        for quad in self.reader().quads(Some(node.into()), None, None)? {
            self.transaction.remove(&quad);
            let ours = as_iri(quad.object).filter(|iri| {
                quad.predicate != rdf::TYPE && iri.as_str().starts_with(rw::NAMESPACE.as_str())
            });
            self.affected.extend(
                ours.clone()
                    .filter(|_| LINKS.contains(&quad.predicate.as_ref())),
            );
            self.released.extend(ours);
        }
        Ok(())
    }

    /// Takes a reading or premise from the supports that rest on it: all, or those of `runs`.
    fn lose(&mut self, source: &NamedNode, runs: Option<&[NamedNode]>) -> Result<()> {
        for support in self.supports(rw::READING, source, runs)? {
            self.remove(&support)?;
        }
        for derivation in self.reader().up(from_ref(source), &STEPS)? {
            for support in self.supports(rw::DERIVATION, &derivation, runs)? {
                self.lose_chain(&support, &derivation)?;
            }
        }
        Ok(())
    }

    /// The supports that point to `part` by `property`: all, or those of `runs`.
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

    /// Takes one chain from a support. The support stays if it has another chain, or sentences that
    /// are enough by themselves.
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
            // It gets a new IRI. Under the old one, the job's next run would take it for complete,
            // and would not write the chain again if that has come back.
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

    /// Moves the triple of each statement that lost a support to where it now belongs.
    fn place_affected(&mut self) -> Result<Vec<Move>> {
        let outputs = OutputGraphs::read(self.transaction)?;
        let mut moves = Vec::new();
        for statement in std::mem::take(&mut self.affected) {
            moves.extend(place(self.transaction, &outputs, &statement)?);
        }
        Ok(moves)
    }

    /// Removes the released nodes that nothing points to, and then the nodes that this releases. It
    /// goes a level at a time, so that a node which thousands pointed to is checked once.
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

/// Turns a support that was sure only by its chains into one that proposes a candidate, at the
/// confidence of its sentences alone.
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::samples::{iri, short};
    use crate::write::node::{Content, Node, decimal};
    use oxigraph::model::Triple;
    use oxigraph::store::Store;

    fn triple() -> Triple {
        Triple::new(iri("ex:Ida"), iri("wdt:P19"), iri("ex:Bergen"))
    }

    /// A reading or a premise.
    fn source(name: &str) -> Arc<Node> {
        let content = Content::default().value(rdf::VALUE, iri(name));
        content.named("reading")
    }

    /// A sure support that has a chain for each of `premises`.
    fn chained(premises: &[&str]) -> Content {
        let chain = |premise: &&str| {
            let content = Content::default().child(STEPS[0], source(premise));
            content.named("derivation")
        };
        Content::default()
            .child(rw::SUPPORTS, Node::statement(&triple()))
            .value(rw::CONFIDENCE, decimal(0.9))
            .value(prov::WAS_GENERATED_BY, iri("ex:run"))
            .children(rw::DERIVATION, premises.iter().map(chain))
    }

    /// The graphs that have anything left after the premise `ex:a` is withdrawn from a fact.
    fn graphs_left(support: Content) -> String {
        let mut quads = vec![triple().in_graph(rw::FACTS)];
        let support = support.named("support");
        support.quads(&mut Default::default(), &mut quads);
        let store = Store::new().unwrap();
        let mut transaction = store.start_transaction().unwrap();
        transaction.extend(&quads);
        let premise = Retraction::Source(source("ex:a").iri.clone());
        withdraw(&mut transaction, &[premise]).unwrap();
        let mut graphs = vec![rw::FACTS, rw::CANDIDATES, rw::PROVENANCE];
        graphs.retain(|&graph| {
            let quads = GraphReader::new(&transaction, graph).quads(None, None, None);
            !quads.unwrap().is_empty()
        });
        Vec::from_iter(graphs.into_iter().map(|graph| short(&graph.into()))).join(" ")
    }

    #[test]
    fn a_fact_that_loses_a_chain_keeps_what_the_rest_of_its_support_gives() {
        let read = || chained(&["ex:a"]).child(rw::READING, source("ex:own"));
        let (fact, candidate) = ("rw:facts rw:provenance", "rw:candidates rw:provenance");
        assert_eq!(graphs_left(chained(&["ex:a"])), "");
        assert_eq!(graphs_left(chained(&["ex:a", "ex:b"])), fact);
        assert_eq!(graphs_left(read()), fact);
        assert_eq!(graphs_left(read().flag(rw::NEEDS_CHAIN, true)), "");
        let unsure_alone = read().value(rw::CONFIDENCE_ALONE, decimal(0.4));
        assert_eq!(graphs_left(unsure_alone), candidate);
    }
}
