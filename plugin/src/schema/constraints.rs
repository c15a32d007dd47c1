//! What the graph states about its properties: domains, ranges, and having one value only.

use super::marks::is_marked;
use super::properties::{Form, Properties};
use super::public::is_public;
use crate::error::Result;
use crate::graph::entities::Entities;
use crate::graph::needs::{Need, Objects, Pattern, Role};
use crate::graph::view::{View, as_iri, as_subject};
use crate::terms::{owl, schema, skos, wdt, wikibase};
use oxigraph::model::vocab::{rdf, rdfs, xsd};
use oxigraph::model::{Literal, NamedNode, NamedNodeRef, Term};
use relweave_engine::corpus::{EntityId, EntityKind, Triple};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Types that say nothing about what kind of thing an entity is.
const VAGUE: [NamedNodeRef; 7] = [
    owl::THING,
    owl::NAMED_INDIVIDUAL,
    rdfs::RESOURCE,
    skos::CONCEPT,
    wikibase::ITEM,
    schema::THING[0],
    schema::THING[1],
];

/// Wikidata expects one value of these. A second one is a conflict to report, not a fact to drop.
const SINGLE_VALUED: [NamedNodeRef; 7] = [
    wdt::BIRTH_PLACE,
    wdt::DEATH_PLACE,
    wdt::FATHER,
    wdt::MOTHER,
    wdt::BIRTH_DATE,
    wdt::DEATH_DATE,
    wdt::INCEPTION,
];

/// One domain or range: a class or datatype, or the members of a union, of which one must fit.
type Choice = Vec<NamedNode>;

#[derive(Default)]
pub struct Constraints {
    /// For each relation, the choices of class for its head and for its tail.
    classes: Vec<[Vec<Choice>; 2]>,
    /// For each property, the choices of datatype for its object.
    datatypes: FxHashMap<NamedNode, Vec<Choice>>,
    types: FxHashMap<EntityId, Vec<NamedNode>>,
    /// For each class, the local names of itself and of all its superclasses.
    ancestors: FxHashMap<NamedNode, FxHashSet<String>>,
    kinds: Vec<EntityKind>,
    /// The forms that have one object for each subject or, if marked inverse, one subject for each
    /// object.
    pub functional: BTreeSet<Form>,
}

fn is_datatype(iri: &NamedNode) -> bool {
    let local = schema::NAMESPACE
        .iter()
        .find_map(|namespace| iri.as_str().strip_prefix(namespace.as_str()));
    *iri == rdfs::LITERAL
        || *iri == rdf::LANG_STRING
        || iri
            .as_str()
            .starts_with(xsd::DATE.as_str().trim_end_matches("date"))
        || local.is_some_and(|local| {
            ["Date", "DateTime", "Number", "Integer", "Float", "Text"].contains(&local)
        })
}

