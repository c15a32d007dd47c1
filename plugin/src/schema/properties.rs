//! Ties each relation of a model to the properties that it is read from and written as.

use super::public::is_all_public;
use crate::error::Result;
use crate::graph::entities::Entities;
use crate::graph::needs::{Need, Pattern};
use crate::graph::view::{View, as_iri};
use crate::terms::{dbo, owl, schema, wdt};
use oxigraph::model::vocab::rdfs;
use oxigraph::model::{NamedNode, NamedNodeRef, Triple as RdfTriple};
use relweave_engine::corpus::{EntityId, RelationId, Triple};
use relweave_engine::model::Relation;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

/// The properties to write. A relation that the vocabulary lacks keeps the model's own property.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vocabulary {
    /// The model's own properties, which for the built-in model are Wikidata's.
    #[default]
    Wikidata,
    Schema,
    Dbpedia,
}

impl Vocabulary {
    pub(crate) const ALL: [Self; 3] = [Self::Wikidata, Self::Schema, Self::Dbpedia];
}

impl fmt::Display for Vocabulary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Vocabulary {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL
            .into_iter()
            .find(|vocabulary| vocabulary.to_string().eq_ignore_ascii_case(name));
        found.ok_or_else(|| format!("{name:?} is no vocabulary; give wikidata, schema or dbpedia"))
    }
}

/// A property, with the relation's head as its subject or, if `inverse`, as its object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Form {
    pub property: NamedNode,
    pub inverse: bool,
}

impl Form {
    /// Head and tail to subject and object, or back.
    pub fn turn<T>(&self, a: T, b: T) -> (T, T) {
        if self.inverse { (b, a) } else { (a, b) }
    }

    /// What a subject and an object in this form say of its relation.
    pub fn numbered(
        &self,
        relation: RelationId,
        (subject, object): (EntityId, EntityId),
    ) -> Triple {
        let (head, tail) = self.turn(subject, object);
        Triple {
            head,
            tail,
            relation,
        }
    }
}

/// The forms of one relation.
pub struct Forms {
    /// One for each [`Vocabulary`].
    standard: [Form; 3],
    /// Those that say the same as the relation.
    pub same: BTreeSet<Form>,
    /// Those that follow from it, with the same ones.
    pub broader: BTreeSet<Form>,
    /// Those that it follows from, with the same ones.
    narrower: BTreeSet<Form>,
    /// The narrower ones that mean the same, but take only some subjects.
    restricted: BTreeSet<Form>,
    /// The broader ones that the graph states, outside the three vocabularies.
    own: BTreeSet<Form>,
}

pub struct Properties(Vec<Forms>);

/// For each property, the properties that it implies or is implied by, and whether they turn it around.
type Ties = FxHashMap<NamedNode, Vec<Form>>;

fn reach(start: &BTreeSet<Form>, ties: &Ties) -> BTreeSet<Form> {
    let (mut found, mut waiting) = (BTreeSet::new(), Vec::from_iter(start.iter().cloned()));
    while let Some(form) = waiting.pop() {
        if found.insert(form.clone()) {
            let next = ties.get(&form.property).into_iter().flatten();
            waiting.extend(next.map(|next| Form {
                property: next.property.clone(),
                inverse: next.inverse != form.inverse,
            }));
        }
    }
    found
}

impl Properties {
    /// All that [`Self::read`] looks at.
    pub const TIES: [NamedNodeRef<'static>; 3] = [
        owl::EQUIVALENT_PROPERTY,
        owl::INVERSE_OF,
        rdfs::SUB_PROPERTY_OF,
    ];

    pub const NEEDS: &[Need] = &[Need::Schema(Pattern::Properties(&Self::TIES))];

    pub fn read(view: View, relations: &[Relation]) -> Result<Self> {
        let (mut up, mut down) = (Ties::default(), Ties::default());
        for quad in view.with(&Self::TIES) {
            let quad = quad?;
            if is_all_public(&quad) {
                continue;
            }
            let (Some(a), Some(b)) = (as_iri(quad.subject.into()), as_iri(quad.object)) else {
                continue;
            };
            let inverse = quad.predicate == owl::INVERSE_OF;
            let ways = if quad.predicate == rdfs::SUB_PROPERTY_OF {
                vec![(&a, &b)]
            } else {
                vec![(&a, &b), (&b, &a)]
            };
            for (narrow, broad) in ways {
                up.entry(narrow.clone()).or_default().push(Form {
                    property: broad.clone(),
                    inverse,
                });
                down.entry(broad.clone()).or_default().push(Form {
                    property: narrow.clone(),
                    inverse,
                });
            }
        }
        Ok(Self(
            relations
                .iter()
                .map(|relation| Forms::new(relation, &up, &down))
                .collect(),
        ))
    }

