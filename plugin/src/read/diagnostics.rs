//! What reading noticed, for a job's summary: what it skipped, and why there was nothing to work on.

use super::Input;
use super::texts::Text;
use crate::error::Result;
use crate::graph::view::View;
use crate::job::Job;
use crate::limits::DOCUMENT_BYTES;
use crate::notices::{Notice, Notices, counted};
use oxigraph::model::{NamedNode, Term};
use relweave_engine::Model;
use relweave_engine::corpus::{Document, EntityKind};
use relweave_engine::model::Kind;

pub struct Diagnostics {
    pub notices: Notices,
    /// How many names the graph has. None if every text was annotated, so that none were read.
    names: Option<usize>,
    /// If no text was found, a property that seems to hold some.
    other_text: Option<NamedNode>,
}

impl Diagnostics {
    pub fn read(
        view: View,
        texts: &[Text],
        names: Option<usize>,
        notices: Notices,
    ) -> Result<Self> {
        let other_text = texts.is_empty().then(|| likely_text_property(view));
        Ok(Self {
            notices,
            names,
            other_text: other_text.transpose()?.flatten(),
        })
    }
}

/// The property of the longest literal among a store's first quads, if it is as long as a sentence.
fn likely_text_property(view: View) -> Result<Option<NamedNode>> {
    let (mut longest, mut property) = (40, None);
    for quad in view.quads(None, None, None).take(10_000) {
        let quad = quad?;
        if let Term::Literal(text) = &quad.object
            && text.value().len() > longest
        {
            (longest, property) = (text.value().len(), Some(quad.predicate));
        }
    }
    Ok(property)
}

/// Says why a job had nothing to work on: what was looked for, and what was found.
pub fn why_idle(input: &Input, job: &Job, model: &Model) -> String {
    if model.manifest().kind == Kind::Rules {
        return format!(
            "the model has only rules, and they derive nothing from the {} of its relations",
            counted(input.context.known.len(), "triple")
        );
    }
    let is_named = |entity: usize| input.documents.corpus.entities[entity] == EntityKind::Named;
    let has_entity = |document: &&Document| {
        document.topic.is_some()
            || document
                .mentions
                .iter()
                .any(|mention| is_named(mention.entity.index()))
    };
    let texts = counted(input.documents.texts.len(), "text");
    let linked = input
        .documents
        .corpus
        .documents
        .iter()
        .filter(has_entity)
        .count();
    let caution = "A name is not linked where nothing tells it from a namesake, an ordinary word or a longer name";
    match (
        input.documents.texts.len(),
        linked,
        &input.questions,
        input.diagnostics.names,
    ) {
        (0, ..) if input.diagnostics.notices.count(Notice::OversizedText) > 0 => format!(
            "every English text is longer than {} MiB; split them",
            DOCUMENT_BYTES >> 20
        ),
        (0, ..) if input.diagnostics.notices.count(Notice::ForeignText) > 0 => {
            "no text is in English, the one language that the model reads".into()
        }
        (0, ..) if job.documents.is_some() => {
            "the query for documents selected none with a text".into()
        }
        (0, ..) => format!(
            "found no text under schema:text, schema:articleBody, schema:abstract, dbo:abstract, dcterms:abstract or nif:isString. \
             For text under {}, select documents with a query that binds ?document and ?text",
            input
                .diagnostics
                .other_text
                .as_ref()
                .map_or("another property".into(), |property| format!(
                    "{property}, which the graph has"
                ))
        ),
        (_, _, Some(questions), _) if questions.is_empty() => {
            "the query for pairs gave no row with ?head and ?tail".into()
        }
        (_, 0, _, None) => {
            format!("found {texts} with annotations, but none that fits its text and has an IRI")
        }
        (_, 0, _, Some(names)) => format!(
            "found {texts} and {}, but no name in a text. Names are read from rdfs:label, skos:prefLabel, skos:altLabel, \
             schema:name, schema:alternateName and foaf:name. {caution}",
            counted(names, "name")
        ),
        (_, _, Some(_), _) => format!(
            "found {texts}, but no asked pair is in one of them, or in two that share an entity"
        ),
        _ => format!(
            "found {texts}, and entities in {linked}, but no two entities together. {caution}"
        ),
    }
}
