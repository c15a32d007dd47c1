//! Provenance is a graph of immutable nodes, each named by a hash of its content. Writing one
//! twice changes nothing, equal parts are shared, and a node that nothing points to is garbage.

use crate::hash::content_iri;
use crate::terms::rw;
use oxigraph::model::{
    Literal, NamedNode, NamedNodeRef, Quad, Term, Triple,
    vocab::{rdf, xsd},
};
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// An `xsd:decimal` of three places, in its canonical form.
pub fn decimal(value: f32) -> Literal {
    Literal::new_typed_literal(
        format!("{value:.3}")
            .trim_end_matches('0')
            .trim_end_matches('.'),
        xsd::DECIMAL,
    )
}

pub struct Node {
    pub iri: NamedNode,
    content: Content,
}

#[derive(Default)]
pub struct Content {
    properties: Vec<(NamedNodeRef<'static>, Term)>,
    children: Vec<Arc<Node>>,
}

impl Content {
    pub fn value(mut self, property: NamedNodeRef<'static>, value: impl Into<Term>) -> Self {
        self.properties.push((property, value.into()));
        self
    }

    pub fn values<T: Into<Term>>(
        self,
        property: NamedNodeRef<'static>,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        values
            .into_iter()
            .fold(self, |content, value| content.value(property, value))
    }

    pub fn flag(self, property: NamedNodeRef<'static>, set: bool) -> Self {
        self.values(property, set.then(|| Literal::from(true)))
    }

    pub fn child(mut self, property: NamedNodeRef<'static>, child: Arc<Node>) -> Self {
        self.properties.push((property, child.iri.clone().into()));
        self.children.push(child);
        self
    }

    pub fn children(
        self,
        property: NamedNodeRef<'static>,
        children: impl IntoIterator<Item = Arc<Node>>,
    ) -> Self {
        children
            .into_iter()
            .fold(self, |content, child| content.child(property, child))
    }

    pub fn named(self, kind: &str) -> Arc<Node> {
        let parts = self.properties.iter().flat_map(|(property, value)| {
            let [text, detail] = match value {
                Term::NamedNode(iri) => [iri.as_str(), ""],
                Term::BlankNode(node) => [node.as_str(), "_"],
                Term::Literal(literal) => [
                    literal.value(),
                    literal.language().unwrap_or(literal.datatype().as_str()),
                ],
            };
            [property.as_str(), text, detail]
        });
        Arc::new(Node {
            iri: content_iri(kind, parts),
            content: self,
        })
    }
}

impl Node {
    /// A triple, reified.
    pub fn statement(triple: &Triple) -> Arc<Self> {
        Content::default()
            .value(rdf::TYPE, rdf::STATEMENT)
            .value(rdf::SUBJECT, triple.subject.clone())
            .value(rdf::PREDICATE, triple.predicate.clone())
            .value(rdf::OBJECT, triple.object.clone())
            .named("statement")
    }

    /// Stands for a node whose quads the caller has.
    pub fn bare(iri: NamedNode) -> Arc<Self> {
        Arc::new(Self {
            iri,
            content: Content::default(),
        })
    }

    pub fn has(&self, property: NamedNodeRef) -> bool {
        let mut own = self.content.properties.iter();
        own.any(|(own, _)| *own == property)
    }

    /// Adds the quads of this node and those below it, except the ones in `seen`.
    pub fn quads<'a>(&'a self, seen: &mut FxHashSet<&'a NamedNode>, quads: &mut Vec<Quad>) {
        if seen.insert(&self.iri) {
            let own = self.content.properties.iter();
            quads.extend(own.map(|(property, value)| {
                Quad::new(self.iri.clone(), *property, value.clone(), rw::PROVENANCE)
            }));
            self.content
                .children
                .iter()
                .for_each(|child| child.quads(seen, quads));
        }
    }
}
