//! Maps each relation of a model to the RDF properties that it is read from and written as.

use super::descriptions::Descriptions;
use super::marks::is_marked;
use super::public::is_all_public;
use crate::error::Result;
use crate::graph::entities::Entities;
use crate::graph::needs::{Need, Pattern};
use crate::graph::view::{View, as_iri};
use crate::terms::{dbo, owl, rw, schema, wdt};
use oxigraph::model::vocab::rdfs;
use oxigraph::model::{NamedNode, NamedNodeRef, Triple as RdfTriple};
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, IntoNeighbors, Reversed, Visitable, Walker};
use relweave_engine::Model;
use relweave_engine::corpus::{EntityId, EntityKind, RelationId, Triple};
use relweave_engine::model::Relation;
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

/// One way to write a relation in RDF: a property, with the relation's head as its subject or, if
/// `inverse`, as its object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Form {
    pub property: NamedNode,
    pub inverse: bool,
}

impl Form {
    /// Turns a head and a tail into a subject and an object, or the other way round.
    pub fn turn<T>(&self, a: T, b: T) -> (T, T) {
        if self.inverse { (b, a) } else { (a, b) }
    }

    /// The engine's triple for a subject and an object in this form.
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
    /// The form that each [`Vocabulary`] has for it.
    standard: [Form; 3],
    /// Those that say the same as the relation.
    pub same: BTreeSet<Form>,
    /// Those that follow from it, including `same`. These may be written.
    pub broader: BTreeSet<Form>,
    /// Those that it follows from, including `same`. These are read.
    narrower: BTreeSet<Form>,
    /// The narrower ones that mean the same, but take only some subjects.
    restricted: BTreeSet<Form>,
    /// The broader ones outside the three vocabularies, which are the user's own properties.
    own: BTreeSet<Form>,
    /// Whether a job that lists no properties writes it.
    is_wanted: bool,
    /// As in [`Relation::tails`].
    tails: Vec<EntityKind>,
}

/// The [`Forms`] of each relation of a model, and then of each described relation.
pub struct Properties {
    forms: Vec<Forms>,
    descriptions: Descriptions,
}

/// Whether a property is in the namespace of a built-in relation or of its equivalents.
pub(super) fn is_in_a_vocabulary(property: &NamedNode) -> bool {
    let namespaces = [wdt::NAMESPACE, rw::NAMESPACE, dbo::NAMESPACE].into_iter();
    namespaces
        .chain(schema::NAMESPACE)
        .any(|namespace| property.as_str().starts_with(namespace.as_str()))
}

/// A [`Form`] that can be copied: a property, and whether it is inverse.
type FormRef<'a> = (NamedNodeRef<'a>, bool);

/// Has an edge from each form to each that follows from it by one statement of the user's.
type Implications<'a> = DiGraphMap<FormRef<'a>, ()>;

/// The forms of `start`, and all that a path leads to from them.
fn reachable<'a, G>(graph: G, start: &'a BTreeSet<Form>) -> BTreeSet<Form>
where
    G: IntoNeighbors<NodeId = FormRef<'a>> + Visitable,
{
    let mut search = Dfs::empty(graph);
    search.stack = Vec::from_iter(start.iter().map(|it| (it.property.as_ref(), it.inverse)));
    let form = |(property, inverse): FormRef| Form {
        property: property.into(),
        inverse,
    };
    search.iter(graph).map(form).collect()
}

impl Properties {
    /// The predicates that map one property to another. [`Self::read`] looks at no others.
    pub const TIES: [NamedNodeRef<'static>; 3] = [
        owl::EQUIVALENT_PROPERTY,
        owl::INVERSE_OF,
        rdfs::SUB_PROPERTY_OF,
    ];

    pub const NEEDS: &[Need] = &[Need::Schema(Pattern::Properties(&Self::TIES))];

    /// Of these relations alone.
    pub fn read(view: View, relations: &[Relation]) -> Result<Self> {
        Self::with_descriptions(view, relations, Descriptions::default())
    }

    /// Of a model's relations and the described ones. If `only` lists any properties, the other
    /// described relations are left out.
    pub fn of_model(view: View, model: &Model, only: &[NamedNode]) -> Result<Self> {
        let (relations, described) = (&model.manifest().relations, model.manifest().described);
        let descriptions = Descriptions::read(view, relations, described.is_some(), only)?;
        Self::with_descriptions(view, relations, descriptions)
    }

