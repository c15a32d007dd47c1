//! Reads the properties that the user has marked `rw:Relation`, which a model extracts from their
//! labels and comments.

use super::constraints::object_kinds;
use super::marks::marked;
use crate::error::{Error, Result};
use crate::graph::language::is_english;
use crate::graph::names::NAMES;
use crate::graph::needs::{Need, Objects, Pattern, Role};
use crate::graph::view::{View, as_iri};
use crate::limits::DESCRIBED_RELATIONS;
use crate::terms::{rw, skos};
use oxigraph::model::vocab::rdfs;
use oxigraph::model::{NamedNode, NamedNodeRef, NamedOrBlankNode, Term};
use relweave_engine::corpus::EntityKind;
use relweave_engine::describe::description_text;
use relweave_engine::model::Relation;
use rustc_hash::FxHashSet;

/// The first of these that a property has gives its comment.
const COMMENTS: [NamedNodeRef; 2] = [rdfs::COMMENT, skos::DEFINITION];
const MARKED: Pattern = Pattern::Instances(&[rw::RELATION_CLASS]);

pub const NEEDS: &[Need] = &[
    Need::Schema(MARKED),
    Need::Ends(MARKED, Role::Relation),
    Need::Outgoing(Role::Relation, &NAMES, Objects::English),
    Need::Outgoing(Role::Relation, &COMMENTS, Objects::English),
];

/// What the graph says about one property.
#[derive(Clone, Debug)]
pub struct Description {
    pub property: NamedNode,
    /// The preferred label.
    pub label: String,
    /// All labels and the comment, as the model reads them.
    pub text: String,
    /// The kinds of object that its range allows. None if it has no range.
    pub range: Option<Vec<EntityKind>>,
}

/// The properties that are marked `rw:Relation`, and that a model has no column for.
#[derive(Default)]
pub struct Descriptions {
    /// In the order of their IRIs.
    pub readable: Vec<Description>,
    /// Those that have no English label, or are blank nodes.
    pub unlabelled: Vec<NamedOrBlankNode>,
    /// All of them, if the model cannot read descriptions.
    pub unread: Vec<NamedOrBlankNode>,
}

impl Descriptions {
    /// `columns` are the model's own relations. If `only` lists any properties, the others are left out.
    pub fn read(
        view: View,
        columns: &[Relation],
        reads_descriptions: bool,
        only: &[NamedNode],
    ) -> Result<Self> {
        let mut nodes = marked(view)?;
        nodes.retain(|node| match node {
            NamedOrBlankNode::NamedNode(iri) => {
                (only.is_empty() || only.contains(iri))
                    && columns.iter().all(|column| column.iri != iri.as_str())
            }
            NamedOrBlankNode::BlankNode(_) => only.is_empty(),
        });
        let mut found = Self::default();
        if !reads_descriptions {
            found.unread = nodes;
            return Ok(found);
        }
        if nodes.len() > DESCRIBED_RELATIONS {
            return Err(Error::TooLarge(format!(
                "{} properties are marked rw:Relation, and one job takes up to {DESCRIBED_RELATIONS}; mark fewer, or choose some with --property",
                nodes.len()
            )));
        }
        for node in nodes {
            let description = as_iri(node.clone().into()).map(|iri| Description::read(view, &iri));
            match description.transpose()?.flatten() {
                Some(description) => found.readable.push(description),
                None => found.unlabelled.push(node),
            }
        }
        Ok(found)
    }
}

impl Description {
    /// None if the property has no English label.
    pub fn read(view: View, property: &NamedNode) -> Result<Option<Self>> {
        let labels = labels(view, property)?;
        (!labels.is_empty())
            .then(|| Self::with_labels(view, property, &labels))
            .transpose()
    }

    /// `labels` must not be empty.
    pub fn with_labels(view: View, property: &NamedNode, labels: &[String]) -> Result<Self> {
        let mut comment = None;
        for source in COMMENTS {
            let comments = english(view, property, source)?;
            comment = comment.or((!comments.is_empty()).then(|| comments.join(" ")));
        }
        let words = Vec::from_iter(labels.iter().map(|label| as_words(label)));
        let words = Vec::from_iter(words.iter().map(String::as_str));
        Ok(Self {
            property: property.clone(),
            label: labels[0].clone(),
            text: description_text(&words, comment.as_deref()),
            range: object_kinds(view, property)?,
        })
    }

    /// Without a range, it takes named entities and the `example_tails`.
    pub fn relation(&self, example_tails: impl IntoIterator<Item = EntityKind>) -> Relation {
        let mut tails = match &self.range {
            Some(range) => range.clone(),
            None => example_tails
                .into_iter()
                .chain([EntityKind::Named])
                .collect(),
        };
        tails.sort_unstable();
        tails.dedup();
        Relation {
            name: self.property.as_str().into(),
            iri: self.property.as_str().into(),
            label: self.label.clone(),
            tails,
            on_request: false,
        }
    }
}

