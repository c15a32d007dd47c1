//! A write to the store, which notes what it removes so that quotes can go in the same commit.

use crate::error::Result;
use crate::terms::rw;
use crate::write::quotes::{Removals, withdraw_quotes};
use crate::write::standing::{all_candidates, prefer_facts};
use oxigraph::model::{GraphName, GraphNameRef, NamedOrBlankNodeRef, Quad, QuadRef, Term, Triple};
use oxigraph::sparql::SparqlEvaluator;
use oxigraph::store::{StorageError, Store, Transaction};
use spargebra::algebra::GraphTarget;
use spargebra::term::GraphName as ParsedGraph;
use spargebra::{GraphUpdateOperation, Update};
use std::ops::{Deref, DerefMut};

/// The transaction of [`Relweave::write`](crate::Relweave::write).
///
/// It dereferences to Oxigraph's [`Transaction`], so all of that one's methods work. The ones here
/// cost what they change. After a change by any other, relweave compares the whole store with its
/// new state to see which texts have gone.
pub struct Change<'t, 'a> {
    transaction: &'t mut Transaction<'a>,
    removals: Removals,
    /// The triples that it put among the facts or the candidates.
    placed: Vec<Triple>,
    is_untracked: bool,
}

impl<'t, 'a> Change<'t, 'a> {
    pub(crate) fn start(transaction: &'t mut Transaction<'a>) -> Result<Self> {
        Ok(Self {
            removals: Removals::start(transaction)?,
            transaction,
            placed: Vec::new(),
            is_untracked: false,
        })
    }

    pub fn insert<'b>(&mut self, quad: impl Into<QuadRef<'b>>) {
        let quad = quad.into();
        if [rw::FACTS.into(), rw::CANDIDATES.into()].contains(&quad.graph_name) {
            self.placed.push(quad.into_owned().into());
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

    /// Has Oxigraph carry out one operation of an update.
    pub(crate) fn execute(&mut self, operation: GraphUpdateOperation) -> Result<()> {
        match &operation {
            GraphUpdateOperation::InsertData { data } => {
                let graphs = [rw::FACTS, rw::CANDIDATES].map(|graph| graph.into_owned().into());
                let placed = data.iter().filter(|quad| graphs.contains(&quad.graph_name));
                self.placed.extend(placed.map(|quad| {
                    Triple::new(
                        quad.subject.clone(),
                        quad.predicate.clone(),
                        quad.object.clone(),
                    )
                }));
            }
            GraphUpdateOperation::DeleteData { data } => {
                for quad in data.iter().cloned() {
                    let graph = match quad.graph_name {
                        ParsedGraph::NamedNode(name) => name.into(),
                        ParsedGraph::DefaultGraph => GraphName::DefaultGraph,
                    };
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
                    // These take `rw:provenance` along, and so all quotes.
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

    /// Withdraws what rested on the texts that have gone. `store` is still as it was before the change.
    pub(crate) fn finish(mut self, store: &Store) -> Result<()> {
        if self.is_untracked {
            self.placed = all_candidates(self.transaction)?;
        }
        if self.is_untracked && self.removals.matter() {
            for quad in store {
                let quad = quad?;
                if !self.transaction.contains(&quad)? {
                    self.removals.note(quad.as_ref());
                }
            }
        }
        prefer_facts(self.transaction, &self.placed)?;
        withdraw_quotes(self.transaction, &self.removals)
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
