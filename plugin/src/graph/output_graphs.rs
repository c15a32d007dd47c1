//! The graphs that jobs write their facts to in place of `rw:facts`.
//!
//! Such an *output graph* belongs to relweave, and is never read as input. The store records that
//! with the quad `<graph> a rw:OutputGraph` in `rw:provenance`, so the record travels in dumps and
//! in the output of `enrich --file`.

use super::graph_reader::GraphReader;
use crate::error::Result;
use crate::terms::{is_own, rw};
use oxigraph::model::vocab::rdf;
use oxigraph::model::{GraphNameRef, NamedNode, NamedNodeRef, NamedOrBlankNodeRef, QuadRef};
use oxigraph::store::Transaction;
use std::collections::BTreeSet;

/// The quad that records an output graph.
pub fn output_mark(graph: NamedNodeRef<'_>) -> QuadRef<'_> {
    QuadRef::new(graph, rdf::TYPE, rw::OUTPUT_GRAPH, rw::PROVENANCE)
}

/// The graph that `quad` records as an output graph, if it is such a record.
pub fn marked_graph(quad: QuadRef<'_>) -> Option<NamedNodeRef<'_>> {
    match quad.subject {
        NamedOrBlankNodeRef::NamedNode(graph) if quad == output_mark(graph) => Some(graph),
        _ => None,
    }
}

/// Whether a graph is the user's: neither one of relweave's fixed graphs nor an output graph.
pub fn is_input(snapshot: &Transaction, graph: GraphNameRef) -> Result<bool> {
    Ok(match graph {
        GraphNameRef::NamedNode(name) => !is_own(graph) && !snapshot.contains(output_mark(name))?,
        _ => true,
    })
}

/// All output graphs of a store.
pub struct OutputGraphs(pub BTreeSet<NamedNode>);

impl OutputGraphs {
    pub fn read(snapshot: &Transaction) -> Result<Self> {
        let provenance = GraphReader::provenance(snapshot);
        let graphs = provenance.subjects(rdf::TYPE, Some(rw::OUTPUT_GRAPH.into()))?;
        Ok(Self(graphs.into_iter().collect()))
    }

    pub fn contains(&self, graph: GraphNameRef) -> bool {
        !self.0.is_empty()
            && matches!(graph, GraphNameRef::NamedNode(name) if self.0.contains(&name.into_owned()))
    }

    /// Whether a graph holds extracted triples: `rw:facts`, `rw:candidates` or an output graph.
    pub fn holds_results(&self, graph: GraphNameRef) -> bool {
        graph == rw::FACTS.into() || graph == rw::CANDIDATES.into() || self.contains(graph)
    }
}
