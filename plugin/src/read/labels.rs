//! Reads the names of the graph's entities, for the linker to find in texts.

use super::texts::{ABOUT, BODIES};
use crate::error::Result;
use crate::graph::entities::Entities;
use crate::graph::language::is_english;
use crate::graph::names::NAMES;
use crate::graph::needs::{Need, Objects, Role};
use crate::graph::view::View;
use crate::notices::{Notice, Notices};
use crate::schema::has_public_subject;
use crate::terms::{owl, rw, schema, wikibase};
use oxigraph::model::vocab::{rdf, rdfs};
use oxigraph::model::{NamedNodeRef, NamedOrBlankNode, Quad, Term};
use rayon::prelude::*;
use relweave_engine::corpus::EntityId;
use relweave_engine::link::{Names, Sieve, split_label};
use rustc_hash::FxHashSet;

/// The terms of a schema have labels too, but a text that says "person" does not mention the class.
const SCHEMA_TYPES: [NamedNodeRef; 14] = [
    rw::RELATION_CLASS,
    rdfs::CLASS,
    rdfs::DATATYPE,
    owl::CLASS,
    rdf::PROPERTY,
    owl::OBJECT_PROPERTY,
    owl::DATATYPE_PROPERTY,
    owl::ANNOTATION_PROPERTY,
    owl::FUNCTIONAL,
    owl::INVERSE_FUNCTIONAL,
    owl::SYMMETRIC,
    owl::TRANSITIVE,
    owl::ONTOLOGY,
    wikibase::PROPERTY,
];

/// The subject of one of these is a class or a property, even if it has no type.
const SCHEMA_PROPERTIES: [NamedNodeRef; 4] = [
    rdfs::SUB_CLASS_OF,
    rdfs::SUB_PROPERTY_OF,
    rdfs::DOMAIN,
    rdfs::RANGE,
];

pub const NEEDS: &[Need] = &[
    Need::Names(&NAMES),
    Need::Outgoing(Role::Entity, &NAMES, Objects::English),
    // These tell entities from documents and from the terms of a schema. `BODIES` lead from a
    // document to its text, and here it only matters whether there is one.
    Need::Outgoing(Role::Entity, &[rdf::TYPE], Objects::All),
    Need::Outgoing(Role::Entity, &SCHEMA_PROPERTIES, Objects::All),
    Need::Outgoing(Role::Entity, &ABOUT, Objects::All),
    Need::Outgoing(Role::Entity, &BODIES, Objects::Presence),
];

/// Labels are checked against the texts in parallel, this many at a time.
const CHUNK: usize = 1 << 14;

pub struct Labels {
    pub names: Names,
    /// How many English names the graph has, including those that occur in no text.
    pub count: usize,
}

/// The names that may occur in the texts that `sieve` was made from. The sieve is a filter that
/// drops labels whose words those texts lack. The labels of the terms of public vocabularies, such
/// as `schema:Monday`, are left out too.
pub fn labels(
    view: View,
    sieve: &Sieve,
    entities: &mut Entities,
    notices: &mut Notices,
) -> Result<Labels> {
    let documents: FxHashSet<_> = view
        .with(&BODIES)
        .map(|quad| Ok(quad?.subject))
        .collect::<Result<_>>()?;
    let (excluded, mut titles) = (not_entities(view, &documents)?, Vec::new());
    let mut labels = Labels {
        names: Names::default(),
        count: 0,
    };
    let mut quads = view.with(&NAMES).peekable();
    while quads.peek().is_some() {
        let chunk: Vec<Quad> = quads.by_ref().take(CHUNK).collect::<Result<_>>()?;
        let passed: Vec<bool> = chunk
            .par_iter()
            .map(|quad| matches!(&quad.object, Term::Literal(name) if sieve.passes(name.value())))
            .collect();
        for (quad, passed) in chunk
            .into_iter()
            .zip(passed)
            .filter(|(quad, _)| !excluded.contains(&quad.subject) && !has_public_subject(quad))
        {
            let Term::Literal(name) = quad.object else {
                continue;
            };
            let english = is_english(&name);
            labels.count += usize::from(english);
            match (passed, english) {
                (false, _) => {}
                (true, false) => notices.add(Notice::ForeignName, &quad.subject),
                (true, true) => match entities.add(&quad.subject.clone().into()) {
                    Some(entity) if documents.contains(&quad.subject) => {
                        titles.push((entity, name))
                    }
                    None if documents.contains(&quad.subject) => {}
                    Some(entity) => labels.names.add(entity, name.value()),
                    None => notices.add(Notice::BlankEntity, &quad.subject),
                },
            }
        }
    }
    // A document may be mentioned by its title, unless that is the name of something else.
    titles.retain(|(_, title)| !labels.names.has(title.value()));
    titles
        .iter()
        .for_each(|(entity, title)| labels.names.add(*entity, title.value()));
    Ok(labels)
}

