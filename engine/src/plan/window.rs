//! A window is as much of a document as the encoder reads at once, with a marker token before
//! each mention. `cuts.rs` says where windows begin and end.

use super::{WindowIndex, cuts};
use crate::corpus::{ByteSpan, Corpus, Document, DocumentId, EntityId, Mention, Topic};
use crate::error::Error;
use crate::link::{has_full_stop, sentences};
use crate::progress::{Progress, Stage};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use tokenizers::Tokenizer;

/// What may stand before the name that a paragraph opens with.
const BEFORE_SUBJECT: [&str; 4] = ["", "The", "A", "An"];
/// A line of up to this many words, with no full stop, is a heading.
const MOST_HEADING_WORDS: usize = 8;

/// What a token is, beyond its spelling. The encoder has an embedding for each role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Plain,
    /// Starts with a capital, which an uncased encoder would not see.
    Capitalised,
    InMention,
    /// Marks a mention of the window's first entity.
    LeadMarker,
    FirstMarker,
    LaterMarker,
}

impl Role {
    pub const COUNT: usize = Self::LaterMarker as usize + 1;
}

/// An entity's position in [`Window::entities`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot(pub usize);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Marker {
    pub token: usize,
    pub slot: Slot,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sentence {
    pub span: ByteSpan,
    pub tokens: Range<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Window {
    pub document: DocumentId,
    /// What the graph says that its document is about.
    pub topic: Option<EntityId>,
    pub tokens: Vec<u32>,
    pub roles: Vec<Role>,
    pub markers: Vec<Marker>,
    /// In ascending order.
    pub entities: Vec<EntityId>,
    pub sentences: Vec<Sentence>,
}

impl Window {
    pub fn slot(&self, entity: EntityId) -> Option<Slot> {
        self.entities.binary_search(&entity).ok().map(Slot)
    }

    /// The entity that is mentioned first.
    pub fn lead(&self) -> Option<EntityId> {
        self.markers
            .first()
            .map(|marker| self.entities[marker.slot.0])
    }

    pub(crate) fn markers_of(&self, slot: Slot) -> impl Iterator<Item = usize> {
        self.markers
            .iter()
            .filter(move |marker| marker.slot == slot)
            .map(|marker| marker.token)
    }
}

/// How an encoder wants its input framed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Framing {
    pub most_tokens: usize,
    pub start_token: u32,
    pub end_token: u32,
    pub marker_token: u32,
    /// Follows a paragraph, and a line that ends without a full stop, since a tokenizer may drop line
    /// breaks. A model of format 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub break_token: Option<u32>,
}

impl Framing {
    /// Below this, a window has no room for a heading and a sentence.
    pub const FEWEST_TOKENS: usize = 32;
}

/// How good a place the start of a token is for a cut.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Boundary {
    None,
    Word,
    Sentence,
    Paragraph,
    /// A paragraph that is a heading or opens with a name, and so does not lean on the one before it.
    Subject,
}

