//! Decides which graphs an extracted triple belongs in, from its supports.
//!
//! A triple is a fact while any support asserts it, and otherwise a candidate while any support
//! proposes it. It is never both. A fact is in the facts graph of each job that asserts it.

use super::moves::Move;
use super::node::Node;
use crate::error::Result;
use crate::graph::graph_reader::GraphReader;
use crate::graph::output_graphs::OutputGraphs;
use crate::terms::{prov, rw};
use oxigraph::model::{GraphName, NamedNode, NamedNodeRef, Quad, Triple};
use oxigraph::store::{QuadIter, Transaction};
use relweave_engine::rules::Fact;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::slice::from_ref;

/// What a support says of its triple.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SupportKind {
    /// A job found it, but is not sure.
    Proposes,
    /// A job is sure of it.
    Asserts,
    /// A person accepted it.
    Accepts,
}

/// The properties that lead from a support to its statement.
pub const LINKS: [NamedNodeRef; 2] = [rw::SUPPORTS, rw::PROPOSES];

impl SupportKind {
    /// The kind of support that a job gives one of the engine's facts.
    pub fn of(fact: &Fact) -> Self {
        if fact.is_sure {
            Self::Asserts
        } else {
            Self::Proposes
        }
    }

    /// The one of [`LINKS`] that such a support has.
    pub fn link(self) -> NamedNodeRef<'static> {
        match self {
            Self::Proposes => rw::PROPOSES,
            Self::Asserts | Self::Accepts => rw::SUPPORTS,
        }
    }
}

/// The graphs for a triple that has these supports, each given with its job's facts graph.
///
/// An accepted triple is a fact of every job that found it, and goes to `rw:facts` if none did.
pub fn graphs_for(supports: &[(SupportKind, NamedNode)]) -> BTreeSet<NamedNode> {
    let has = |wanted| supports.iter().any(|(kind, _)| *kind == wanted);
    let is_accepted = has(SupportKind::Accepts);
    let asserting = supports.iter().filter(|(kind, _)| match kind {
        SupportKind::Proposes => is_accepted,
        SupportKind::Asserts => true,
        SupportKind::Accepts => false,
    });
    let mut graphs = BTreeSet::from_iter(asserting.map(|(_, graph)| graph.clone()));
    if graphs.is_empty() && is_accepted {
        graphs.insert(rw::FACTS.into());
    } else if graphs.is_empty() && has(SupportKind::Proposes) {
        graphs.insert(rw::CANDIDATES.into());
    }
    graphs
}

/// The graphs that the supports in the store put a statement's triple in.
pub fn supported_graphs(
    snapshot: &Transaction,
    statement: &NamedNode,
) -> Result<BTreeSet<NamedNode>> {
    let reader = GraphReader::provenance(snapshot);
    let mut supports = Vec::new();
    for kind in [SupportKind::Asserts, SupportKind::Proposes] {
        let nodes = reader.up(from_ref(statement), &[kind.link()])?;
        for run in reader.down(&nodes, &[prov::WAS_GENERATED_BY])? {
            let graph = reader.down(from_ref(&run), &[rw::TO_GRAPH])?.pop();
            let kind = if run == rw::REVIEW {
                SupportKind::Accepts
            } else {
                kind
            };
            supports.push((kind, graph.unwrap_or_else(|| rw::FACTS.into())));
        }
    }
    Ok(graphs_for(&supports))
}

/// Of the graphs of `quads`, those that hold facts or candidates.
pub fn result_graphs(quads: QuadIter, outputs: &OutputGraphs) -> Result<BTreeSet<NamedNode>> {
    let mut graphs = BTreeSet::new();
    for quad in quads {
        if let GraphName::NamedNode(graph) = quad?.graph_name
            && outputs.holds_results((&graph).into())
        {
            graphs.insert(graph);
        }
    }
    Ok(graphs)
}

