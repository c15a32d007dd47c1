//! Provenance is a graph of immutable nodes, each named by a hash of its content. So writing a node
//! twice changes nothing, equal parts are shared, and a node that nothing points to can be removed.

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

/// The properties of a node that is being built. Their order is part of its hash.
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

    /// Adds the value `true` if `set`, and nothing otherwise.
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

    /// Finishes the node. Its IRI is `urn:relweave:KIND:HASH`.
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
    /// The node that stands for a triple, as an `rdf:Statement`.
    pub fn statement(triple: &Triple) -> Arc<Self> {
        Content::default()
            .value(rdf::TYPE, rdf::STATEMENT)
            .value(rdf::SUBJECT, triple.subject.clone())
            .value(rdf::PREDICATE, triple.predicate.clone())
            .value(rdf::OBJECT, triple.object.clone())
            .named("statement")
    }

    /// A node with only an IRI, to point to one whose quads the caller writes by other means.
    pub fn bare(iri: NamedNode) -> Arc<Self> {
        Arc::new(Self {
            iri,
            content: Content::default(),
        })
    }

    /// The first value of a property, on this node or on one below it.
    pub fn find(&self, property: NamedNodeRef) -> Option<&Term> {
        let Content {
            properties,
            children,
        } = &self.content;
        let own = properties.iter().find(|(own, _)| *own == property);
        own.map(|(_, value)| value)
            .or_else(|| children.iter().find_map(|child| child.find(property)))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn leaf(value: Literal) -> Arc<Node> {
        Content::default().value(rdf::VALUE, value).named("leaf")
    }

    #[test]
    fn nodes_have_the_same_iri_only_if_they_have_the_same_content() {
        let values = [
            Literal::from("1"),
            Literal::from(1),
            Literal::new_language_tagged_literal_unchecked("1", "en"),
        ];
        let iris = values.iter().chain(&values).cloned().map(leaf);
        assert_eq!(FxHashSet::from_iter(iris.map(|it| it.iri.clone())).len(), 3);
    }

    #[test]
    fn a_shared_node_is_written_once() {
        let parent = Content::default()
            .child(rdf::FIRST, leaf("a".into()))
            .child(rdf::REST, leaf("a".into()))
            .named("parent");
        let mut quads = Vec::new();
        parent.quads(&mut FxHashSet::default(), &mut quads);
        assert_eq!(quads.len(), 3);
    }

    #[test]
    fn a_decimal_has_at_most_three_places_and_no_trailing_zeros() {
        let written = [0.0, 0.5, 0.12345, 0.9996, 10.0].map(|it| decimal(it).value().to_owned());
        assert_eq!(written, ["0", "0.5", "0.123", "1", "10"]);
    }
}
