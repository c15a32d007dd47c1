//! Finds the documents and their texts.

use crate::error::Result;
use crate::graph::language::is_english_tag;
use crate::graph::view::{View, as_subject};
use crate::hash::content_iri;
use crate::limits::DOCUMENT_BYTES;
use crate::notices::{Notice, Notices, mentioned};
use crate::prose::Prose;
use crate::terms::{dbo, dc, dcterms, foaf, nif, owl, rw, schema};
use oxigraph::model::vocab::rdf;
use oxigraph::model::{Literal, NamedNode, NamedNodeRef, NamedOrBlankNode, Quad, Term};
use oxigraph::sparql::QuerySolutionIter;
use rustc_hash::FxHashSet;

/// From an entity to a text about it.
pub const ABSTRACTS: [NamedNodeRef; 4] = [
    schema::ABSTRACT[0],
    schema::ABSTRACT[1],
    dbo::ABSTRACT,
    dcterms::ABSTRACT,
];
/// From a document to its text.
pub const BODIES: [NamedNodeRef; 5] = [
    nif::IS_STRING,
    schema::TEXT[0],
    schema::TEXT[1],
    schema::ARTICLE_BODY[0],
    schema::ARTICLE_BODY[1],
];

/// From a document to what it is about.
pub const ABOUT: [NamedNodeRef; 3] = [schema::ABOUT[0], schema::ABOUT[1], foaf::PRIMARY_TOPIC];

/// From a document to its language.
const LANGUAGES: [NamedNodeRef; 6] = [
    schema::IN_LANGUAGE[0],
    schema::IN_LANGUAGE[1],
    dcterms::LANGUAGE,
    dc::LANGUAGE,
    nif::PREDOMINANT_LANGUAGE,
    nif::LANGUAGE,
];

/// Where a text is kept, which tells a later run how to see that it has changed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum TextLocation {
    /// It is the value of this property of the document.
    Property(NamedNode),
    /// The query for documents found it on another node.
    Elsewhere,
    /// The query for documents computed it, so it is not in the graph.
    Computed,
}

/// One text of a document. A document with several is read once for each.
#[derive(Clone)]
pub struct Text {
    pub node: NamedOrBlankNode,
    pub literal: Literal,
    pub location: TextLocation,
}

impl Text {
    /// The IRI of the text's document. A blank node is given one that is made from its text.
    pub fn document(&self) -> NamedNode {
        match &self.node {
            NamedOrBlankNode::NamedNode(iri) => iri.clone(),
            NamedOrBlankNode::BlankNode(_) => content_iri("document", [self.literal.value()]),
        }
    }

    /// What the model reads of the literal. The offsets of mentions and sentences count in this.
    pub fn prose(&self) -> Prose<'_> {
        Prose::of(self.literal.value())
    }

    pub fn is_under(&self, properties: &[NamedNodeRef]) -> bool {
        matches!(&self.location, TextLocation::Property(property) if properties.contains(&property.as_ref()))
    }

    pub fn is_abstract(&self) -> bool {
        self.is_under(&ABSTRACTS)
    }

    pub fn of(quad: Quad) -> Option<Self> {
        let literal = Literal::try_from(quad.object).ok()?;
        Some(Self {
            node: quad.subject,
            literal,
            location: TextLocation::Property(quad.predicate),
        })
    }
}

/// Whether a document's IRI is one that [`Text::document`] made for a blank node.
pub fn is_minted(document: &NamedNode) -> bool {
    document.as_str().starts_with(rw::NAMESPACE.as_str())
}

/// The texts of the selected documents, ordered by their content. Those that are not in English or
/// are too long are skipped with a notice.
pub fn texts(
    view: View,
    selection: Option<QuerySolutionIter>,
    notices: &mut Notices,
) -> Result<Vec<Text>> {
    let properties = [&BODIES[..], &ABSTRACTS].concat();
    let mut texts = match selection {
        None => all_texts(view, &properties)?,
        Some(rows) => selected(view, rows, &properties, notices)?,
    };
    texts.sort_by_cached_key(|text: &Text| {
        (
            text.document(),
            text.literal.to_string(),
            text.location.clone(),
        )
    });
    texts.dedup_by(|a, b| a.node == b.node && a.literal == b.literal);
    let foreign = foreign_documents(view)?;
    texts.retain(|text| {
        let english = text
            .literal
            .language()
            .map_or_else(|| !foreign.contains(&text.node), is_english_tag);
        let fits = text.literal.value().len() <= DOCUMENT_BYTES;
        if !english {
            notices.add(Notice::ForeignText, text.document());
        } else if !fits {
            notices.add(Notice::OversizedText, text.document());
        }
        english && fits
    });
    Ok(texts)
}

