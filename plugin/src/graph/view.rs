//! The part of a store snapshot that a job may read.

use crate::algebra::evaluation::prepare;
use crate::algebra::syntax::parse_query;
use crate::error::{Error, Result};
use crate::graph::output_graphs::is_input;
use oxigraph::model::{
    GraphName, NamedNode, NamedNodeRef, NamedOrBlankNode, NamedOrBlankNodeRef, Quad, Term, TermRef,
};
use oxigraph::sparql::{CancellationToken, QueryResults, QuerySolutionIter};
use oxigraph::store::{StorageError, Transaction};
use spargebra::Query;

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub snapshot: &'a Transaction<'a>,
    /// The named graphs to read. If empty, all graphs are read except relweave's own.
    pub graphs: &'a [NamedNode],
}

/// A term as a subject, unless it is a literal.
pub fn as_subject(term: &Term) -> Option<NamedOrBlankNodeRef<'_>> {
    match term {
        Term::NamedNode(node) => Some(node.into()),
        Term::BlankNode(node) => Some(node.into()),
        Term::Literal(_) => None,
    }
}

pub fn as_iri(term: Term) -> Option<NamedNode> {
    NamedNode::try_from(term).ok()
}

fn invalid(what: &str, problem: &str) -> Error {
    Error::Invalid(format!("the query for {what} {problem}"))
}

impl<'a> View<'a> {
    pub fn whole(snapshot: &'a Transaction<'a>) -> Self {
        Self {
            snapshot,
            graphs: &[],
        }
    }

    pub fn quads(
        self,
        subject: Option<NamedOrBlankNodeRef>,
        predicate: Option<NamedNodeRef>,
        object: Option<TermRef>,
    ) -> impl Iterator<Item = Result<Quad>> + use<'a> {
        let everywhere = self.graphs.is_empty().then_some(None);
        let graphs = self
            .graphs
            .iter()
            .map(|graph| Some(graph.into()))
            .chain(everywhere);
        let scans: Vec<_> = graphs
            .map(|graph| {
                self.snapshot
                    .quads_for_pattern(subject, predicate, object, graph)
            })
            .collect();
        // Neighbouring quads are mostly in one graph, which is then looked up once.
        let mut last_graph = (GraphName::DefaultGraph, true);
        let mut if_input = move |quad: Result<Quad, _>| {
            let quad = quad?;
            if quad.graph_name != last_graph.0 {
                let is_input = is_input(self.snapshot, quad.graph_name.as_ref())?;
                last_graph = (quad.graph_name.clone(), is_input);
            }
            Ok(last_graph.1.then_some(quad))
        };
        let quads = scans.into_iter().flatten();
        quads.filter_map(move |quad: Result<Quad, StorageError>| if_input(quad).transpose())
    }

    /// Every quad that has one of the predicates.
    pub fn with(self, predicates: &[NamedNodeRef]) -> impl Iterator<Item = Result<Quad>> + use<'a> {
        let scans: Vec<_> = predicates
            .iter()
            .map(|&predicate| self.quads(None, Some(predicate), None))
            .collect();
        scans.into_iter().flatten()
    }

    pub fn objects<'s>(
        self,
        subject: impl Into<NamedOrBlankNodeRef<'s>>,
        predicates: &[NamedNodeRef],
    ) -> Result<Vec<Term>> {
        let subject = subject.into();
        let quads = predicates
            .iter()
            .flat_map(|&predicate| self.quads(Some(subject), Some(predicate), None));
        quads.map(|quad| Ok(quad?.object)).collect()
    }

    pub fn subjects<'o>(
        self,
        predicate: NamedNodeRef,
        object: impl Into<TermRef<'o>>,
    ) -> Result<Vec<NamedOrBlankNode>> {
        self.quads(None, Some(predicate), Some(object.into()))
            .map(|quad| Ok(quad?.subject))
            .collect()
    }

    pub fn has(
        self,
        subject: Option<NamedOrBlankNodeRef>,
        predicate: Option<NamedNodeRef>,
        object: Option<TermRef>,
    ) -> Result<bool> {
        Ok(self
            .quads(subject, predicate, object)
            .next()
            .transpose()?
            .is_some())
    }

    /// Runs a user's SELECT, which must bind the `required` variables. Unless it has a FROM, its
    /// default graph is the whole view. `what` names the query in error messages.
    pub fn select(
        self,
        what: &str,
        query: &str,
        required: &[&str],
        token: &CancellationToken,
    ) -> Result<QuerySolutionIter<'a>> {
        let query = parse_query(query, None).map_err(|error| match error {
            Error::Syntax(_) => invalid(what, &format!("is malformed: {error}")),
            error => error,
        })?;
        self.select_parsed(what, query, required, token)
    }

    pub fn select_parsed(
        self,
        what: &str,
        query: Query,
        required: &[&str],
        token: &CancellationToken,
    ) -> Result<QuerySolutionIter<'a>> {
        let mut prepared = prepare(query, token);
        let listed: Vec<NamedOrBlankNode> = match self.graphs {
            [] => self.snapshot.named_graphs().collect::<Result<_, _>>()?,
            graphs => graphs.iter().cloned().map(Into::into).collect(),
        };
        let mut named = Vec::new();
        for graph in listed {
            named.extend(is_input(self.snapshot, graph.as_ref().into())?.then_some(graph));
        }
        let mut default: Vec<GraphName> = named.iter().cloned().map(Into::into).collect();
        default.extend(self.graphs.is_empty().then_some(GraphName::DefaultGraph));
        let dataset = prepared.dataset_mut();
        if !dataset.is_default_dataset() {
            default.retain(|graph| {
                dataset
                    .default_graph_graphs()
                    .is_none_or(|asked| asked.contains(graph))
            });
        }
        let asked = |graph: &NamedOrBlankNode| {
            dataset
                .available_named_graphs()
                .is_none_or(|asked| asked.contains(graph))
        };
        let named = named.into_iter().filter(asked).collect();
        dataset.set_default_graph(default);
        dataset.set_available_named_graphs(named);
        let QueryResults::Solutions(solutions) =
            prepared.on_transaction(self.snapshot).execute()?
        else {
            return Err(invalid(what, "must be a SELECT"));
        };
        match required.iter().find(|&&name| {
            solutions
                .variables()
                .iter()
                .all(|variable| variable.as_str() != name)
        }) {
            Some(missing) => Err(invalid(what, &format!("must bind ?{missing}"))),
            None => Ok(solutions),
        }
    }
}
