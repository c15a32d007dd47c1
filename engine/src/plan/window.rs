//! A window is as much of a document as the encoder reads at once, with a marker token before
//! each mention. Windows end at a sentence where they can, overlap a little, and leave out nothing.

use super::Atlas;
use crate::corpus::{ByteSpan, Corpus, Document, DocumentId, EntityId, Mention, Topic};
use crate::error::Error;
use crate::link::sentences;
use crate::progress::{Progress, Stage};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use tokenizers::Tokenizer;

/// A window's work grows with the cube of its entities, so a dense list gets shorter windows.
const MOST_ENTITIES: usize = 64;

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
    /// Hashes of its words, for comparing it with other windows.
    pub words: Vec<u32>,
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
}

impl Framing {
    /// Below this, a window has no room for a heading and a sentence.
    pub const FEWEST_TOKENS: usize = 32;
}

/// How good a place the start of a token is for a cut.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Boundary {
    None,
    Word,
    Sentence,
}

#[derive(Clone, Copy)]
struct Piece {
    token: u32,
    role: Role,
    span: ByteSpan,
    boundary: Boundary,
    marks: Option<EntityId>,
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

    pub fn atlas(&self, corpus: &Corpus, progress: &dyn Progress) -> Result<Atlas, Error> {
        progress.begin(Stage::Plan, corpus.documents.len());
        let cut = |(index, document): (usize, &Document)| {
            progress.advance(1)?;
            self.windows(DocumentId::new(index), document)
        };
        let windows = corpus.documents.par_iter().enumerate().map(cut);
        let windows = windows.collect::<Result<Vec<_>, Error>>()?;
        Ok(Atlas::new(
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
        let mut room = self.framing.most_tokens - 2 - heading.len();
        if pieces.len() > room && !heading.is_empty() {
            // The model takes "she" for the topic less surely, the further away the heading is.
            room /= 2;
        }
        let topic = document.topic.as_ref().map(|topic| topic.entity);
        Ok(stretches(&pieces, room)
            .into_iter()
            .map(|stretch| {
                let body = &pieces[stretch];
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
        for sentence in sentences(text, mentions) {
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
                    pieces[opening].boundary = Boundary::Sentence;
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
            words: super::ties::words(
                document
                    .text
                    .get(body[0].span.start..body[body.len() - 1].span.end)
                    .unwrap_or_default(),
            ),
        }
    }
}

fn by_sentence(pieces: &[Piece]) -> impl Iterator<Item = &[Piece]> {
    pieces.chunk_by(|_, next| next.boundary != Boundary::Sentence)
}

fn opens_with(body: &[Piece], topic: Option<EntityId>) -> bool {
    by_sentence(body)
        .take(1)
        .flatten()
        .any(|piece| piece.marks == topic)
}

/// Covers `pieces` with stretches of at most `room`, each repeating up to a quarter of the last.
fn stretches(pieces: &[Piece], room: usize) -> Vec<Range<usize>> {
    let boundary = |&at: &usize| pieces[at].boundary;
    let (mut found, mut start) = (Vec::new(), 0);
    while start < pieces.len() {
        let length = fitting(&pieces[start..], room);
        let limit = start + length;
        if limit == pieces.len() {
            found.push(start..limit);
            break;
        }
        let end = (limit - length / 2..=limit)
            .max_by_key(boundary)
            .unwrap_or(limit);
        found.push(start..end);
        start = (end - (end - start) / 4..end)
            .rev()
            .max_by_key(boundary)
            .unwrap_or(end);
    }
    found
}

fn fitting(pieces: &[Piece], room: usize) -> usize {
    let mut entities = Vec::new();
    let fits = |piece: &&Piece| {
        entities.extend(piece.marks.filter(|entity| !entities.contains(entity)));
        entities.len() < MOST_ENTITIES
    };
    pieces.iter().take(room).take_while(fits).count()
}