    pub fn all(&self) -> impl Iterator<Item = (RelationId, &Forms)> {
        self.0
            .iter()
            .enumerate()
            .map(|(index, forms)| (RelationId::new(index), forms))
    }

    /// The forms in which the user's triples are premises.
    pub fn readable(&self) -> impl Iterator<Item = (RelationId, &Form)> {
        self.all()
            .flat_map(|(relation, forms)| forms.narrower.iter().map(move |form| (relation, form)))
    }

    pub fn standard(&self, relation: RelationId, vocabulary: Vocabulary) -> &Form {
        &self.0[relation.index()].standard[vocabulary as usize]
    }

    pub fn says_the_same(&self, relation: RelationId, property: &NamedNode) -> bool {
        self.0[relation.index()]
            .same
            .iter()
            .any(|form| form.property == *property)
    }

    /// The vocabulary's form of a relation, and then the user's own.
    pub fn written(
        &self,
        relation: RelationId,
        vocabulary: Vocabulary,
    ) -> impl Iterator<Item = &Form> {
        [self.standard(relation, vocabulary)]
            .into_iter()
            .chain(&self.0[relation.index()].own)
    }

    /// The relations that imply a property, each with the form that it takes for them.
    pub fn implying<'a>(
        &'a self,
        property: &'a NamedNode,
    ) -> impl Iterator<Item = (RelationId, &'a Form)> {
        self.all().flat_map(move |(relation, forms)| {
            forms
                .broader
                .iter()
                .filter(move |form| form.property == *property)
                .map(move |form| (relation, form))
        })
    }

    /// The relations that do not hold between two entities if a property does not.
    fn denied_with<'a>(
        &'a self,
        property: &'a NamedNode,
    ) -> impl Iterator<Item = (RelationId, &'a Form)> {
        let restricted = self.all().flat_map(move |(relation, forms)| {
            let forms = forms.restricted.iter();
            forms
                .filter(move |form| form.property == *property)
                .map(move |form| (relation, form))
        });
        self.implying(property).chain(restricted)
    }

    /// The triples that cannot hold if this one does not.
    pub fn ruled_out_by(&self, rejected: &RdfTriple, entities: &Entities) -> Vec<Triple> {
        let ends = entities.ends(rejected);
        self.denied_with(&rejected.predicate)
            .filter_map(|(relation, form)| Some(form.numbered(relation, ends?)))
            .collect()
    }

    /// The forms in which a property's claim may have been written, relative to that property.
    pub fn restatements(&self, property: &NamedNode) -> BTreeSet<Form> {
        let mut found = BTreeSet::from([Form {
            property: property.clone(),
            inverse: false,
        }]);
        for (relation, given) in self.denied_with(property) {
            let same = self.0[relation.index()].same.iter();
            found.extend(same.map(|form| Form {
                property: form.property.clone(),
                inverse: form.inverse != given.inverse,
            }));
        }
        found
    }
}

/// How a property of `equivalents.tsv` stands to its relation.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Same,
    Broader,
    /// It means the same, but takes only some subjects.
    Restricted,
}

/// A relation's entries in `equivalents.tsv`. Of schema.org's two spellings, https comes first.
fn equivalents(relation: &Relation) -> Vec<(Vocabulary, Fit, Form)> {
    let mut rows = include_str!("equivalents.tsv")
        .lines()
        .map(|line| line.split('\t').collect::<Vec<_>>());
    let id = relation.iri.strip_prefix(wdt::NAMESPACE.as_str());
    let Some(row) = rows.find(|row| id == Some(row[0])) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for (vocabulary, cell, namespaces) in [
        (Vocabulary::Schema, row[1], &schema::NAMESPACE[..]),
        (Vocabulary::Dbpedia, row[2], &[dbo::NAMESPACE]),
    ] {
        for entry in cell.split(' ').filter(|&entry| entry != "-") {
            let fit = match entry.chars().last() {
                Some('+') => Fit::Broader,
                Some('*') => Fit::Restricted,
                _ => Fit::Same,
            };
            let name = entry.trim_matches(['^', '+', '*']);
            found.extend(namespaces.iter().map(|namespace| {
                let form = Form {
                    property: NamedNode::new_unchecked([namespace.as_str(), name].concat()),
                    inverse: entry.starts_with('^'),
                };
                (vocabulary, fit, form)
            }));
        }
    }
    found
}

