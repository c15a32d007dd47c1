//! Answers `rw:mention`: the entities, dates and numbers that a job would find in a text.

use super::call::{Row, SPAN};
use crate::error::{Error, Result};
use crate::graph::aliases::Aliases;
use crate::graph::entities::Entities;
use crate::graph::view::View;
use crate::limits::DOCUMENT_BYTES;
use crate::notices::{Notice, Notices};
use crate::read::texts::{Text, texts};
use crate::read::{Input, Linking, annotations};
use crate::terms::rw;
use oxigraph::model::{Literal, NamedNode, Term};
use oxigraph::sparql::CancellationToken;
use relweave_engine::corpus::Document;
use relweave_engine::link::Lexicon;

pub fn texts_of(view: View, document: &NamedNode) -> Result<Vec<Text>> {
    // A document that is a blank node gets an IRI made from its text, so it can only be found by
    // going through all texts.
    let is_blank = document.as_str().starts_with(rw::NAMESPACE.as_str());
    let query = format!("SELECT ?document {{ VALUES ?document {{ {document} }} }}");
    let selection = (!is_blank)
        .then(|| {
            view.select(
                "documents",
                &query,
                &["document"],
                &CancellationToken::new(),
            )
        })
        .transpose()?;
    let mut notices = Notices::default();
    let mut texts = texts(view, selection, &mut notices)?;
    texts.retain(|text| text.document() == *document);
    if texts.is_empty() && !is_blank && notices.count(Notice::OversizedText) > 0 {
        return Err(Error::TooLarge(format!(
            "the text of {document} is longer than {} MiB; split it",
            DOCUMENT_BYTES >> 20
        )));
    }
    Ok(texts)
}

/// Finds the mentions in these texts, without linking the rest of the store.
pub fn linked(view: View, texts: &[Text], lexicon: &Lexicon) -> Result<Vec<Row>> {
    let mut entities = Entities::new(Aliases::read(view)?);
    let mut linking = Linking {
        view,
        lexicon,
        entities: &mut entities,
        notices: &mut Notices::default(),
    };
    let (documents, _) = linking.documents(texts, annotations(view, texts, true)?)?;
    let linked = texts.iter().zip(&documents);
    Ok(linked
        .flat_map(|(text, document)| rows(text, document, &entities))
        .collect())
}

pub fn is_among(input: &Input, wanted: &NamedNode) -> bool {
    input
        .documents
        .texts
        .iter()
        .any(|text| text.document() == *wanted)
}

/// The mentions of a document of an input that is linked already.
pub fn among(input: &Input, wanted: &NamedNode) -> Vec<Row> {
    let linked = input
        .documents
        .texts
        .iter()
        .zip(&input.documents.corpus.documents);
    linked
        .filter(|(text, _)| text.document() == *wanted)
        .flat_map(|(text, document)| rows(text, document, &input.context.entities))
        .collect()
}

fn rows(text: &Text, document: &Document, entities: &Entities) -> Vec<Row> {
    let (name, prose, source) = (text.document(), text.prose(), text.literal.value());
    let mut mentions = document.mentions.clone();
    mentions.sort_unstable();
    let mut rows = Vec::new();
    // The last mention's start, in bytes and in code points.
    let (mut byte, mut start) = (0, 0);
    for mention in mentions {
        let found = prose.to_source(mention.span);
        start += source[byte..found.start].chars().count() as u64;
        byte = found.start;
        let quote = &source[found.range()];
        let span: [Term; 4] = [
            name.clone().into(),
            Literal::from(start).into(),
            Literal::from(start + quote.chars().count() as u64).into(),
            Literal::from(quote).into(),
        ];
        let entity = (rw::MENTION, entities.term(mention.entity).clone());
        rows.push(SPAN.into_iter().zip(span).chain([entity]).collect());
    }
    rows
}
