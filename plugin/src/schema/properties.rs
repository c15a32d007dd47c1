//! Ties each relation of a model to the properties that it is read from and written as.

use crate::error::Result;
use crate::read::entities::Entities;
use crate::read::view::{View, as_iri};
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

    pub fn read(view: View, relations: &[Relation]) -> Result<Self> {
        let (mut up, mut down) = (Ties::default(), Ties::default());
        for quad in view.with(&Self::TIES) {
            let quad = quad?;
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

    /// The triples that cannot hold if this one does not.
    pub fn ruled_out_by(&self, rejected: &RdfTriple, entities: &Entities) -> Vec<Triple> {
        let ends = entities.ends(rejected);
        self.implying(&rejected.predicate)
            .filter_map(|(relation, form)| Some(form.numbered(relation, ends?)))
            .collect()
    }

    /// The forms in which a property's claim may have been written, relative to that property.
    pub fn restatements(&self, property: &NamedNode) -> BTreeSet<Form> {
        let mut found = BTreeSet::from([Form {
            property: property.clone(),
            inverse: false,
        }]);
        for (relation, given) in self.implying(property) {
            let same = self.0[relation.index()].same.iter();
            found.extend(same.map(|form| Form {
                property: form.property.clone(),
                inverse: form.inverse != given.inverse,
            }));
        }
        found
    }
}

impl Forms {
    fn new(relation: &Relation, up: &Ties, down: &Ties) -> Self {
        let own = Form {
            property: NamedNode::new_unchecked(&relation.iri),
            inverse: false,
        };
        let mut standard = [own.clone(), own.clone(), own.clone()];
        let (mut same, mut implied) = (BTreeSet::from([own]), BTreeSet::new());
        let mut rows = include_str!("equivalents.tsv")
            .lines()
            .map(|line| line.split('\t').collect::<Vec<_>>());
        let row =
            rows.find(|row| relation.iri.strip_prefix(wdt::NAMESPACE.as_str()) == Some(row[0]));
        for (column, namespaces) in [(1, &schema::NAMESPACE[..]), (2, &[dbo::NAMESPACE])] {
            let Some(cell) = row
                .as_ref()
                .map(|row| row[column])
                .filter(|&cell| cell != "-")
            else {
                continue;
            };
            let forms = namespaces.iter().map(|namespace| Form {
                property: NamedNode::new_unchecked(format!(
                    "{}{}",
                    namespace.as_str(),
                    cell.trim_matches(['^', '+'])
                )),
                inverse: cell.starts_with('^'),
            });
            let forms: Vec<Form> = forms.collect();
            standard[column] = forms[0].clone();
            if cell.ends_with('+') {
                &mut implied
            } else {
                &mut same
            }
            .extend(forms);
        }
        let (broader, narrower) = (reach(&(&same | &implied), up), reach(&same, down));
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
        }
    }
}