/// The texts of every document. The abstract of an ontology is not a document.
fn all_texts(view: View, properties: &[NamedNodeRef]) -> Result<Vec<Text>> {
    let ontologies = FxHashSet::from_iter(view.subjects(rdf::TYPE, owl::ONTOLOGY)?);
    let mut texts = Vec::new();
    for quad in view.with(properties) {
        texts.extend(Text::of(quad?).filter(|text| !ontologies.contains(&text.node)));
    }
    Ok(texts)
}

/// The code or name of the language that a term stands for, if the term shows it.
fn language_of(term: &Term) -> Option<&str> {
    let tag = match term {
        Term::Literal(tag) => tag.value().trim(),
        // Registries of languages end their IRIs in the ISO 639 code.
        Term::NamedNode(iri) => {
            let mut parts = iri.as_str().rsplit(['/', '#', ':']);
            parts
                .find(|part| !part.is_empty())
                .filter(|code| code.len() <= 3 && code.chars().all(char::is_alphabetic))?
        }
        Term::BlankNode(_) => return None,
    };
    (!tag.is_empty()).then_some(tag)
}

/// The documents that have stated languages, none of which is English.
fn foreign_documents(view: View) -> Result<FxHashSet<NamedOrBlankNode>> {
    let (mut foreign, mut english) = (FxHashSet::default(), FxHashSet::default());
    for quad in view.with(&LANGUAGES) {
        let quad = quad?;
        match language_of(&quad.object).map(is_english_tag) {
            Some(true) => _ = english.insert(quad.subject),
            Some(false) => _ = foreign.insert(quad.subject),
            None => {}
        }
    }
    Ok(&foreign - &english)
}

/// The texts that the rows bind to `?text` or, where they bind none, those of their `?document`.
fn selected(
    view: View,
    rows: QuerySolutionIter,
    properties: &[NamedNodeRef],
    notices: &mut Notices,
) -> Result<Vec<Text>> {
    let (mut texts, mut seen) = (Vec::new(), FxHashSet::default());
    for row in rows {
        let row = row?;
        let Some(document) = row.get("document") else {
            continue;
        };
        let Some(node) = as_subject(document) else {
            if seen.insert(document.clone()) {
                notices.add(Notice::NoText, mentioned(document));
            }
            continue;
        };
        if let Some(Term::Literal(literal)) = row.get("text") {
            let own = view
                .quads(Some(node), None, Some(literal.into()))
                .map(|quad| Ok(quad?.predicate));
            let location = match own.collect::<Result<Vec<_>>>()?.into_iter().min() {
                Some(property) => TextLocation::Property(property),
                None if view.has(None, None, Some(literal.into()))? => TextLocation::Elsewhere,
                None => TextLocation::Computed,
            };
            texts.push(Text {
                node: node.into_owned(),
                literal: literal.clone(),
                location,
            });
        } else if seen.insert(document.clone()) {
            let before = texts.len();
            for quad in properties
                .iter()
                .flat_map(|&property| view.quads(Some(node), Some(property), None))
            {
                texts.extend(Text::of(quad?));
            }
            if texts.len() == before {
                notices.add(Notice::NoText, document);
            }
        }
    }
    Ok(texts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::samples::viewing;

    fn read(turtle: &str) -> (usize, Notices) {
        let mut notices = Notices::default();
        let texts = viewing(turtle, |view| texts(view, None, &mut notices));
        (texts.len(), notices)
    }

    #[test]
    fn a_text_is_skipped_if_its_tag_or_else_its_document_says_that_it_is_foreign() {
        for (text, is_read) in [
            ("'A'", true),
            ("'A'@de", false),
            (
                "'A' ; nif:predLang <http://lexvo.org/id/iso639-3/deu>",
                false,
            ),
            (
                "'A' ; nif:predLang <http://lexvo.org/id/iso639-3/eng>",
                true,
            ),
            (
                "'A'@en ; nif:predLang <http://lexvo.org/id/iso639-3/deu>",
                true,
            ),
            ("'A' ; nif:lang <http://example.org/languages#fr>", false),
            ("'A' ; schema:inLanguage 'nb', 'en-GB'", true),
            ("'A' ; schema:inLanguage ex:Unknown", true),
        ] {
            let (count, notices) = read(&format!("ex:note nif:isString {text} ."));
            assert_eq!(count == 1, is_read, "{text}");
            assert_eq!(notices.count(Notice::ForeignText), 1 - count, "{text}");
        }
    }

    #[test]
    fn a_text_over_the_limit_is_skipped_and_named() {
        let full = "a".repeat(DOCUMENT_BYTES);
        let (count, notices) = read(&format!(
            "ex:full schema:text '{full}' . ex:over schema:text '{full}a' ."
        ));
        assert_eq!((count, notices.count(Notice::OversizedText)), (1, 1));
        assert!(notices.to_string().contains("/over>"));
    }

    #[test]
    fn an_ontology_is_no_document() {
        assert_eq!(read("ex:terms a owl:Ontology ; schema:abstract 'A' .").0, 0);
    }
}
