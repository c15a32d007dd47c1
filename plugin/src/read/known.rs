//! Reads the *known triples*: those of the user's graph that state one of a model's relations.

use crate::error::Result;
use crate::graph::entities::Entities;
use crate::graph::view::View;
use crate::schema::{Properties, has_public_subject};
use oxigraph::model::vocab::xsd;
use oxigraph::model::{Literal, Term, Triple as RdfTriple};
use relweave_engine::corpus::{EntityKind, Triple};
use std::collections::BTreeMap;

/// Each triple both in ids and as the graph has it, which may be by an equivalent or inverse property.
pub fn known_triples(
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
            let object = match &given.object {
                // Otherwise 1200 employees would be taken for a year.
                Term::Literal(count)
                    if count.datatype() == xsd::INTEGER
                        && !properties.takes(relation, EntityKind::Date) =>
                {
                    &Literal::new_typed_literal(count.value(), xsd::DECIMAL).into()
                }
                object => object,
            };
            let ends = subject.zip(entities.add(object));
            found.extend(ends.map(|ends| (form.numbered(relation, ends), given)));
        }
    }
    Ok(found)
}

/// If the graph states a triple in several ways, keeps the one that sorts first as N-Triples.
pub fn without_duplicates(
    given: impl IntoIterator<Item = (Triple, RdfTriple)>,
) -> BTreeMap<Triple, RdfTriple> {
    let mut given = Vec::from_iter(given);
    given.sort_unstable_by(|a, b| {
        let by_spelling = || a.1.to_string().cmp(&b.1.to_string());
        a.0.cmp(&b.0).then_with(by_spelling)
    });
    given.dedup_by_key(|(triple, _)| *triple);
    given.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::aliases::Aliases;
    use crate::graph::samples::{iri, relations, viewing};

    #[test]
    fn an_integer_is_a_year_only_for_a_relation_that_takes_dates() {
        for kind in [EntityKind::Date, EntityKind::Number] {
            let (mut relations, mut entities) =
                (relations(&["P571"]), Entities::new(Aliases::default()));
            relations[0].tails = vec![kind];
            let found = viewing("ex:Firm wdt:P571 '1900'^^xsd:int .", |view| {
                known_triples(view, &Properties::read(view, &relations)?, &mut entities)
            });
            assert_eq!(entities.kinds()[found[0].0.tail.index()], kind);
        }
    }

    #[test]
    fn statements_by_inverse_properties_and_about_aliases_are_one_triple() {
        let turtle =
            "ex:Ida wdt:P19 ex:Oslo ; owl:sameAs ex:Voss . ex:Oslo ex:birthplaceOf ex:Voss .
            ex:birthplaceOf owl:inverseOf wdt:P19 . [] wdt:P19 ex:Oslo .";
        let found = viewing(turtle, |view| {
            let properties = Properties::read(view, &relations(&["P19"]))?;
            known_triples(view, &properties, &mut Entities::new(Aliases::read(view)?))
        });
        assert_eq!(found.len(), 2);
        let kept = Vec::from_iter(without_duplicates(found).into_values());
        let first = RdfTriple::new(iri("ex:Ida"), iri("wdt:P19"), iri("ex:Oslo"));
        assert_eq!(kept, [first]);
    }
}
