//! Finds the operations of an update that stand for `ADD`, `COPY` or `MOVE`.
//!
//! The parser turns each into `INSERT { ?s ?p ?o } WHERE { ?s ?p ?o }` between the two graphs. If a
//! request's dataset applied to that `WHERE`, a `MOVE` would copy another graph or none, and then drop
//! its source.

use super::syntax::parse_update;
use crate::error::Result;
use oxigraph::model::NamedNode;
use spargebra::term::TermPattern;
use spargebra::{GraphUpdateOperation, Update};

/// For each operation, whether it comes from `ADD`, `COPY` or `MOVE`. `update` was parsed from `text`.
pub fn find(update: &Update, text: &str, base: Option<&NamedNode>) -> Result<Vec<bool>> {
    let found = copies_from_s(update);
    if !found.contains(&true) {
        return Ok(found);
    }
    // A user may have written the same operation by hand. Parsing again with the user's `?s` renamed
    // leaves `?s` only where the parser made it.
    let renamed = text.replace("?s", "?s_").replace("$s", "$s_");
    Ok(copies_from_s(&parse_update(&renamed, base)?))
}

fn copies_from_s(update: &Update) -> Vec<bool> {
    let copies = |operation: &GraphUpdateOperation| match operation {
        GraphUpdateOperation::DeleteInsert { insert, .. } => matches!(
            &insert[..],
            [quad] if matches!(&quad.subject, TermPattern::Variable(name) if name.as_str() == "s")
        ),
        _ => false,
    };
    update.operations.iter().map(copies).collect()
}
