//! Finds the properties of the user's ontology that no job can write, and says why.

use super::constraints::{Constraints, object_kinds};
use super::properties::{Properties, is_in_a_vocabulary};
use super::public::is_public;
use crate::error::Result;
use crate::graph::needs::{Need, Pattern};
use crate::graph::view::{View, as_iri};
use crate::notices::{Notice, Notices};
use crate::terms::{owl, rw};
use oxigraph::model::vocab::rdf;
use oxigraph::model::{NamedNode, NamedNodeRef, NamedOrBlankNode};
use std::collections::BTreeMap;
use std::fmt;

const PROPERTY_CLASSES: [NamedNodeRef; 8] = [
    rw::RELATION_CLASS,
    rdf::PROPERTY,
    owl::OBJECT_PROPERTY,
    owl::DATATYPE_PROPERTY,
    owl::FUNCTIONAL,
    owl::INVERSE_FUNCTIONAL,
    owl::SYMMETRIC,
    owl::TRANSITIVE,
];
/// Wikidata's dumps declare a dozen properties of their own for each direct one.
const WIKIDATA: &str = "http://www.wikidata.org/";

/// The ties, domains and ranges are declared by their own readers.
pub const NEEDS: &[Need] = &[Need::Schema(Pattern::Instances(&PROPERTY_CLASSES))];

/// Why a property is not written.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Obstacle {
    /// It is neither marked `rw:Relation` nor mapped to one of the model's relations.
    Unmarked,
    /// It is mapped to this property, which the model lacks.
    MappedToUnknown(NamedNode),
    /// It is mapped to this described relation.
    MappedToDescribed(NamedNode),
    /// It says more than the model's relation that it is mapped to.
    Narrower,
    NoLabel,
    ModelReadsNoDescriptions,
    Range,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const MARK: &str = "Mark it `a rw:Relation`, with a label";
        match self {
            Self::Unmarked => write!(formatter, "it is not mapped to a relation of the model. {MARK}"),
            Self::MappedToUnknown(other) => write!(formatter, "it is mapped to {other}, which the model lacks. {MARK}"),
            Self::MappedToDescribed(other) => write!(formatter, "it is mapped to {other}, which is written only under that IRI. {MARK}"),
            Self::Narrower => write!(formatter, "it is a subproperty of the model's relation, so it is only read. {MARK}"),
            Self::NoLabel => formatter.write_str("it has no English label. Give it an rdfs:label"),
            Self::ModelReadsNoDescriptions => formatter.write_str("this model cannot read descriptions. Use the built-in model, or one trained from it"),
            Self::Range => formatter.write_str("its range takes no entity, date or number. Give it a class, xsd:date, xsd:gYear, xsd:integer or xsd:decimal"),
        }
    }
}

/// Each property that the user's ontology declares, with those that it is directly mapped to or from.
fn declared(view: View) -> Result<BTreeMap<NamedNode, Vec<NamedNode>>> {
    let mut found = BTreeMap::<NamedNode, Vec<NamedNode>>::new();
    let typed = PROPERTY_CLASSES.map(|class| view.quads(None, Some(rdf::TYPE), Some(class.into())));
    for quad in view
        .with(&Constraints::SIDES)
        .chain(typed.into_iter().flatten())
    {
        if let Some(property) = as_iri(quad?.subject.into()) {
            found.entry(property).or_default();
        }
    }
    for quad in view.with(&Properties::TIES) {
        let quad = quad?;
        if let (Some(a), Some(b)) = (as_iri(quad.subject.into()), as_iri(quad.object)) {
            found.entry(a.clone()).or_default().push(b.clone());
            found.entry(b).or_default().push(a);
        }
    }
    Ok(found)
}

