//! The user's own triples of a model's relations.

use crate::error::Result;
use crate::graph::entities::Entities;
use crate::graph::view::View;
use crate::schema::{Properties, has_public_subject};
use oxigraph::model::Triple as RdfTriple;
use relweave_engine::corpus::Triple;
use std::collections::BTreeMap;

/// Each with the form that the graph has it in.
pub fn given(
    view: View,
    properties: &Properties,
    entities: &mut Entities,
) -> Result<Vec<(Triple, RdfTriple)>> {
    let mut found = Vec::new();
    for (relation, form) in properties.readable() {
        for quad in view.with(&[form.property.as_ref()]) {
            let quad = quad?;
            // schema.org describes its own terms with `schema:isPartOf`.
            if has_public_subject(&quad) {
                continue;
            }
            let given = RdfTriple::from(quad);
            let subject = entities.add(&given.subject.clone().into());
            let ends = subject.zip(entities.add(&given.object));
            found.extend(ends.map(|ends| (form.numbered(relation, ends), given)));
        }
    }
    Ok(found)
}

/// Where the graph has a triple in several forms, the first in the order of their spelling stands for it.
pub fn known(given: impl IntoIterator<Item = (Triple, RdfTriple)>) -> BTreeMap<Triple, RdfTriple> {
    let mut given = Vec::from_iter(given);
    given.sort_unstable_by(|a, b| {
        let by_spelling = || a.1.to_string().cmp(&b.1.to_string());
        a.0.cmp(&b.0).then_with(by_spelling)
    });
    given.dedup_by_key(|(triple, _)| *triple);
    given.into_iter().collect()
}