impl Constraints {
    /// These four lists are what [`Self::read`] looks at, besides the RDF lists of `owl:unionOf`.
    pub const SIDES: [NamedNodeRef<'static>; 2] = [rdfs::DOMAIN, rdfs::RANGE];
    /// The classes of properties that limit their values.
    pub const MARKS: [NamedNodeRef<'static>; 4] = [
        owl::FUNCTIONAL,
        owl::INVERSE_FUNCTIONAL,
        owl::DATATYPE_PROPERTY,
        owl::OBJECT_PROPERTY,
    ];
    pub const HIERARCHY: [NamedNodeRef<'static>; 3] =
        [rdfs::SUB_CLASS_OF, wdt::SUBCLASS_OF, owl::EQUIVALENT_CLASS];
    pub const TYPES: [NamedNodeRef<'static>; 2] = [rdf::TYPE, wdt::INSTANCE_OF];

    pub const NEEDS: &[Need] = &[
        Need::Schema(Pattern::Properties(&Self::SIDES)),
        Need::Schema(Pattern::Instances(&Self::MARKS)),
        Need::Schema(Pattern::Properties(&[owl::UNION_OF])),
        Need::Lists(owl::UNION_OF),
    ];
    /// What is read as well if [`Self::has_classes`].
    pub const CLASS_NEEDS: &[Need] = &[
        Need::Schema(Pattern::Properties(&Self::HIERARCHY)),
        Need::Outgoing(Role::FactEntity, &Self::TYPES, Objects::All),
    ];

    pub fn read(view: View, properties: &Properties, entities: &Entities) -> Result<Self> {
        let mut constraints = Self {
            kinds: entities.kinds(),
            ..Self::of_schema(view, properties)?
        };
        if constraints.has_classes() {
            constraints.read_types(view, entities)?;
        }
        Ok(constraints)
    }

    /// As [`Self::read`], without the types of any entities.
    pub fn of_schema(view: View, properties: &Properties) -> Result<Self> {
        let mut constraints = Self::default();
        let marked = |class| -> Result<FxHashSet<NamedNode>> {
            let properties = view.subjects(rdf::TYPE, class)?.into_iter();
            let properties = properties.filter_map(|property| as_iri(property.into()));
            Ok(properties.filter(|property| !is_public(property)).collect())
        };
        let [by_subject, by_object, of_values, of_things] = Self::MARKS.map(marked);
        let functional = [by_subject?, by_object?];
        let (of_values, of_things) = (of_values?, of_things?);
        for (_, forms) in properties.all() {
            let mut classes = [Vec::new(), Vec::new()];
            for form in &forms.broader {
                let domain = choices(view, &form.property, rdfs::DOMAIN)?;
                let range = choices(view, &form.property, rdfs::RANGE)?;
                let (mut datatypes, range): (Vec<_>, Vec<_>) = range
                    .into_iter()
                    .partition(|choice| choice.iter().all(is_datatype));
                let property = &form.property;
                datatypes.extend(
                    of_values
                        .contains(property)
                        .then(|| vec![rdfs::LITERAL.into()]),
                );
                datatypes.extend(
                    of_things
                        .contains(property)
                        .then(|| vec![owl::THING.into()]),
                );
                constraints
                    .datatypes
                    .insert(form.property.clone(), datatypes);
                let (head, tail) = form.turn(domain, range);
                classes[0].extend(head);
                classes[1].extend(tail);
                for (marked, by_object) in functional.iter().zip([false, true]) {
                    if marked.contains(property) {
                        let alike = forms.same.iter().chain([form]);
                        let turned = |other: &Form| Form {
                            property: other.property.clone(),
                            inverse: by_object != (other.inverse != form.inverse),
                        };
                        constraints.functional.extend(alike.map(turned));
                    }
                }
            }
            constraints.classes.push(classes);
        }
        Ok(constraints)
    }

    /// Whether any relation has a class as its domain or range, so that the types of entities
    /// matter.
    pub fn has_classes(&self) -> bool {
        self.classes
            .iter()
            .flatten()
            .any(|choices| !choices.is_empty())
    }

    fn read_types(&mut self, view: View, entities: &Entities) -> Result<()> {
        for entity in (0..self.kinds.len()).map(EntityId::new) {
            for iri in entities.iris(entity) {
                let types = view
                    .objects(iri, &Self::TYPES)?
                    .into_iter()
                    .filter_map(as_iri);
                for class in types.filter(|class| !VAGUE.contains(&class.as_ref())) {
                    self.types.entry(entity).or_default().push(class);
                }
            }
        }
        for class in self
            .types
            .values()
            .chain(self.classes.iter().flatten().flatten())
            .flatten()
        {
            if !self.ancestors.contains_key(class) {
                self.ancestors
                    .insert(class.clone(), ancestors(view, class)?);
            }
        }
        Ok(())
    }

    /// Whether a triple's head and tail fit its relation's domains and ranges. An entity without a
    /// type fits any class, and so does one whose types are all superclasses of it.
    pub fn allow(&self, triple: Triple) -> bool {
        let below = |lower: &NamedNode, upper: &NamedNode| {
            self.ancestors[lower].contains(local_name(upper))
        };
        let fits = |entity: EntityId, class: &NamedNode| match self.types.get(&entity) {
            _ if self.kinds[entity.index()] != EntityKind::Named => is_datatype(class),
            Some(types) => {
                types.iter().any(|own| below(own, class))
                    || types.iter().all(|own| below(class, own))
            }
            None => true,
        };
        let mut ends = [triple.head, triple.tail]
            .into_iter()
            .zip(&self.classes[triple.relation.index()]);
        ends.all(|(entity, choices)| {
            choices
                .iter()
                .all(|choice| choice.iter().any(|class| fits(entity, class)))
        })
    }

    pub fn is_single_valued(&self, form: &Form) -> bool {
        self.functional.contains(form) || SINGLE_VALUED.contains(&form.property.as_ref())
    }

    /// Whether a property that takes only literals, only some datatypes or only IRIs can have this object.
    pub fn takes(&self, property: &NamedNode, object: &Term) -> bool {
        self.datatypes
            .get(property)
            .into_iter()
            .flatten()
            .all(|choice| choice.iter().any(|range| is_in_range(object, range)))
    }
}

/// `range` is a datatype, or `owl:Thing` for any IRI.
fn is_in_range(object: &Term, range: &NamedNode) -> bool {
    let Term::Literal(value) = object else {
        return *range == owl::THING;
    };
    let is_number = value.datatype() == xsd::DECIMAL;
    match local_name(range) {
        "Literal" => true,
        "Date" => !is_number,
        "Number" | "Float" | "float" | "double" => is_number,
        "Integer" | "integer" | "int" | "long" | "short" | "nonNegativeInteger"
        | "positiveInteger" | "unsignedInt" | "unsignedLong" => {
            is_number && !value.value().contains('.')
        }
        _ => value.datatype() == *range,
    }
}

/// The kinds of object that a property's ranges and its class allow. None if the graph states neither.
pub(super) fn object_kinds(view: View, property: &NamedNode) -> Result<Option<Vec<EntityKind>>> {
    let mut ranges = choices(view, property, rdfs::RANGE)?;
    let classes = view.objects(property, &[rdf::TYPE])?;
    for (class, range) in [
        (owl::DATATYPE_PROPERTY, rdfs::LITERAL),
        (owl::OBJECT_PROPERTY, owl::THING),
    ] {
        ranges.extend(classes.contains(&class.into()).then(|| vec![range.into()]));
    }
    let all_take =
        |takes: &dyn Fn(&NamedNode) -> bool| ranges.iter().all(|choice| choice.iter().any(takes));
    let takes_datatype = |datatype| {
        let value = Literal::new_typed_literal("", datatype).into();
        all_take(&|range| is_datatype(range) && is_in_range(&value, range))
    };
    let kinds = [
        (EntityKind::Named, all_take(&|range| !is_datatype(range))),
        (
            EntityKind::Date,
            [xsd::DATE, xsd::G_YEAR_MONTH, xsd::G_YEAR]
                .into_iter()
                .any(takes_datatype),
        ),
        (EntityKind::Number, takes_datatype(xsd::DECIMAL)),
    ];
    let kinds = kinds
        .into_iter()
        .filter_map(|(kind, is_taken)| is_taken.then_some(kind));
    Ok((!ranges.is_empty()).then(|| kinds.collect()))
}

/// A property's domains or ranges, all of which must hold. Those that say nothing, or only of
/// public terms, are left out.
fn choices(view: View, property: &NamedNode, side: NamedNodeRef) -> Result<Vec<Choice>> {
    let mut choices = Vec::<Choice>::new();
    for class in view.objects(property, &[side])? {
        let list = as_subject(&class)
            .map(|class| view.objects(class, &[owl::UNION_OF]))
            .transpose()?
            .and_then(|mut lists| lists.pop());
        choices.push(list.map_or_else(
            || Ok(as_iri(class).into_iter().collect()),
            |list| members(view, list),
        )?);
    }
    let is_published = !choices.is_empty() && is_public(property) && !is_marked(view, property)?;
    choices.retain(|choice| {
        let is_vague = choice.iter().any(|class| VAGUE.contains(&class.as_ref()));
        let is_all_public = is_published && choice.iter().all(is_public);
        !choice.is_empty() && !is_vague && !is_all_public
    });
    Ok(choices)
}

/// The IRIs in an RDF list, which may be circular.
fn members(view: View, list: Term) -> Result<Choice> {
    let (mut members, mut seen, mut next) = (Vec::new(), FxHashSet::default(), Some(list));
    while let Some(cell) = next.take().filter(|cell| seen.insert(cell.clone())) {
        if let Some(cell) = as_subject(&cell) {
            members.extend(
                view.objects(cell, &[rdf::FIRST])?
                    .into_iter()
                    .filter_map(as_iri),
            );
            next = view.objects(cell, &[rdf::REST])?.pop();
        }
    }
    Ok(members)
}

/// The local names of a class and its superclasses. They are looked up a step at a time, because a
/// hierarchy such as Wikidata's is too large to load as a graph.
fn ancestors(view: View, class: &NamedNode) -> Result<FxHashSet<String>> {
    let (mut found, mut waiting) = (FxHashSet::default(), vec![class.clone()]);
    while let Some(class) = waiting.pop() {
        if found.insert(class.clone()) {
            let above = view.objects(&class, &Constraints::HIERARCHY)?;
            let same = view
                .subjects(owl::EQUIVALENT_CLASS, &class)?
                .into_iter()
                .map(Term::from);
            waiting.extend(above.into_iter().chain(same).filter_map(as_iri));
        }
    }
    Ok(found.iter().map(|class| local_name(class).into()).collect())
}

/// The last part of an IRI. Classes are compared by it, so that a `foaf:Person` fits
/// `schema:Person`.
fn local_name(class: &NamedNode) -> &str {
    class
        .as_str()
        .rsplit(['/', '#', ':'])
        .find(|name| !name.is_empty())
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::aliases::Aliases;
    use crate::graph::samples::{iri, relations, viewing};
    use relweave_engine::corpus::RelationId;

    /// For the place of birth, and a person and a ship.
    fn constraints(schema: &str) -> Constraints {
        let turtle = format!("ex:Ida a dbo:Person . ex:Fram a dbo:Ship . {schema}");
        let terms = ["ex:Ida", "ex:Fram"].map(|name| iri(name).into());
        viewing(&turtle, |view| {
            let properties = Properties::read(view, &relations(&["P19"]))?;
            Constraints::read(
                view,
                &properties,
                &Entities::listed(Aliases::default(), terms.into()),
            )
        })
    }

    #[test]
    fn a_range_counts_unless_it_is_stated_in_public_terms_alone() {
        let born_on_a_ship = Triple {
            head: EntityId::new(0),
            tail: EntityId::new(1),
            relation: RelationId::new(0),
        };
        for (schema, allowed) in [
            ("dbo:birthPlace rdfs:range dbo:Place .", true),
            (
                "schema:birthPlace rdfs:range [ owl:unionOf (schema:Place schema:URL) ] .",
                true,
            ),
            ("dbo:birthPlace rdfs:range ex:Place .", false),
            ("wdt:P19 rdfs:range dbo:Place .", false),
            (
                "ex:bornIn owl:equivalentProperty dbo:birthPlace ; rdfs:range dbo:Place .",
                false,
            ),
            (
                "wdt:P19 rdfs:range dbo:Place . dbo:Ship rdfs:subClassOf dbo:Place .",
                true,
            ),
        ] {
            assert_eq!(
                constraints(schema).allow(born_on_a_ship),
                allowed,
                "{schema}"
            );
        }
    }

    #[test]
    fn a_datatype_as_range_admits_only_its_own_values() {
        let value = |text, datatype| Term::from(Literal::new_typed_literal(text, datatype));
        let objects = [
            value("1950", xsd::G_YEAR),
            value("12", xsd::DECIMAL),
            value("1.5", xsd::DECIMAL),
            iri("ex:Ida").into(),
        ];
        for (range, expected) in [
            ("rdfs:Literal", [true, true, true, false]),
            ("schema:Date", [true, false, false, false]),
            ("xsd:integer", [false, true, false, false]),
            ("xsd:date", [false; 4]),
            ("ex:Place", [true; 4]),
        ] {
            let constraints = constraints(&format!("wdt:P19 rdfs:range {range} ."));
            let takes = |object| constraints.takes(&iri("wdt:P19"), object);
            assert_eq!(objects.each_ref().map(takes), expected, "{range}");
        }
    }

    #[test]
    fn an_inverse_of_a_functional_property_is_inverse_functional() {
        let constraints =
            constraints("wdt:P19 a owl:FunctionalProperty . ex:cradleOf owl:inverseOf wdt:P19 .");
        for (property, inverse) in [("wdt:P19", false), ("ex:cradleOf", true)] {
            let has = |inverse| {
                let property = iri(property);
                constraints.functional.contains(&Form { property, inverse })
            };
            assert!(has(inverse) && !has(!inverse), "{property}");
        }
    }

    #[test]
    fn the_class_of_a_property_counts_unless_the_property_is_public() {
        let year = Literal::new_typed_literal("1950", xsd::G_YEAR).into();
        for (property, counts) in [("dbo:birthPlace", false), ("wdt:P19", true)] {
            let constraints = constraints(&format!(
                "{property} a owl:FunctionalProperty, owl:ObjectProperty ."
            ));
            assert_eq!(!constraints.functional.is_empty(), counts, "{property}");
            assert_eq!(
                !constraints.takes(&iri(property), &year),
                counts,
                "{property}"
            );
        }
    }
}
