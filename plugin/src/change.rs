//! A user's write to the store. It notes what is removed and inserted, so that the quotes of
//! removed texts can be withdrawn in the same commit, and output graphs can refuse the user's
//! triples.

use crate::error::Result;
use crate::graph::output_graphs::OutputGraphs;
use crate::write::ownership::check_insertions;
use crate::write::placement::{all_candidates, prefer_facts};
use crate::write::quotes::{Removals, withdraw_quotes};
use oxigraph::model::{GraphName, GraphNameRef, NamedOrBlankNodeRef, Quad, QuadRef, Term};
use oxigraph::sparql::{CancellationToken, SparqlEvaluator};
use oxigraph::store::{StorageError, Store, Transaction};
use spargebra::algebra::GraphTarget;
use spargebra::term::GraphName as ParsedGraph;
use spargebra::{GraphUpdateOperation, Update};
use std::ops::{Deref, DerefMut};

/// The transaction of [`Relweave::write`](crate::Relweave::write).
///
/// It dereferences to Oxigraph's [`Transaction`], so all of that one's methods work. The methods
/// here cost only as much as they change. After a change by any other method, relweave has to
/// compare the whole store with its new state to see which texts have gone.
pub struct Change<'t, 'a> {
    transaction: &'t mut Transaction<'a>,
    removals: Removals,
    /// The output graphs from before the change.
    outputs: OutputGraphs,
    /// The quads that it inserted in a graph of facts or candidates.
    inserted_results: Vec<Quad>,
    /// Whether the transaction was changed in a way that the fields above have not seen.
    is_untracked: bool,
}

impl<'t, 'a> Change<'t, 'a> {
    pub(crate) fn start(transaction: &'t mut Transaction<'a>) -> Result<Self> {
        Ok(Self {
            removals: Removals::start(transaction)?,
            outputs: OutputGraphs::read(transaction)?,
            transaction,
            inserted_results: Vec::new(),
            is_untracked: false,
        })
    }

    pub fn insert<'b>(&mut self, quad: impl Into<QuadRef<'b>>) {
        let quad = quad.into();
        if self.outputs.holds_results(quad.graph_name) {
            self.inserted_results.push(quad.into_owned());
        }
        self.transaction.insert(quad);
    }

    pub fn extend<'b>(&mut self, quads: impl IntoIterator<Item = impl Into<QuadRef<'b>>>) {
        quads.into_iter().for_each(|quad| self.insert(quad));
    }

    pub fn remove<'b>(&mut self, quad: impl Into<QuadRef<'b>>) {
        let quad = quad.into();
        self.removals.note(quad);
        self.transaction.remove(quad);
    }

    pub fn insert_named_graph<'b>(&mut self, graph: impl Into<NamedOrBlankNodeRef<'b>>) {
        self.transaction.insert_named_graph(graph);
    }

    pub fn clear_graph<'b>(
        &mut self,
        graph: impl Into<GraphNameRef<'b>>,
    ) -> Result<(), StorageError> {
        let graph = graph.into();
        self.note_graph(graph)?;
        self.transaction.clear_graph(graph)
    }

    pub fn remove_named_graph<'b>(
        &mut self,
        graph: impl Into<NamedOrBlankNodeRef<'b>>,
    ) -> Result<(), StorageError> {
        let graph = graph.into();
        self.note_graph(graph.into())?;
        self.transaction.remove_named_graph(graph)
    }

    fn note_graph(&mut self, graph: GraphNameRef) -> Result<(), StorageError> {
        if self.removals.matter() {
            for quad in self
                .transaction
                .quads_for_pattern(None, None, None, Some(graph))
            {
                self.removals.note(quad?.as_ref());
            }
        }
        Ok(())
    }

    /// Carries out one operation of an update.
    pub(crate) fn execute(&mut self, operation: GraphUpdateOperation) -> Result<()> {
        let graph_name = |parsed: &ParsedGraph| match parsed {
            ParsedGraph::NamedNode(name) => name.clone().into(),
            ParsedGraph::DefaultGraph => GraphName::DefaultGraph,
        };
        match &operation {
            GraphUpdateOperation::InsertData { data } => {
                for quad in data {
                    let graph = graph_name(&quad.graph_name);
                    if self.outputs.holds_results(graph.as_ref()) {
                        let quad = quad.clone();
                        let quad = Quad::new(quad.subject, quad.predicate, quad.object, graph);
                        self.inserted_results.push(quad);
                    }
                }
            }
            GraphUpdateOperation::DeleteData { data } => {
                for quad in data.iter().cloned() {
                    let graph = graph_name(&quad.graph_name);
                    let quad =
                        Quad::new(quad.subject, quad.predicate, Term::from(quad.object), graph);
                    self.removals.note(quad.as_ref());
                }
            }
            GraphUpdateOperation::Clear { graph, .. }
            | GraphUpdateOperation::Drop { graph, .. } => {
                match graph {
                    GraphTarget::NamedNode(name) => self.note_graph(name.into())?,
                    GraphTarget::DefaultGraph => self.note_graph(GraphNameRef::DefaultGraph)?,
                    // These also empty `rw:provenance`, so no quote is left.
                    GraphTarget::NamedGraphs | GraphTarget::AllGraphs => {}
                }
            }
            GraphUpdateOperation::Create { .. } => {}
            GraphUpdateOperation::DeleteInsert { .. } | GraphUpdateOperation::Load { .. } => {
                self.is_untracked = true;
            }
        }
        let update = SparqlEvaluator::new().for_update(Update {
            base_iri: None,
            operations: vec![operation],
        });
        Ok(update.on_transaction(self.transaction).execute()?)
    }

    /// Checks what was inserted, and withdraws what rested on the texts that were removed. `store`
    /// is still as it was before the change.
    pub(crate) fn finish(mut self, store: &Store, token: &CancellationToken) -> Result<()> {
        let outputs = OutputGraphs::read(self.transaction)?;
        for graph in &outputs.0 {
            let is_new = !self.outputs.0.contains(graph);
            if is_new || self.is_untracked {
                let graph = Some(graph.into());
                for quad in self.transaction.quads_for_pattern(None, None, None, graph) {
                    let quad = quad?;
                    if is_new || !store.contains(&quad)? {
                        self.inserted_results.push(quad);
                    }
                }
            }
        }
        check_insertions(self.transaction, &outputs, &self.inserted_results)?;
        if self.is_untracked {
            self.inserted_results = all_candidates(self.transaction)?;
        }
        if self.is_untracked && self.removals.matter() {
            for quad in store {
                let quad = quad?;
                if !self.transaction.contains(&quad)? {
                    self.removals.note(quad.as_ref());
                }
            }
        }
        prefer_facts(self.transaction, &outputs, &self.inserted_results)?;
        withdraw_quotes(self.transaction, &self.removals, token)
    }
}

impl<'a> Deref for Change<'_, 'a> {
    type Target = Transaction<'a>;

    fn deref(&self) -> &Self::Target {
        self.transaction
    }
}

impl DerefMut for Change<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.is_untracked = true;
        self.transaction
    }
}
