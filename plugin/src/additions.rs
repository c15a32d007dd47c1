//! Checks quads that go to the store by its bulk loader, where no transaction can check them.

use crate::error::Result;
use crate::graph::output_graphs::{marked_graph, output_mark};
use crate::terms::rw;
use crate::write::ownership::{holds_user_triples, reserved_for_facts};
use oxigraph::model::{GraphName, NamedNode, Quad};
use oxigraph::store::Store;
use rustc_hash::FxHashSet;

/// As much of a stream of quads as [`Relweave::check_additions`](crate::Relweave::check_additions)
/// needs to see.
#[derive(Default)]
pub struct Additions {
    /// The quads of `rw:review` and `rw:jobs`.
    pub(crate) verdicts_and_requests: Vec<Quad>,
    /// The named graphs that get a quad.
    graphs: FxHashSet<NamedNode>,
    /// The graphs that the quads record as output graphs.
    output_graphs: FxHashSet<NamedNode>,
}

impl Additions {
    pub fn note(&mut self, quad: &Quad) {
        let GraphName::NamedNode(graph) = &quad.graph_name else {
            return;
        };
        if *graph == rw::REVIEW || *graph == rw::JOBS {
            self.verdicts_and_requests.push(quad.clone());
        }
        if !self.graphs.contains(graph) {
            self.graphs.insert(graph.clone());
        }
        self.output_graphs
            .extend(marked_graph(quad.as_ref()).map(NamedNode::from));
    }

    /// Whether they bring facts or candidates, which call for
    /// [`Relweave::merge_outputs`](crate::Relweave::merge_outputs).
    pub fn has_results(&self) -> bool {
        let has = |graph| self.graphs.contains(&NamedNode::from(graph));
        has(rw::FACTS) || has(rw::CANDIDATES) || !self.output_graphs.is_empty()
    }

    /// Fails if they put the user's triples in an output graph, or facts in a graph of the user's.
    /// It starts no transaction, because in memory that would wait for the bulk loader.
    pub(crate) fn check_graphs(&self, store: &Store) -> Result<()> {
        for graph in self.graphs.union(&self.output_graphs) {
            let is_output = store.contains(output_mark(graph.as_ref()))?;
            let is_claimed = self.output_graphs.contains(graph);
            let first_quad = || {
                store
                    .quads_for_pattern(None, None, None, Some(graph.into()))
                    .next()
            };
            if is_output && !is_claimed {
                return Err(reserved_for_facts(graph));
            }
            if is_claimed && !is_output && first_quad().transpose()?.is_some() {
                return Err(holds_user_triples(graph));
            }
        }
        Ok(())
    }
}

impl From<Vec<Quad>> for Additions {
    fn from(quads: Vec<Quad>) -> Self {
        let mut additions = Self::default();
        quads.iter().for_each(|quad| additions.note(quad));
        additions
    }
}