impl Forms {
    fn new(relation: &Relation, up: &Ties, down: &Ties) -> Self {
        let own = Form {
            property: NamedNode::new_unchecked(&relation.iri),
            inverse: false,
        };
        let table = equivalents(relation);
        let standard = Vocabulary::ALL.map(|wanted| {
            let mut entries = table.iter();
            entries
                .find(|&&(vocabulary, fit, _)| vocabulary == wanted && fit != Fit::Restricted)
                .map_or(&own, |(.., form)| form)
                .clone()
        });
        let listed = |wanted: Fit| -> BTreeSet<Form> {
            let entries = table.iter().filter(|&&(_, fit, _)| fit == wanted);
            entries.map(|(.., form)| form.clone()).collect()
        };
        let same = &listed(Fit::Same) | &BTreeSet::from([own]);
        let restricted = listed(Fit::Restricted);
        let broader = reach(&(&same | &listed(Fit::Broader)), up);
        let narrower = reach(&(&same | &restricted), down);
        let namespaces = [
            wdt::NAMESPACE,
            dbo::NAMESPACE,
            schema::NAMESPACE[0],
            schema::NAMESPACE[1],
        ];
        let is_own = |form: &&Form| {
            **form != standard[0]
                && !namespaces
                    .iter()
                    .any(|known| form.property.as_str().starts_with(known.as_str()))
        };
        Self {
            own: broader.iter().filter(is_own).cloned().collect(),
            same: &broader & &narrower,
            standard,
            broader,
            narrower,
            restricted,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::samples::{iri, relations, short, viewing};

    fn properties(id: &str, turtle: &str) -> Properties {
        viewing(turtle, |view| Properties::read(view, &relations(&[id])))
    }

    fn written(properties: &Properties, vocabulary: Vocabulary) -> Vec<String> {
        let forms = properties.written(RelationId::new(0), vocabulary);
        forms.map(|form| short(&form.property)).collect()
    }

    fn is_read(properties: &Properties, property: &str) -> bool {
        let mut forms = properties.readable();
        forms.any(|(_, form)| form.property == iri(property))
    }

    #[test]
    fn ties_among_public_terms_are_not_followed() {
        let properties = properties(
            "P19",
            "dbo:birthPlace rdfs:subPropertyOf foaf:based_near ; owl:equivalentProperty dbo:location .
             dbo:hometown rdfs:subPropertyOf schema:birthPlace .",
        );
        assert_eq!(written(&properties, Vocabulary::Wikidata), ["wdt:P19"]);
        assert!(!is_read(&properties, "dbo:location") && !is_read(&properties, "dbo:hometown"));
    }

    #[test]
    fn a_tie_that_names_a_term_of_the_users_or_of_wikidata_is_followed() {
        let properties = properties(
            "P19",
            "dbo:birthPlace rdfs:subPropertyOf ex:near . wdt:P19 rdfs:subPropertyOf foaf:based_near .
             dbo:hometown rdfs:subPropertyOf wdt:P19 .",
        );
        assert_eq!(
            written(&properties, Vocabulary::Wikidata),
            ["wdt:P19", "ex:near", "foaf:based_near"]
        );
        assert!(is_read(&properties, "dbo:hometown"));
    }

    #[test]
    fn a_broader_property_is_only_written_and_a_restricted_one_only_read() {
        for (id, form, read, unread) in [
            (
                "P131",
                "schema:containedInPlace",
                "wdt:P131",
                "schema:containedInPlace",
            ),
            (
                "P150",
                "schema:containsPlace",
                "wdt:P150",
                "schema:containsPlace",
            ),
            ("P86", "schema:composer", "schema:musicBy", "schema:author"),
            ("P361", "wdt:P361", "schema:isPartOf", "schema:hasPart"),
            ("P527", "wdt:P527", "schema:hasPart", "schema:isPartOf"),
        ] {
            let properties = properties(id, "");
            assert_eq!(written(&properties, Vocabulary::Schema), [form]);
            assert!(
                is_read(&properties, read) && !is_read(&properties, unread),
                "{id}"
            );
        }
    }

    #[test]
    fn a_rejection_in_a_restricted_property_is_one_of_the_relation() {
        let forms = properties("P86", "").restatements(&iri("schema:musicBy"));
        assert!(forms.iter().any(|form| form.property == iri("wdt:P86")));
    }
}
