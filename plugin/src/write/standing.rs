//! Which graph a triple belongs in. It is a fact while any support asserts it, and otherwise a
//! candidate while any support proposes it. It is never both.

use super::node::Node;
use crate::error::Result;
use crate::graph::graph_reader::GraphReader;
use crate::terms::rw;
use oxigraph::model::{NamedNode, NamedNodeRef, QuadRef, Triple};
use oxigraph::store::{Store, Transaction};
use relweave_engine::rules::Fact;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Candidate,
    Fact,
}

/// The properties from a support to its statement.
pub const LINKS: [NamedNodeRef; 2] = [rw::SUPPORTS, rw::PROPOSES];

impl Standing {
    const HIGHEST_FIRST: [Self; 2] = [Self::Fact, Self::Candidate];

    pub fn of(fact: &Fact) -> Self {
        if fact.is_sure {
            Self::Fact
        } else {
            Self::Candidate
        }
    }

    pub fn of_support(support: &Node) -> Self {
        if support.has(rw::SUPPORTS) {
            Self::Fact
        } else {
            Self::Candidate
        }
    }

    pub fn graph(self) -> NamedNodeRef<'static> {
        match self {
            Self::Fact => rw::FACTS,
            Self::Candidate => rw::CANDIDATES,
        }
    }

    /// The property from a support to the statement that it gives this standing.
    pub fn link(self) -> NamedNodeRef<'static> {
        match self {
            Self::Fact => rw::SUPPORTS,
            Self::Candidate => rw::PROPOSES,
        }
    }

    pub fn quad(self, triple: &Triple) -> QuadRef<'_> {
        triple.as_ref().in_graph(self.graph())
    }

    /// By the graph that the store has it in.
    pub fn in_store(store: &Store, triple: &Triple) -> Result<Option<Self>> {
        Self::highest(|standing| Ok(store.contains(standing.quad(triple))?))
    }

    fn highest(holds: impl Fn(Self) -> Result<bool>) -> Result<Option<Self>> {
        for standing in Self::HIGHEST_FIRST {
            if holds(standing)? {
                return Ok(Some(standing));
            }
        }
        Ok(None)
    }
}

/// A triple's standing before and after a change. None is in neither graph.
#[derive(Clone)]
pub struct Move {
    pub triple: Triple,
    pub from: Option<Standing>,
    pub to: Option<Standing>,
}

/// Puts the triple of a statement node in the graph that its supports call for, and in no other.
pub fn settle(transaction: &mut Transaction, statement: &NamedNode) -> Result<Option<Move>> {
    let reader = GraphReader::provenance(transaction);
    let Some(triple) = reader.triple(statement)? else {
        return Ok(None);
    };
    let to =
        Standing::highest(|standing| reader.is_used(Some(standing.link()), statement.as_ref()))?;
    let mut from = None;
    for standing in Standing::HIGHEST_FIRST {
        let quad = standing.quad(&triple);
        let is_there = transaction.contains(quad)?;
        from = from.or(is_there.then_some(standing));
        match (is_there, to == Some(standing)) {
            (false, true) => transaction.insert(quad),
            (true, false) => transaction.remove(quad),
            _ => {}
        }
    }
    Ok((from != to).then_some(Move { triple, from, to }))
}

/// Takes these triples out of the candidates if they are facts. Outputs that were written apart
/// and loaded together may have a triple in both graphs.
pub fn prefer_facts(transaction: &mut Transaction, triples: &[Triple]) -> Result<()> {
    for triple in triples {
        let candidate = Standing::Candidate.quad(triple);
        if transaction.contains(Standing::Fact.quad(triple))? && transaction.contains(candidate)? {
            transaction.remove(candidate);
        }
    }
    Ok(())
}

pub fn all_candidates(snapshot: &Transaction) -> Result<Vec<Triple>> {
    let quads = GraphReader::new(snapshot, rw::CANDIDATES).quads(None, None, None)?;
    Ok(quads.into_iter().map(Triple::from).collect())
}