/// A token of a document.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub token: u32,
    role: Role,
    span: ByteSpan,
    pub boundary: Boundary,
    /// For a marker, its entity.
    pub marks: Option<EntityId>,
}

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

    /// The windows that hold two entities or more. No other can be part of a reasoning path.
    pub fn windows(&self, id: DocumentId, document: &Document) -> Result<Vec<Window>, Error> {
        let pieces = self.pieces(&document.text, &document.mentions)?;
        let heading = match &document.topic {
            Some(topic) => self.heading(topic)?,
            None => Vec::new(),
        };
        let room = self.framing.most_tokens - 2 - heading.len();
        // The model takes "she" for the topic less surely, the further away the heading is.
        let room_when_cut = if heading.is_empty() { room } else { room / 2 };
        let topic = document.topic.as_ref().map(|topic| topic.entity);
        Ok(cuts::windows(&pieces, room, room_when_cut)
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

    fn heading(&self, topic: &Topic) -> Result<Vec<Piece>, Error> {
        let mention = Mention {
            span: (0..topic.name.len()).into(),
            entity: topic.entity,
        };
        let mut pieces = self.pieces(&format!("{}:", topic.name), &[mention])?;
        pieces.truncate(self.framing.most_tokens / 4);
        Ok(pieces)
    }

    fn pieces(&self, text: &str, mentions: &[Mention]) -> Result<Vec<Piece>, Error> {
        let mut waiting = mentions.to_vec();
        waiting.sort_unstable();
        waiting.dedup();
        let mut waiting = waiting.into_iter().peekable();
        let (mut pieces, mut mention_end) = (Vec::<Piece>::new(), 0);
        let mut previous = None;
        for sentence in sentences(text, mentions) {
            let first_mention = waiting.peek().map(|mention| mention.span.start);
            let (boundary, breaks) = match previous.replace(sentence) {
                Some(previous) => boundary_between(text, previous, sentence, first_mention),
                None => (Boundary::Sentence, false),
            };
            if let (true, Some(token), Some(&last)) =
                (breaks, self.framing.break_token, pieces.last())
            {
                pieces.push(Piece {
                    token,
                    role: Role::Plain,
                    boundary: Boundary::None,
                    marks: None,
                    ..last
                });
            }
            let encoding = self
                .tokenizer
                .encode(&text[sentence.range()], false)
                .map_err(Error::Tokenizer)?;
            let first = pieces.len();
            for (&token, &(start, end)) in encoding.get_ids().iter().zip(encoding.get_offsets()) {
                let span = ByteSpan::from(sentence.start + start..sentence.start + end);
                let apart = pieces.last().is_none_or(|last| last.span.end < span.start);
                let (opening, inside) = (pieces.len(), span.start < mention_end);
                let piece = |token, role, marks| Piece {
                    token,
                    role,
                    span,
                    boundary: Boundary::None,
                    marks,
                };
                while let Some(mention) = waiting.next_if(|mention| mention.span.start < span.end) {
                    mention_end = mention_end.max(mention.span.end);
                    pieces.push(piece(
                        self.framing.marker_token,
                        Role::FirstMarker,
                        Some(mention.entity),
                    ));
                }
                let role = if span.start < mention_end {
                    Role::InMention
                } else if text
                    .get(span.range())
                    .is_some_and(|word| word.starts_with(char::is_uppercase))
                {
                    Role::Capitalised
                } else {
                    Role::Plain
                };
                pieces.push(piece(token, role, None));
                if opening == first {
                    pieces[opening].boundary = boundary;
                } else if apart && !inside {
                    pieces[opening].boundary = Boundary::Word;
                }
            }
        }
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

fn opens_with(body: &[Piece], topic: Option<EntityId>) -> bool {
    by_sentence(body)
        .take(1)
        .flatten()
        .any(|piece| piece.marks == topic)
}

/// The boundary between two sentences, and whether it gets a break token. A line break after a full
/// stop gets none, so wrapped text is read as it would be unwrapped.
fn boundary_between(
    text: &str,
    previous: ByteSpan,
    sentence: ByteSpan,
    first_mention: Option<usize>,
) -> (Boundary, bool) {
    let line_breaks = text[previous.end..sentence.start].matches('\n').count();
    if line_breaks < 2 {
        let breaks = line_breaks == 1 && !has_full_stop(&text[previous.range()]);
        return (Boundary::Sentence, breaks);
    }
    let words = &text[sentence.range()];
    let is_heading =
        !has_full_stop(words) && words.split_whitespace().count() <= MOST_HEADING_WORDS;
    let before_name =
        first_mention.and_then(|start| words.get(..start.checked_sub(sentence.start)?));
    let opens_with_name = before_name.is_some_and(|before| {
        BEFORE_SUBJECT.contains(&before.trim_matches(|c: char| !c.is_alphanumeric()))
    });
    if is_heading || opens_with_name {
        (Boundary::Subject, true)
    } else {
        (Boundary::Paragraph, true)
    }
}
