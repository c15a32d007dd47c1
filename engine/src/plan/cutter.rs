//! Builds a document's windows from its tokens, at the places that `cuts.rs` chooses.

use super::cuts;
use super::pieces::{Boundary, Piece, pieces};
use super::window::{Framing, Marker, Role, Sentence, Slot, Window};
use super::window_index::WindowIndex;
use crate::corpus::{Corpus, Document, DocumentId, EntityId, Mention, Topic};
use crate::error::Error;
use crate::progress::{Progress, Stage};
use rayon::prelude::*;
use tokenizers::Tokenizer;

/// Cuts documents into windows.
pub struct Cutter {
    tokenizer: Tokenizer,
    framing: Framing,
}

impl Cutter {
    pub fn new(mut tokenizer: Tokenizer, framing: Framing) -> Result<Self, Error> {
        tokenizer
            .with_padding(None)
            .with_truncation(None)
            .map_err(Error::Tokenizer)?;
        // A literal "[SEP]" in a document is text, not a signal to the encoder.
        tokenizer.set_encode_special_tokens(true);
        Ok(Self { tokenizer, framing })
    }

    #[tracing::instrument(name = "plan", skip_all, fields(documents = corpus.documents.len()))]
    pub fn window_index(
        &self,
        corpus: &Corpus,
        progress: &dyn Progress,
    ) -> Result<WindowIndex, Error> {
        progress.begin(Stage::Plan, corpus.documents.len());
        let cut = |(index, document): (usize, &Document)| {
            progress.advance(1)?;
            self.windows(DocumentId::new(index), document)
        };
        let windows = corpus.documents.par_iter().enumerate().map(cut);
        let windows = windows.collect::<Result<Vec<_>, Error>>()?;
        Ok(WindowIndex::new(
            windows.into_iter().flatten().collect(),
            &corpus.entities,
        ))
    }

    /// A document's windows. Those with fewer than two entities are left out, because no path can
    /// use them.
    pub fn windows(&self, id: DocumentId, document: &Document) -> Result<Vec<Window>, Error> {
        let pieces = pieces(
            &self.tokenizer,
            &self.framing,
            &document.text,
            &document.mentions,
        )?;
        let heading = match &document.topic {
            Some(topic) => self.heading(topic)?,
            None => Vec::new(),
        };
        let max_tokens = self.framing.most_tokens - 2 - heading.len();
        // The further a pronoun is from the heading, the less reliably the model resolves it to the
        // topic. So windows with a heading are cut shorter.
        let max_tokens_when_cut = if heading.is_empty() {
            max_tokens
        } else {
            max_tokens / 2
        };
        let topic = document.topic.as_ref().map(|topic| topic.entity);
        Ok(cuts::windows(&pieces, max_tokens, max_tokens_when_cut)
            .into_iter()
            .map(|range| {
                let body = match &pieces[range] {
                    [body @ .., last] if Some(last.token) == self.framing.break_token => body,
                    body => body,
                };
                let heading = if opens_with(body, topic) {
                    &[]
                } else {
                    &heading[..]
                };
                self.window(id, document, heading, body)
            })
            .filter(|window| window.entities.len() > 1)
            .collect())
    }

    /// The framed tokens of a text that has no mentions, up to `most_tokens`.
    pub fn plain_tokens(&self, text: &str, most_tokens: usize) -> Result<Vec<u32>, Error> {
        let encoding = self
            .tokenizer
            .encode(text, false)
            .map_err(Error::Tokenizer)?;
        let room = most_tokens.min(self.framing.most_tokens) - 2;
        let words = &encoding.get_ids()[..encoding.len().min(room)];
        Ok([
            &[self.framing.start_token],
            words,
            &[self.framing.end_token],
        ]
        .concat())
    }

    /// The topic's name and a colon, to put before a window that does not start with the topic.
    fn heading(&self, topic: &Topic) -> Result<Vec<Piece>, Error> {
        let mention = Mention {
            span: (0..topic.name.len()).into(),
            entity: topic.entity,
        };
        let mut pieces = pieces(
            &self.tokenizer,
            &self.framing,
            &format!("{}:", topic.name),
            &[mention],
        )?;
        pieces.truncate(self.framing.most_tokens / 4);
        Ok(pieces)
    }

    fn window(
        &self,
        id: DocumentId,
        document: &Document,
        heading: &[Piece],
        body: &[Piece],
    ) -> Window {
        let pieces = || heading.iter().chain(body);
        let mut entities: Vec<EntityId> = pieces().filter_map(|piece| piece.marks).collect();
        entities.sort_unstable();
        entities.dedup();
        let (mut tokens, mut roles) = (vec![self.framing.start_token], vec![Role::Plain]);
        let mut markers = Vec::<Marker>::new();
        for piece in pieces() {
            let mut role = piece.role;
            if let Some(entity) = piece.marks {
                let slot = Slot(entities.partition_point(|&other| other < entity));
                if markers.first().is_none_or(|lead| lead.slot == slot) {
                    role = Role::LeadMarker;
                } else if markers.iter().any(|earlier| earlier.slot == slot) {
                    role = Role::LaterMarker;
                }
                markers.push(Marker {
                    token: tokens.len(),
                    slot,
                });
            }
            tokens.push(piece.token);
            roles.push(role);
        }
        tokens.push(self.framing.end_token);
        roles.push(Role::Plain);
        let mut next = 1 + heading.len();
        let sentences = by_sentence(body)
            .map(|sentence| {
                next += sentence.len();
                Sentence {
                    span: (sentence[0].span.start..sentence[sentence.len() - 1].span.end).into(),
                    tokens: next - sentence.len()..next,
                }
            })
            .collect();
        Window {
            document: id,
            topic: document.topic.as_ref().map(|topic| topic.entity),
            tokens,
            roles,
            markers,
            entities,
            sentences,
        }
    }
}

fn by_sentence(pieces: &[Piece]) -> impl Iterator<Item = &[Piece]> {
    pieces.chunk_by(|_, next| next.boundary < Boundary::Sentence)
}

/// Whether the first sentence mentions the topic.
fn opens_with(body: &[Piece], topic: Option<EntityId>) -> bool {
    by_sentence(body)
        .take(1)
        .flatten()
        .any(|piece| piece.marks == topic)
}