/// The nodes whose labels are not names: the terms of a schema, and articles and pages. An article
/// often has the title of its subject, and must not be taken for it.
fn not_entities(
    view: View,
    documents: &FxHashSet<NamedOrBlankNode>,
) -> Result<FxHashSet<NamedOrBlankNode>> {
    let mut found = FxHashSet::default();
    for class in SCHEMA_TYPES
        .into_iter()
        .chain(schema::ARTICLE)
        .chain(schema::WEB_PAGE)
    {
        found.extend(view.subjects(rdf::TYPE, class)?);
    }
    for quad in view.with(&SCHEMA_PROPERTIES) {
        found.insert(quad?.subject);
    }
    for quad in view.with(&ABOUT) {
        let page = quad?.subject;
        if documents.contains(&page) {
            found.insert(page);
        }
    }
    Ok(found)
}

/// An entity's preferred English name, without a qualifier such as "(city)".
pub fn name_of(view: View, entities: &Entities, entity: EntityId) -> Result<Option<String>> {
    for property in NAMES {
        let mut names = Vec::new();
        for iri in entities.iris(entity) {
            names.extend(view.objects(iri, &[property])?.into_iter().filter_map(
                |name| match name {
                    Term::Literal(name) if is_english(&name) => {
                        Some(split_label(name.value()).0.to_owned())
                    }
                    _ => None,
                },
            ));
        }
        if let Some(name) = names.into_iter().filter(|name| !name.is_empty()).min() {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::aliases::Aliases;
    use crate::graph::samples::{iri, viewing};

    #[test]
    fn a_title_names_its_document_unless_that_is_an_article_about_something() {
        for (more, is_name) in [
            ("", true),
            ("ex:report schema:about ex:Harbour .", false),
            ("ex:report a schema:Article .", false),
        ] {
            let turtle =
                format!("ex:report schema:text 'A' ; schema:name 'Quiet Harbour' . {more}");
            let sieve = Sieve::new(&["She wrote Quiet Harbour."]);
            let mut entities = Entities::new(Aliases::default());
            let labels = viewing(&turtle, |view| {
                labels(view, &sieve, &mut entities, &mut Notices::default())
            });
            assert_eq!(labels.names.has("Quiet Harbour"), is_name, "{more}");
        }
    }

    #[test]
    fn the_preferred_name_is_english_and_has_no_qualifier() {
        let turtle = "ex:x skos:prefLabel 'Bjørgvin'@nn ; rdfs:label 'Bergen (city)' ; skos:altLabel 'A town' .";
        let entities = Entities::listed(Aliases::default(), vec![iri("ex:x").into()]);
        let name = viewing(turtle, |view| name_of(view, &entities, EntityId::new(0)));
        assert_eq!(name.as_deref(), Some("Bergen"));
    }

    #[test]
    fn the_labels_of_a_schema_are_no_names() {
        for (turtle, is_name) in [
            ("ex:x a ex:Film ; rdfs:label 'Monday' .", true),
            ("ex:x a rdfs:Datatype ; rdfs:label 'Monday' .", false),
            (
                "ex:x a owl:SymmetricProperty ; rdfs:label 'Monday' .",
                false,
            ),
            ("ex:x rdfs:subClassOf ex:Day ; rdfs:label 'Monday' .", false),
            (
                "schema:Monday a schema:DayOfWeek ; rdfs:label 'Monday' .",
                false,
            ),
        ] {
            let sieve = Sieve::new(&["It opened on Monday."]);
            let mut entities = Entities::new(Aliases::default());
            let labels = viewing(turtle, |view| {
                labels(view, &sieve, &mut entities, &mut Notices::default())
            });
            assert_eq!(labels.names.has("Monday"), is_name, "{turtle}");
        }
    }
}