    pub fn with_descriptions(
        view: View,
        relations: &[Relation],
        descriptions: Descriptions,
    ) -> Result<Self> {
        let mut statements = Vec::new();
        for quad in view.with(&Self::TIES) {
            let quad = quad?;
            if !is_all_public(&quad)
                && let (Some(a), Some(b)) = (as_iri(quad.subject.into()), as_iri(quad.object))
            {
                statements.push((a, quad.predicate, b));
            }
        }
        let mut implications = Implications::new();
        for (subject, predicate, object) in &statements {
            for inverse in [false, true] {
                let narrow = (subject.as_ref(), inverse);
                let broad = (object.as_ref(), inverse != (*predicate == owl::INVERSE_OF));
                implications.add_edge(narrow, broad, ());
                if *predicate != rdfs::SUB_PROPERTY_OF {
                    implications.add_edge(broad, narrow, ());
                }
            }
        }
        let mut all = Vec::new();
        for relation in relations {
            let mut forms = Forms::new(relation, &implications);
            forms.is_wanted = forms.is_wanted || is_marked(view, &forms.standard[0].property)?;
            all.push(forms);
        }
        for description in &descriptions.readable {
            all.push(Forms::described(&description.relation([]), &implications));
        }
        Ok(Self {
            forms: all,
            descriptions,
        })
    }

    pub fn descriptions(&self) -> &Descriptions {
        &self.descriptions
    }

    pub fn is_described(&self, relation: RelationId) -> bool {
        relation.index() + self.descriptions.readable.len() >= self.forms.len()
    }

    /// Whether a relation's tail may be of a kind. Its examples may give a described relation more.
    pub fn takes(&self, relation: RelationId, tail: EntityKind) -> bool {
        let tails = &self.forms[relation.index()].tails;
        tails.is_empty() || tails.contains(&tail)
    }

    pub fn all(&self) -> impl Iterator<Item = (RelationId, &Forms)> {
        self.forms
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
        &self.forms[relation.index()].standard[vocabulary as usize]
    }

    pub fn says_the_same(&self, relation: RelationId, property: &NamedNode) -> bool {
        self.forms[relation.index()]
            .same
            .iter()
            .any(|form| form.property == *property)
    }

    /// The forms that a job writes by default: the vocabulary's, and then the user's own. A
    /// relation that is written on request has none, unless the user has mapped or marked it.
    pub fn written(
        &self,
        relation: RelationId,
        vocabulary: Vocabulary,
    ) -> impl Iterator<Item = &Form> {
        let forms = &self.forms[relation.index()];
        let standard = forms.is_wanted.then(|| self.standard(relation, vocabulary));
        standard.into_iter().chain(&forms.own)
    }

    /// All forms that follow from a relation, and so may be written for it.
    pub fn implied_by(&self, relation: RelationId) -> impl Iterator<Item = &Form> {
        self.forms[relation.index()].broader.iter()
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

    /// The relations that are denied for two entities when this property is denied for them.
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

    /// Whether a property stands for a relation, or did in 0.1, which wrote the restricted ones.
    pub fn knows(&self, property: &NamedNode) -> bool {
        self.denied_with(property).next().is_some()
    }

    /// The triples that hold if this one does.
    pub fn stated_by(&self, accepted: &RdfTriple, entities: &Entities) -> Vec<Triple> {
        let Some(ends) = entities.ends(accepted) else {
            return Vec::new();
        };
        self.readable()
            .filter(|(_, form)| form.property == accepted.predicate)
            .map(|(relation, form)| form.numbered(relation, ends))
            .collect()
    }

    /// The triples that cannot hold if this one does not.
    pub fn ruled_out_by(&self, rejected: &RdfTriple, entities: &Entities) -> Vec<Triple> {
        let ends = entities.ends(rejected);
        self.denied_with(&rejected.predicate)
            .filter_map(|(relation, form)| Some(form.numbered(relation, ends?)))
            .collect()
    }

    /// The forms that a rejection of a triple of this property also rules out. `inverse` is
    /// relative to that property.
    pub fn restatements(&self, property: &NamedNode) -> BTreeSet<Form> {
        let mut found = BTreeSet::from([Form {
            property: property.clone(),
            inverse: false,
        }]);
        for (relation, given) in self.denied_with(property) {
            let same = self.forms[relation.index()].same.iter();
            found.extend(same.map(|form| Form {
                property: form.property.clone(),
                inverse: form.inverse != given.inverse,
            }));
        }
        found
    }
}

/// How a property in `equivalents.tsv` compares with its relation.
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
    fn new(relation: &Relation, implications: &Implications) -> Self {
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
        let broader = reachable(implications, &(&same | &listed(Fit::Broader)));
        let narrower = reachable(Reversed(implications), &(&same | &restricted));
        let is_own = |form: &&Form| **form != standard[0] && !is_in_a_vocabulary(&form.property);
        let own: BTreeSet<Form> = broader.iter().filter(is_own).cloned().collect();
        Self {
            is_wanted: !relation.on_request || !own.is_empty(),
            tails: relation.tails.clone(),
            own,
            same: &broader & &narrower,
            standard,
            broader,
            narrower,
            restricted,
        }
    }