/// The graphs that have a triple as a fact or a candidate now.
fn current_graphs(
    snapshot: &Transaction,
    outputs: &OutputGraphs,
    triple: &Triple,
) -> Result<BTreeSet<NamedNode>> {
    let triple = triple.as_ref();
    let (subject, predicate, object) = (triple.subject, triple.predicate, triple.object);
    let quads = snapshot.quads_for_pattern(Some(subject), Some(predicate), Some(object), None);
    result_graphs(quads, outputs)
}

/// Puts a statement's triple in the graphs that its supports call for, and takes it out of the others.
pub fn place(
    transaction: &mut Transaction,
    outputs: &OutputGraphs,
    statement: &NamedNode,
) -> Result<Vec<Move>> {
    let Some(triple) = GraphReader::provenance(transaction).triple(statement)? else {
        return Ok(Vec::new());
    };
    let mut wanted = supported_graphs(transaction, statement)?;
    wanted.retain(|graph| outputs.holds_results(graph.into()));
    let current = current_graphs(transaction, outputs, &triple)?;
    let mut moves = Vec::new();
    for graph in wanted.symmetric_difference(&current) {
        let quad = triple.clone().in_graph(graph.clone());
        let is_added = wanted.contains(graph);
        if is_added {
            transaction.insert(&quad);
        } else {
            transaction.remove(&quad);
        }
        moves.push(Move { quad, is_added });
    }
    Ok(moves)
}

/// Whether a person's acceptance supports the triple.
pub fn is_accepted(snapshot: &Transaction, triple: &Triple) -> Result<bool> {
    let reader = GraphReader::provenance(snapshot);
    let supports = reader.up(from_ref(&Node::statement(triple).iri), &[rw::SUPPORTS])?;
    let runs = reader.down(&supports, &[prov::WAS_GENERATED_BY])?;
    Ok(runs.iter().any(|run| *run == rw::REVIEW))
}

/// Takes the triples of these quads out of `rw:candidates` if they are facts. Outputs that were
/// written apart and loaded together may have a triple as both.
pub fn prefer_facts(
    transaction: &mut Transaction,
    outputs: &OutputGraphs,
    quads: &[Quad],
) -> Result<()> {
    for quad in quads {
        let triple = Triple::from(quad.clone());
        let candidate = triple.as_ref().in_graph(rw::CANDIDATES);
        if transaction.contains(candidate)?
            && current_graphs(transaction, outputs, &triple)?.len() > 1
        {
            transaction.remove(candidate);
        }
    }
    Ok(())
}

pub fn all_candidates(snapshot: &Transaction) -> Result<Vec<Quad>> {
    GraphReader::new(snapshot, rw::CANDIDATES).quads(None, None, None)
}

#[cfg(test)]
mod tests {
    use super::SupportKind::*;
    use super::*;
    use crate::graph::samples::{iri, short};

    #[test]
    fn a_triple_goes_where_its_supports_call_for() {
        let accepted = (Accepts, "rw:facts");
        for (supports, expected) in [
            (vec![], ""),
            (vec![(Proposes, "ex:a")], "rw:candidates"),
            (vec![(Proposes, "ex:a"), (Asserts, "ex:b")], "ex:b"),
            (
                vec![(Asserts, "ex:a"), (Asserts, "rw:facts")],
                "ex:a rw:facts",
            ),
            (vec![accepted], "rw:facts"),
            (vec![accepted, (Asserts, "ex:a")], "ex:a"),
            (
                vec![accepted, (Proposes, "ex:a"), (Asserts, "ex:b")],
                "ex:a ex:b",
            ),
        ] {
            let supports = Vec::from_iter(supports.iter().map(|&(kind, to)| (kind, iri(to))));
            let graphs = Vec::from_iter(graphs_for(&supports).iter().map(short));
            assert_eq!(graphs.join(" "), expected, "{supports:?}");
        }
    }
}
