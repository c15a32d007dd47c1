//! Tells the terms of public vocabularies from the user's own.
//!
//! A published ontology maps its properties to dozens of others, and gives them domains and ranges
//! that its own data does not respect. Following those would change the facts whenever such an
//! ontology is loaded. So a statement about a property counts only if it names a term that is not
//! public, or gives a domain or range to a property that the user has marked `rw:Relation`.

use crate::graph::view::as_iri;
use oxigraph::model::{NamedNode, NamedOrBlankNode, Quad};
use std::sync::LazyLock;

static NAMESPACES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let lines = include_str!("public.txt").lines();
    lines.filter(|line| line.starts_with("http")).collect()
});

pub fn is_public(term: &NamedNode) -> bool {
    NAMESPACES
        .iter()
        .any(|namespace| term.as_str().starts_with(namespace))
}

pub fn has_public_subject(quad: &Quad) -> bool {
    matches!(&quad.subject, NamedOrBlankNode::NamedNode(term) if is_public(term))
}

/// Whether both ends of a statement are public terms.
pub(super) fn is_all_public(quad: &Quad) -> bool {
    has_public_subject(quad) && as_iri(quad.object.clone()).is_some_and(|term| is_public(&term))
}
