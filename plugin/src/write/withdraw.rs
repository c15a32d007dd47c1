//! Takes support away, with all that rested on it alone.

use super::ledger::Ledger;
use super::node::content_iri;
use crate::error::Result;
use crate::read::view::as_iri;
use crate::terms::{STEPS, rw};
use oxigraph::model::vocab::rdf;
use oxigraph::model::{NamedNode, Quad, Triple};
use oxigraph::store::Transaction;
use std::collections::BTreeSet;
use std::slice::from_ref;

pub enum Loss {
    Support(NamedNode),
    /// A reading, or a premise that the user gave, no longer holds.
    Ground(NamedNode),
}

/// Returns the triples that left `rw:facts`.
pub fn withdraw(transaction: &mut Transaction, losses: &[Loss]) -> Result<Vec<Triple>> {
    let mut eraser = Eraser {
        transaction,
        released: BTreeSet::new(),
        doubted: BTreeSet::new(),
    };
    for loss in losses {
        match loss {
            Loss::Support(support) => eraser.remove(support)?,
            Loss::Ground(ground) => eraser.lose(ground)?,
        }
    }
    let withdrawn = eraser.unsupported_facts()?;
    eraser.collect_garbage()?;
    Ok(withdrawn)
}

struct Eraser<'t, 'a> {
    transaction: &'t mut Transaction<'a>,
    /// Nodes that a removed node pointed to.
    released: BTreeSet<NamedNode>,
    /// Statements that lost a support.
    doubted: BTreeSet<NamedNode>,
}

impl Eraser<'_, '_> {
    fn ledger(&self) -> Ledger<'_> {
        Ledger::provenance(self.transaction)
    }

    fn remove(&mut self, node: &NamedNode) -> Result<()> {
        for quad in self.ledger().quads(Some(node.into()), None, None)? {
            self.transaction.remove(&quad);
            let ours = as_iri(quad.object).filter(|iri| {
                quad.predicate != rdf::TYPE && iri.as_str().starts_with(rw::NAMESPACE.as_str())
            });
            self.doubted
                .extend(ours.clone().filter(|_| quad.predicate == rw::SUPPORTS));
            self.released.extend(ours);
        }
        Ok(())
    }

    fn lose(&mut self, ground: &NamedNode) -> Result<()> {
        for support in self.ledger().up(from_ref(ground), &[rw::READING])? {
            self.remove(&support)?;
        }
        for derivation in self.ledger().up(from_ref(ground), &STEPS)? {
            for support in self.ledger().up(from_ref(&derivation), &[rw::DERIVATION])? {
                self.lose_chain(&support, &derivation)?;
            }
        }
        Ok(())
    }

    /// A support that has another chain, or sentences that are enough alone, goes on without this one.
    fn lose_chain(&mut self, support: &NamedNode, derivation: &NamedNode) -> Result<()> {
        let mut rest = self.ledger().quads(Some(support.into()), None, None)?;
        rest.retain(|quad| quad.object != derivation.clone().into());
        let has = |property| rest.iter().any(|quad| quad.predicate == property);
        let stands = has(rw::DERIVATION) || (has(rw::READING) && !has(rw::NEEDS_CHAIN));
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

    fn unsupported_facts(&mut self) -> Result<Vec<Triple>> {
        let mut withdrawn = Vec::new();
        for statement in std::mem::take(&mut self.doubted) {
            if !self
                .ledger()
                .is_used(Some(rw::SUPPORTS), statement.as_ref())?
                && let Some(triple) = self.ledger().triple(&statement)?
            {
                self.transaction.remove(triple.as_ref().in_graph(rw::FACTS));
                withdrawn.push(triple);
            }
        }
        Ok(withdrawn)
    }

    /// In waves, so that a node which thousands point to is looked at once and not for each.
    fn collect_garbage(&mut self) -> Result<()> {
        while !self.released.is_empty() {
            for node in std::mem::take(&mut self.released) {
                if !self.ledger().is_used(None, node.as_ref())? {
                    self.remove(&node)?;
                }
            }
        }
        Ok(())
    }
}
