//! Builds the nodes for cited sentences, and for the versions of the documents that they come from.

use super::node::{Content, Node};
use crate::graph::entities::Entities;
use crate::hash::hash;
use crate::job::Job;
use crate::prose::{PAGE_MARK, has_pages};
use crate::read::Input;
use crate::read::texts::{Text, TextLocation};
use crate::terms::{oa, rw};
use oxigraph::model::vocab::{rdf, xsd};
use oxigraph::model::{Literal, LiteralRef, NamedNode, Term};
use rayon::prelude::*;
use relweave_engine::corpus::{ByteSpan, Document, DocumentId};
use relweave_engine::link::{Value, values};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A passage as users see it. The offsets count code points, and the end is exclusive.
pub struct Quote<'a> {
    pub document: NamedNode,
    pub start: u64,
    pub end: u64,
    pub text: &'a str,
    /// The page on which it starts, if the text has pages.
    pub page: Option<u64>,
}

pub type DocumentSpan = (DocumentId, ByteSpan);

/// The quote for each span. Bytes of the prose become code points of the literal, in one pass over each document.
pub fn quotes(texts: &[Text], mut spans: Vec<DocumentSpan>) -> FxHashMap<DocumentSpan, Quote<'_>> {
    spans.par_sort_unstable();
    spans.dedup();
    let of_document = |spans: &[DocumentSpan]| {
        let source = &texts[spans[0].0.index()];
        let (text, document) = (source.literal.value(), source.document());
        let (prose, is_paged) = (source.prose(), has_pages(text));
        let (mut byte, mut start, mut page) = (0, 0, 0);
        let quote = |&span: &DocumentSpan| {
            let found = prose.to_source(span.1);
            let passed = &text[std::mem::replace(&mut byte, found.start)..found.start];
            start += passed.chars().count() as u64;
            page += passed.matches(PAGE_MARK).count() as u64;
            let text = &text[found.range()];
            (
                span,
                Quote {
                    document: document.clone(),
                    start,
                    end: start + text.chars().count() as u64,
                    text,
                    page: is_paged.then_some(page.max(1)),
                },
            )
        };
        spans.iter().map(quote).collect::<Vec<_>>()
    };
    spans
        .par_chunk_by(|a, b| a.0 == b.0)
        .flat_map_iter(of_document)
        .collect()
}

/// The node for a quote, as a Web Annotation target with a position and a quote selector.
pub fn passage(quote: &Quote, version: Arc<Node>) -> Arc<Node> {
    let position = Content::default()
        .value(rdf::TYPE, oa::POSITION_SELECTOR)
        .value(oa::START, Literal::from(quote.start))
        .value(oa::END, Literal::from(quote.end));
    let words = Content::default()
        .value(rdf::TYPE, oa::QUOTE_SELECTOR)
        .value(oa::EXACT, Literal::from(quote.text));
    Content::default()
        .value(oa::HAS_SOURCE, quote.document.clone())
        .children(
            oa::HAS_SELECTOR,
            [position.named("position"), words.named("quote")],
        )
        .values(rw::PAGE, quote.page.map(Literal::from))
        .child(rw::VERSION, version)
        .named("passage")
}

/// The units or currencies with which a passage gives the number `object`.
pub fn units(passage: &Node, object: &Term) -> BTreeSet<&'static str> {
    match (object, passage.find(oa::EXACT)) {
        (Term::Literal(number), Some(Term::Literal(quote)))
            if number.datatype() == xsd::DECIMAL =>
        {
            let unit = |(_, value)| match value {
                Value::Amount(own, unit) if own == number.value() => Some(unit),
                _ => None,
            };
            values(quote.value()).into_iter().filter_map(unit).collect()
        }
        _ => BTreeSet::new(),
    }
}

pub fn text_hash<'a>(text: impl Into<LiteralRef<'a>>) -> Literal {
    let text = text.into();
    hash([text.value(), text.language().unwrap_or_default()]).into()
}

/// The terms that a document mentions, under all their aliases.
pub fn mentioned(document: &Document, entities: &Entities) -> FxHashSet<Term> {
    let ids = document
        .mentions
        .iter()
        .map(|mention| mention.entity)
        .chain(document.topic.iter().map(|topic| topic.entity));
    let ids: FxHashSet<_> = ids.collect();
    ids.into_iter()
        .flat_map(|id| {
            entities
                .iris(id)
                .iter()
                .cloned()
                .map(Term::from)
                .chain([entities.term(id).clone()])
        })
        .collect()
}

/// A hash of a document's entities, by which a later run sees that its links have changed.
pub fn entity_hash(mentioned: &FxHashSet<Term>) -> Literal {
    let mut terms: Vec<String> = mentioned.iter().map(Term::to_string).collect();
    terms.sort_unstable();
    hash(terms).into()
}

/// A version node for each document: where its text was, and which entities were found in it.
pub fn versions(input: &Input, job: &Job) -> Vec<Arc<Node>> {
    let selection = |computes: bool| {
        let query = Literal::from(job.documents.as_deref()?);
        let content = Content::default()
            .value(rdf::TYPE, rw::SELECTION_CLASS)
            .value(rdf::VALUE, query);
        Some(content.flag(rw::COMPUTED, computes).named("selection"))
    };
    let (finding, computing) = (selection(false), selection(true));
    let version = |(text, document): (&Text, &Document)| {
        let content = Content::default()
            .value(rw::DOCUMENT, text.document())
            .value(rw::TEXT_HASH, text_hash(&text.literal))
            .value(
                rw::ENTITY_HASH,
                entity_hash(&mentioned(document, &input.context.entities)),
            )
            .values(rw::FROM_GRAPH, input.context.graphs.iter().cloned());
        match &text.location {
            TextLocation::Property(property) if text.node.is_named_node() => {
                content.value(rw::TEXT_PROPERTY, property.clone())
            }
            // Here and below, the text cannot be looked up from the document's IRI, so the version
            // keeps a copy.
            TextLocation::Property(_) => content.value(rw::TEXT, text.literal.clone()),
            TextLocation::Elsewhere => content
                .value(rw::TEXT, text.literal.clone())
                .children(rw::SELECTION, finding.clone()),
            TextLocation::Computed => content
                .value(rw::TEXT, text.literal.clone())
                .flag(rw::COMPUTED, true)
                .children(rw::SELECTION, computing.clone()),
        }
        .named("version")
    };
    let documents = input
        .documents
        .texts
        .par_iter()
        .zip(&input.documents.corpus.documents);
    documents.map(version).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_has_the_units_that_its_sentence_gives_it() {
        let text = "Its 40 shops, 5 km apart, took €1.2bn in 1999, up 5 per cent.";
        let document = NamedNode::new_unchecked("urn:note");
        let quote = Quote {
            document: document.clone(),
            start: 0,
            end: 61,
            page: None,
            text,
        };
        let passage = passage(&quote, Node::bare(document));
        for (number, wanted) in [
            ("1200000000", &["EUR"][..]),
            ("5", &["%", "km"]),
            ("40", &[]),
            ("7", &[]),
        ] {
            let object = Literal::new_typed_literal(number, xsd::DECIMAL).into();
            assert_eq!(Vec::from_iter(units(&passage, &object)), wanted, "{number}");
        }
    }
}
