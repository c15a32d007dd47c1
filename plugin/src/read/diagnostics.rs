//! What reading noticed, for a job's summary: what it skipped, and why there was nothing to work on.

use super::documents::Documents;
use crate::error::Result;
use crate::graph::view::View;
use crate::job::Job;
use crate::limits::DOCUMENT_BYTES;
use crate::notices::{Notice, Notices, counted};
use oxigraph::model::{NamedNode, Term};
use relweave_engine::plan::Question;

pub struct Diagnostics {
    pub notices: Notices,
    /// How many names the graph has. None if every text was annotated, so that no names were read.
    name_count: Option<usize>,
    /// If no text was found, a property that seems to hold texts.
    likely_text_property: Option<NamedNode>,
}

impl Diagnostics {
    pub fn read(
        view: View,
        documents: &Documents,
        name_count: Option<usize>,
        notices: Notices,
    ) -> Result<Self> {
        let has_no_text = documents.texts.is_empty();
        let property = has_no_text.then(|| likely_text_property(view));
        Ok(Self {
            notices,
            name_count,
            likely_text_property: property.transpose()?.flatten(),
        })
    }

    /// Explains to the user why the documents gave no pair of entities to read.
    pub fn why_no_pairs(
        &self,
        documents: &Documents,
        questions: Option<&[Question]>,
        job: &Job,
    ) -> String {
        if documents.texts.is_empty() {
            return self.why_no_texts(job);
        }
        let texts = counted(documents.texts.len(), "text");
        let caution = "A name is not linked where nothing tells it from a namesake, an ordinary word or a longer name";
        match (questions, documents.count_linked(), self.name_count) {
            (Some([]), ..) => "the query for pairs gave no row with ?head and ?tail".into(),
            (_, 0, None) => {
                format!(
                    "found {texts} with annotations, but none that fits its text and has an IRI"
                )
            }
            (_, 0, Some(names)) => format!(
                "found {texts} and {}, but no name in a text. Names are read from rdfs:label, skos:prefLabel, skos:altLabel, \
                 schema:name, schema:alternateName and foaf:name. {caution}",
                counted(names, "name")
            ),
            (Some(_), ..) => format!(
                "found {texts}, but no asked pair is in one of them, or in two that share an entity"
            ),
            (None, linked, _) => format!(
                "found {texts}, and entities in {linked}, but no two entities together. {caution}"
            ),
        }
    }

    fn why_no_texts(&self, job: &Job) -> String {
        if self.notices.count(Notice::OversizedText) > 0 {
            let limit = DOCUMENT_BYTES >> 20;
            format!("every English text is longer than {limit} MiB; split them")
        } else if self.notices.count(Notice::ForeignText) > 0 {
            "no text is in English, the one language that the model reads".into()
        } else if job.documents.is_some() {
            "the query for documents selected none with a text".into()
        } else {
            let property = match &self.likely_text_property {
                Some(property) => format!("{property}, which the graph has"),
                None => "another property".into(),
            };
            format!(
                "found no text under schema:text, schema:articleBody, schema:abstract, dbo:abstract, dcterms:abstract or nif:isString. \
                 For text under {property}, select documents with a query that binds ?document and ?text"
            )
        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::samples::{iri, viewing};

    #[test]
    fn the_property_of_the_longest_sentence_is_suggested_for_texts() {
        let sentence = "The ferry to the islands leaves at seven every morning.";
        let turtle = format!("ex:a ex:note '{sentence}' ; ex:body '{sentence} {sentence}' .");
        assert_eq!(viewing(&turtle, likely_text_property), Some(iri("ex:body")));
        assert_eq!(viewing("ex:a ex:code 'A1' .", likely_text_property), None);
    }
}