/// The properties of the user's that are not written. `properties` must have all descriptions.
pub fn unwritten(view: View, properties: &Properties) -> Result<BTreeMap<NamedNode, Obstacle>> {
    let (descriptions, mut found) = (properties.descriptions(), BTreeMap::new());
    for (property, mut mapped) in declared(view)? {
        let is_among = |nodes: &[NamedOrBlankNode]| nodes.contains(&property.clone().into());
        let is_described = |property: &NamedNode| {
            let mut all = descriptions.readable.iter();
            all.any(|description| description.property == *property)
        };
        let is_written = |property| properties.implying(property).next().is_some();
        let is_foreign = is_public(&property)
            || is_in_a_vocabulary(&property)
            || property.as_str().starts_with(WIKIDATA);
        mapped.sort_unstable();
        let obstacle = if is_among(&descriptions.unlabelled) {
            Obstacle::NoLabel
        } else if is_among(&descriptions.unread) {
            Obstacle::ModelReadsNoDescriptions
        } else if is_foreign && !is_described(&property) {
            continue;
        } else if object_kinds(view, &property)?.is_some_and(|kinds| kinds.is_empty()) {
            Obstacle::Range
        } else if let Some(other) = mapped.iter().find(|other| is_described(other)) {
            Obstacle::MappedToDescribed(other.clone())
        } else if properties
            .readable()
            .any(|(_, form)| form.property == property)
        {
            Obstacle::Narrower
        } else if let Some(other) = mapped.iter().find(|other| is_in_a_vocabulary(other)) {
            Obstacle::MappedToUnknown(other.clone())
        } else {
            Obstacle::Unmarked
        };
        if obstacle == Obstacle::Range || !is_written(&property) {
            found.insert(property.clone(), obstacle);
        }
    }
    Ok(found)
}

/// Adds a notice for each description that is not used and, unless the job lists `only` some
/// properties, for each other property of the user's that is not written.
pub fn note_unwritten(
    view: View,
    properties: &Properties,
    only: &[NamedNode],
    notices: &mut Notices,
) -> Result<()> {
    for node in &properties.descriptions().unlabelled {
        notices.add(Notice::UnlabelledRelation, node);
    }
    for node in &properties.descriptions().unread {
        notices.add(Notice::UnreadDescription, node);
    }
    if only.is_empty() {
        for (property, obstacle) in unwritten(view, properties)? {
            if ![Obstacle::NoLabel, Obstacle::ModelReadsNoDescriptions].contains(&obstacle) {
                notices.add(Notice::UnwrittenOntology, property);
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::samples::{iri, relations, viewing};
    use crate::schema::descriptions::Descriptions;

    #[test]
    fn each_property_of_the_users_that_is_not_written_has_its_reason() {
        let turtle = "
            ex:bornIn owl:equivalentProperty wdt:P19 . ex:supplies a rw:Relation ; rdfs:label 'supplies' .
            dbo:ceo a owl:ObjectProperty . wdt:P1 a owl:ObjectProperty .
            <http://www.wikidata.org/prop/statement/P1> a owl:ObjectProperty .
            ex:ceoOf owl:inverseOf wdt:P169 . ex:bornAtHomeIn rdfs:subPropertyOf wdt:P19 .
            ex:buysFrom owl:inverseOf ex:supplies . ex:likes rdfs:domain ex:Person . ex:nameless a rw:Relation .
            ex:birthTown owl:equivalentProperty wdt:P19 ; rdfs:range xsd:string .";
        let found = viewing(turtle, |view| {
            let descriptions = Descriptions::read(view, &[], true, &[])?;
            let properties =
                Properties::with_descriptions(view, &relations(&["P19"]), descriptions)?;
            unwritten(view, &properties)
        });
        let expected = [
            ("ex:ceoOf", Obstacle::MappedToUnknown(iri("wdt:P169"))),
            ("ex:bornAtHomeIn", Obstacle::Narrower),
            (
                "ex:buysFrom",
                Obstacle::MappedToDescribed(iri("ex:supplies")),
            ),
            ("ex:likes", Obstacle::Unmarked),
            ("ex:nameless", Obstacle::NoLabel),
            ("ex:birthTown", Obstacle::Range),
        ];
        assert_eq!(found, expected.map(|(name, why)| (iri(name), why)).into());
    }
}