/// A property's English names, each once, with the preferred one first.
pub fn labels(view: View, property: &NamedNode) -> Result<Vec<String>> {
    let (mut labels, mut seen) = (Vec::new(), FxHashSet::default());
    for source in NAMES {
        labels.extend(english(view, property, source)?);
    }
    labels.retain(|label| seen.insert(label.to_lowercase()));
    Ok(labels)
}

/// The English or untagged values of one of a property's annotations, in order and on one line each.
fn english(view: View, property: &NamedNode, annotation: NamedNodeRef) -> Result<Vec<String>> {
    let one_line = |value| match value {
        Term::Literal(text) if is_english(&text) => {
            Some(Vec::from_iter(text.value().split_whitespace()).join(" "))
        }
        _ => None,
    };
    let values = view.objects(property, &[annotation])?.into_iter();
    let mut values = Vec::from_iter(values.filter_map(one_line).filter(|text| !text.is_empty()));
    values.sort_unstable();
    values.dedup();
    Ok(values)
}

/// Splits a label that is written as an identifier, such as `isSupplierOf` or `is_supplier_of`.
fn as_words(label: &str) -> String {
    if label.contains(' ') {
        return label.into();
    }
    let letters = Vec::from_iter(label.replace('_', " ").chars());
    let mut words = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let is_lower = |at: usize| letters.get(at).is_some_and(|letter| letter.is_lowercase());
        if at > 0 && letter.is_uppercase() && is_lower(at - 1) && is_lower(at + 1) {
            words.push(' ');
            words.extend(letter.to_lowercase());
        } else {
            words.push(letter);
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::samples::{iri, relations, viewing};
    use EntityKind::{Date, Named, Number};

    fn read(turtle: &str) -> Descriptions {
        viewing(turtle, |view| {
            Descriptions::read(view, &relations(&["P19"]), true, &[])
        })
    }

    #[test]
    fn the_text_has_the_english_labels_and_then_the_comment() {
        let found = read(
            "ex:p a rw:Relation ; rdfs:label 'supplies'@en-GB , 'beliefert'@de ;
               skos:altLabel 'sellsTo' , 'Supplies' , 'is_vendor_of' , 'ships mRNA to' ;
               rdfs:comment '''sells goods
                 to the object''' , 'verkauft'@de ; skos:definition 'unused' .",
        );
        assert_eq!(
            found.readable[0].text,
            "supplies, is vendor of, sells to, ships mRNA to: sells goods to the object"
        );
    }

    #[test]
    fn a_relation_needs_an_iri_and_an_english_label_unless_the_model_has_it() {
        let found = read(
            "ex:a a rw:Relation ; rdfs:label 'beliefert'@de , ' ' ; rdfs:comment 'sells to' .
             [] a rw:Relation ; rdfs:label 'supplies' . wdt:P19 a rw:Relation .",
        );
        assert_eq!((found.readable.len(), found.unlabelled.len()), (0, 2));
    }

    #[test]
    fn the_range_or_else_the_examples_give_the_kinds_of_tail() {
        for (schema, tails) in [
            ("", &[Named, Date][..]),
            ("; rdfs:range owl:Thing", &[Named, Date]),
            ("; rdfs:range schema:Organization", &[Named]),
            ("; a owl:ObjectProperty", &[Named]),
            ("; a owl:DatatypeProperty", &[Date, Number]),
            ("; rdfs:range xsd:gYear", &[Date]),
            ("; rdfs:range schema:Date", &[Date]),
            ("; rdfs:range xsd:nonNegativeInteger", &[Number]),
            ("; rdfs:range schema:Integer", &[Number]),
            (
                "; rdfs:range [ owl:unionOf (xsd:decimal ex:Sum) ]",
                &[Named, Number],
            ),
            ("; rdfs:range xsd:string", &[]),
        ] {
            for property in ["ex:p", "dbo:p"] {
                let found = read(&format!(
                    "{property} a rw:Relation ; rdfs:label 'p' {schema} ."
                ));
                let relation = found.readable[0].relation([Date]);
                assert_eq!(relation.tails, tails, "{property} {schema}");
            }
        }
    }

    #[test]
    fn too_many_are_refused_unless_the_job_chooses_some() {
        let one = |number| format!("ex:p{number} a rw:Relation ; rdfs:label 'p' .");
        let turtle = String::from_iter((0..=DESCRIBED_RELATIONS).map(one));
        viewing(&turtle, |view| {
            let all = Descriptions::read(view, &[], true, &[]);
            assert!(matches!(all, Err(Error::TooLarge(_))));
            let chosen = Descriptions::read(view, &[], true, &[iri("ex:p7")])?;
            assert_eq!(chosen.readable.len(), 1);
            Ok(())
        });
    }
}
