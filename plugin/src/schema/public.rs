//! Tells the terms of public vocabularies from the user's own.
//!
//! A published ontology maps its properties to dozens of others, and gives them domains and ranges
//! that its own data does not respect. Following those would change the facts whenever such an
//! ontology is loaded. So a statement about a property counts only if it names a term that is not
//! public.

use super::{Constraints, Properties};
use crate::error::Result;
use crate::graph::view::{View, as_iri};
use crate::notices::{Notice, Notices};
use oxigraph::model::vocab::rdf;
use oxigraph::model::{NamedNode, NamedOrBlankNode, Quad, Triple};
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

/// Counts the mappings, domains, ranges and functional properties that are passed over.
pub fn note_public_statements(view: View, notices: &mut Notices) -> Result<()> {
    let stated = view.with(&[&Properties::TIES[..], &Constraints::SIDES].concat());
    let marked = Constraints::MARKS[..2]
        .iter()
        .flat_map(|&mark| view.quads(None, Some(rdf::TYPE), Some(mark.into())));
    for quad in stated.chain(marked) {
        let quad = quad?;
        if is_all_public(&quad) {
            notices.add(Notice::PublicStatement, Triple::from(quad));
        }
    }
    Ok(())
}
