//! The documents of a job, in the form that the engine reads.

use super::texts::Text;
use oxigraph::model::Term;
use relweave_engine::corpus::{Corpus, DocumentId, EntityId, EntityKind, Mention};
use rustc_hash::FxHashSet;

/// The texts of a job, and the mentions that were found in them.
pub struct Documents {
    /// One for each document of the corpus, in the same order.
    pub texts: Vec<Text>,
    pub corpus: Corpus,
}

impl Documents {
    /// The node of each text in the graph, with the text's id in the corpus.
    pub fn nodes(&self) -> impl Iterator<Item = (Term, DocumentId)> {
        let nodes = self.texts.iter().map(|text| text.node.clone().into());
        nodes.zip((0..).map(DocumentId::new))
    }

    /// The entities that some document mentions with a digit.
    pub(super) fn numeric_entities(&self) -> FxHashSet<EntityId> {
        let mut numeric = FxHashSet::default();
        for document in &self.corpus.documents {
            for mention in &document.mentions {
                if document.text[mention.span.range()].contains(|c: char| c.is_ascii_digit()) {
                    numeric.insert(mention.entity);
                }
            }
        }
        numeric
    }

    /// How many documents have a topic or mention a named entity.
    pub(super) fn count_linked(&self) -> usize {
        let is_named =
            |mention: &Mention| self.corpus.entities[mention.entity.index()] == EntityKind::Named;
        let documents = self.corpus.documents.iter();
        documents
            .filter(|document| document.topic.is_some() || document.mentions.iter().any(is_named))
            .count()
    }
}
