//! Finds what the user has marked `rw:Relation`.

use crate::error::Result;
use crate::graph::view::View;
use crate::terms::rw;
use oxigraph::model::vocab::rdf;
use oxigraph::model::{NamedOrBlankNode, NamedOrBlankNodeRef};

/// Every node that is marked `rw:Relation`, once and in order.
pub fn marked(view: View) -> Result<Vec<NamedOrBlankNode>> {
    let mut nodes = view.subjects(rdf::TYPE, rw::RELATION_CLASS)?;
    nodes.sort_by_cached_key(ToString::to_string);
    nodes.dedup();
    Ok(nodes)
}

pub fn is_marked<'p>(view: View, property: impl Into<NamedOrBlankNodeRef<'p>>) -> Result<bool> {
    let class = rw::RELATION_CLASS.into();
    view.has(Some(property.into()), Some(rdf::TYPE), Some(class))
}
