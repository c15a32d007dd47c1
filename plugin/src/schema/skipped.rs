//! Reports the statements of a schema that are skipped because they name only public terms.

use super::constraints::Constraints;
use super::marks::is_marked;
use super::properties::Properties;
use super::public::is_all_public;
use crate::error::Result;
use crate::graph::view::View;
use crate::notices::{Notice, Notices};
use oxigraph::model::Triple;
use oxigraph::model::vocab::rdf;

/// Counts the mappings, domains, ranges and functional properties that are passed over.
pub fn note_public_statements(view: View, notices: &mut Notices) -> Result<()> {
    let stated = view.with(&[&Properties::TIES[..], &Constraints::SIDES].concat());
    let marked = Constraints::MARKS[..2]
        .iter()
        .flat_map(|&mark| view.quads(None, Some(rdf::TYPE), Some(mark.into())));
    for quad in stated.chain(marked) {
        let quad = quad?;
        let is_side = Constraints::SIDES.contains(&quad.predicate.as_ref());
        if is_all_public(&quad) && !(is_side && is_marked(view, &quad.subject)?) {
            notices.add(Notice::PublicStatement, Triple::from(quad));
        }
    }
    Ok(())
}