    /// A described relation is read through the user's mappings, and written under its own IRI only.
    fn described(relation: &Relation, implications: &Implications) -> Self {
        let form = Form {
            property: NamedNode::new_unchecked(&relation.iri),
            inverse: false,
        };
        let alone = BTreeSet::from([form.clone()]);
        Self {
            standard: Vocabulary::ALL.map(|_| form.clone()),
            narrower: reachable(Reversed(implications), &alone),
            broader: alone.clone(),
            same: alone,
            restricted: BTreeSet::new(),
            own: BTreeSet::new(),
            is_wanted: true,
            tails: relation.tails.clone(),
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
    fn mappings_are_followed_through_inverses_and_circles() {
        let properties = properties(
            "P19",
            "ex:cradleOf owl:inverseOf wdt:P19 . ex:bornIn owl:inverseOf ex:cradleOf .
             ex:cradleOf rdfs:subPropertyOf ex:homeOf . ex:homeOf rdfs:subPropertyOf ex:hosts .
             ex:hosts rdfs:subPropertyOf ex:homeOf .",
        );
        let forms = properties.written(RelationId::new(0), Vocabulary::Wikidata);
        let forms = forms.map(|form| format!("{} {}", short(&form.property), form.inverse));
        assert_eq!(
            Vec::from_iter(forms).join(", "),
            "wdt:P19 false, ex:bornIn false, ex:cradleOf true, ex:homeOf true, ex:hosts true"
        );
        assert!(is_read(&properties, "ex:bornIn") && !is_read(&properties, "ex:hosts"));
    }

    #[test]
    fn a_relation_on_request_is_written_once_it_is_mapped_or_marked() {
        let mut relations = relations(&["P19"]);
        relations[0].on_request = true;
        for (turtle, expected) in [
            ("", &[][..]),
            ("ex:bornAtHomeIn rdfs:subPropertyOf wdt:P19 .", &[]),
            ("wdt:P19 a rw:Relation .", &["wdt:P19"]),
            (
                "ex:cradleOf owl:inverseOf wdt:P19 .",
                &["wdt:P19", "ex:cradleOf"],
            ),
        ] {
            let properties = viewing(turtle, |view| Properties::read(view, &relations));
            assert_eq!(written(&properties, Vocabulary::Wikidata), expected);
            assert_eq!(properties.implying(&iri("wdt:P19")).count(), 1);
        }
    }

    #[test]
    fn a_described_relation_is_read_through_its_mappings_and_written_alone() {
        let turtle =
            "ex:supplies a rw:Relation ; rdfs:label 'supplies' ; rdfs:subPropertyOf ex:knows .
            ex:buysFrom owl:inverseOf ex:supplies .";
        let properties = viewing(turtle, |view| {
            Properties::with_descriptions(view, &[], Descriptions::read(view, &[], true, &[])?)
        });
        assert_eq!(written(&properties, Vocabulary::Schema), ["ex:supplies"]);
        assert!(is_read(&properties, "ex:buysFrom") && !is_read(&properties, "ex:knows"));
    }

    #[test]
    fn no_property_of_the_table_means_the_same_as_two_relations() {
        let mut seen = BTreeSet::new();
        for line in include_str!("equivalents.tsv")
            .lines()
            .filter(|line| !line.starts_with('#'))
        {
            let cells = Vec::from_iter(line.split('\t'));
            assert_eq!(cells.len(), 3, "{line}");
            for (column, cell) in cells.into_iter().enumerate() {
                for entry in cell.split(' ').filter(|entry| !entry.ends_with(['+', '-'])) {
                    assert!(seen.insert((column, entry.trim_end_matches('*'))), "{line}");
                }
            }
        }
    }

    #[test]
    fn a_rejection_in_a_restricted_property_is_one_of_the_relation() {
        let forms = properties("P86", "").restatements(&iri("schema:musicBy"));
        assert!(forms.iter().any(|form| form.property == iri("wdt:P86")));
    }
}
