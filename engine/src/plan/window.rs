//! A window is as much of a document as the encoder reads at once. A special *marker* token stands
//! before each mention.

use crate::corpus::{ByteSpan, DocumentId, EntityId};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// What the encoder is told about a token besides its id. It has an embedding for each role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Plain,
    /// Starts with a capital, which an uncased encoder would not see.
    Capitalised,
    InMention,
    /// Marks a mention of the window's first entity.
    LeadMarker,
    /// Marks the first mention of any other entity.
    FirstMarker,
    /// Marks a later mention of any other entity.
    LaterMarker,
}

impl Role {
    pub const COUNT: usize = Self::LaterMarker as usize + 1;
}

/// An entity's position in [`Window::entities`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot(pub usize);

/// A marker's position in [`Window::tokens`], and the entity that it marks.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Marker {
    pub token: usize,
    pub slot: Slot,
}

/// A sentence, or the part of one that is in a window: its bytes in the document, and its positions
/// in [`Window::tokens`].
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

    /// The token positions of an entity's markers.
    pub(crate) fn markers_of(&self, slot: Slot) -> impl Iterator<Item = usize> {
        self.markers
            .iter()
            .filter(move |marker| marker.slot == slot)
            .map(|marker| marker.token)
    }
}

/// An encoder's longest input and its special tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Framing {
    pub most_tokens: usize,
    pub start_token: u32,
    pub end_token: u32,
    pub marker_token: u32,
    /// Marks the end of a paragraph, or of a line that has no full stop, because a tokenizer may
    /// drop line breaks. A model of format 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub break_token: Option<u32>,
}

impl Framing {
    /// Below this, a window has no room for a heading and a sentence.
    pub const FEWEST_TOKENS: usize = 32;
}
