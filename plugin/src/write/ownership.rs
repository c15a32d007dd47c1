//! Keeps the user's triples and extracted facts out of each other's graphs.
//!
//! A job may claim a graph as its [output graph](crate::graph::output_graphs) only while the graph is
//! empty. From then on, the graph takes only triples that provenance supports.

use super::node::Node;
use super::placement::supported_graphs;
use crate::error::{Error, Result};
use crate::format;
use crate::graph::graph_reader::GraphReader;
use crate::graph::output_graphs::{OutputGraphs, is_input, output_mark};
use crate::job::Job;
use crate::terms::rw;
use oxigraph::model::{GraphName, NamedNode, NamedNodeRef, Quad};
use oxigraph::store::Transaction;
use std::fmt::Display;

/// The error for a user's triple that is sent to an output graph.
pub fn reserved_for_facts(graph: impl Display) -> Error {
    Error::Invalid(format!(
        "{graph} is where a job writes its facts, and cannot also hold triples of your own; put them in another graph"
    ))
}

/// The error for facts that are sent to a graph of the user's.
pub fn holds_user_triples(graph: impl Display) -> Error {
    Error::Invalid(format!(
        "{graph} holds triples of your own, so it cannot take a job's facts; give the job a new or empty graph"
    ))
}

fn is_empty(snapshot: &Transaction, graph: NamedNodeRef) -> Result<bool> {
    let mut quads = snapshot.quads_for_pattern(None, None, None, Some(graph.into()));
    Ok(quads.next().transpose()?.is_none())
}

/// Fails unless the graph is an output graph already, or is empty.
fn check_claim(snapshot: &Transaction, graph: NamedNodeRef) -> Result<()> {
    if is_input(snapshot, graph.into())? && !is_empty(snapshot, graph)? {
        return Err(holds_user_triples(graph));
    }
    Ok(())
}

/// Fails if a job would read an output graph, or write to a graph of the user's.
pub fn check_graphs(snapshot: &Transaction, job: &Job) -> Result<()> {
    for graph in &job.from_graphs {
        if !is_input(snapshot, graph.into())? {
            return Err(Error::Invalid(format!(
                "{graph} is where a job writes its facts, and no job reads it"
            )));
        }
    }
    job.output_graph()
        .map_or(Ok(()), |graph| check_claim(snapshot, graph))
}

/// Makes a graph an output graph.
pub fn claim(transaction: &mut Transaction, graph: NamedNodeRef) -> Result<()> {
    check_claim(transaction, graph)?;
    transaction.insert_named_graph(graph);
    transaction.insert(output_mark(graph));
    transaction.insert(&format::mark());
    Ok(())
}

/// The output graphs that no support and no job's record names any more.
pub fn unused_graphs(snapshot: &Transaction) -> Result<Vec<NamedNode>> {
    let mut unused = Vec::new();
    for graph in OutputGraphs::read(snapshot)?.0 {
        let is_named_in =
            |own| GraphReader::new(snapshot, own).is_used(Some(rw::TO_GRAPH), graph.as_ref());
        if !is_named_in(rw::PROVENANCE)? && !is_named_in(rw::JOBS)? {
            unused.push(graph);
        }
    }
    Ok(unused)
}

/// Gives the [`unused_graphs`] back to the user. No run may be under way, because a run claims its
/// graph before anything names it.
pub fn release_unused_graphs(transaction: &mut Transaction) -> Result<()> {
    for graph in unused_graphs(transaction)? {
        transaction.remove(output_mark(graph.as_ref()));
        if is_empty(transaction, graph.as_ref())? {
            transaction.remove_named_graph(&graph)?;
        }
    }
    Ok(())
}

/// Fails if one of `inserted` is in an output graph, and provenance does not put it there. So the
/// output of a job can be inserted, and nothing else.
pub fn check_insertions(
    snapshot: &Transaction,
    outputs: &OutputGraphs,
    inserted: &[Quad],
) -> Result<()> {
    for quad in inserted {
        if let GraphName::NamedNode(graph) = &quad.graph_name
            && outputs.0.contains(graph)
        {
            let statement = Node::statement(&quad.clone().into());
            if !supported_graphs(snapshot, &statement.iri)?.contains(graph) {
                return Err(reserved_for_facts(graph));
            }
        }
    }
    Ok(())
}
