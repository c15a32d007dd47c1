//! Checks quads that go to the store by its bulk loader, where no transaction can check them.

use crate::error::Result;
use crate::graph::output_graphs::{marked_graph, output_mark};
use crate::terms::{is_own, rw};
use crate::write::ownership::{holds_user_triples, reserved_for_facts};
use oxigraph::model::vocab::{rdf, xsd};
use oxigraph::model::{GraphName, NamedNode, NamedNodeRef, Quad, Term, TermRef};
use oxigraph::store::Store;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;

const TRIPLE_PARTS: [NamedNodeRef; 3] = [rdf::SUBJECT, rdf::PREDICATE, rdf::OBJECT];

fn term_hash<'a>(term: impl Into<TermRef<'a>>) -> u64 {
    FxBuildHasher.hash_one(term.into())
}

/// No fact has such an object.
fn is_text(object: &Term) -> bool {
    matches!(object, Term::Literal(text) if [xsd::STRING, rdf::LANG_STRING].contains(&text.datatype()))
}

/// As much of a stream of quads as [`Relweave::check_additions`](crate::Relweave::check_additions)
/// needs to see.
#[derive(Default)]
pub struct Additions {
    /// The quads of `rw:review` and `rw:jobs`.
    pub(crate) verdicts_and_requests: Vec<Quad>,
    /// The named graphs that get a quad, with the hashes of their triples. Any of them may turn out
    /// to be an output graph, until it gets a triple that cannot be a fact, such as a label. From
    /// then on it has `None`, so a graph of the user's takes next to no memory.
    graphs: FxHashMap<NamedNode, Option<Vec<u64>>>,
    /// The statements in `rw:provenance` by their hashes, with the hashes of their [`TRIPLE_PARTS`].
    statements: FxHashMap<u64, [u64; 3]>,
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
        if *graph == rw::PROVENANCE
            && let Some(part) = TRIPLE_PARTS.iter().position(|&part| quad.predicate == part)
        {
            let statement = self.statements.entry(term_hash(&quad.subject));
            statement.or_default()[part] = term_hash(&quad.object);
        }
        let triples = self.graphs.entry(graph.clone());
        let triples = triples.or_insert_with(|| Some(Vec::new()));
        match triples {
            Some(hashes) if !is_own(graph.into()) && !is_text(&quad.object) => {
                hashes.push(FxBuildHasher.hash_one([
                    term_hash(&quad.subject),
                    term_hash(&quad.predicate),
                    term_hash(&quad.object),
                ]));
            }
            _ => *triples = None,
        }
        self.output_graphs
            .extend(marked_graph(quad.as_ref()).map(NamedNode::from));
    }

    /// Whether they bring facts or candidates, which call for
    /// [`Relweave::merge_outputs`](crate::Relweave::merge_outputs).
    pub fn has_results(&self) -> bool {
        let has = |graph| self.graphs.contains_key(&NamedNode::from(graph));
        has(rw::FACTS) || has(rw::CANDIDATES) || !self.output_graphs.is_empty()
    }

    /// Fails if they put the user's triples in an output graph, or facts in a graph of the user's.
    /// It starts no transaction, because in memory that would wait for the bulk loader.
    pub(crate) fn check_graphs(&self, store: &Store) -> Result<()> {
        let statements = self.statements.values();
        let stated = FxHashSet::from_iter(statements.map(|parts| FxBuildHasher.hash_one(parts)));
        for graph in self.graphs.keys().chain(&self.output_graphs) {
            let is_output = store.contains(output_mark(graph.as_ref()))?;
            let is_claimed = self.output_graphs.contains(graph);
            let first_quad = || {
                store
                    .quads_for_pattern(None, None, None, Some(graph.into()))
                    .next()
            };
            let has_only_facts = || match self.graphs.get(graph) {
                Some(Some(triples)) => triples.iter().all(|triple| stated.contains(triple)),
                Some(None) => false,
                None => true,
            };
            if (is_output && !is_claimed) || (is_claimed && !has_only_facts()) {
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
