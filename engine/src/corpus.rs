//! The engine's input: documents, and the mentions of entities in them.
//!
//! An entity is only a number here. The caller must number entities and documents in an order that
//! is derived from their content, so that results never depend on the order of loading.

use serde::{Deserialize, Serialize};
use std::ops::Range;

macro_rules! index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(u32);

        impl $name {
            pub const fn new(index: usize) -> Self {
                assert!(index <= u32::MAX as usize);
                Self(index as u32)
            }

            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

index!(
    /// A position in [`Corpus::entities`].
    EntityId
);
index!(
    /// A position in [`Corpus::documents`].
    DocumentId
);
index!(
    /// A position in a model's list of relations.
    RelationId
);
index!(
    /// A position in the list of all windows of a job.
    WindowId
);

/// A range of a document's text, in bytes. The end is exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ByteSpan {
    pub start: usize,
    pub end: usize,
}

impl ByteSpan {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }
}

impl From<Range<usize>> for ByteSpan {
    fn from(Range { start, end }: Range<usize>) -> Self {
        Self { start, end }
    }
}

/// Dates and numbers are called *values*. A value is never the head of a fact, nor a bridge between
/// two windows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EntityKind {
    Named,
    Date,
    Number,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mention {
    pub span: ByteSpan,
    pub entity: EntityId,
}

/// The entity that a document is about. Its name is put at the start of each window that does not
/// already open with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Topic {
    pub entity: EntityId,
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Document {
    pub text: String,
    pub mentions: Vec<Mention>,
    pub topic: Option<Topic>,
}

#[derive(Clone, Debug, Default)]
pub struct Corpus {
    pub documents: Vec<Document>,
    pub entities: Vec<EntityKind>,
}

impl Corpus {
    pub fn mentions(&self) -> usize {
        self.documents
            .iter()
            .map(|document| document.mentions.len())
            .sum()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Triple {
    pub head: EntityId,
    pub tail: EntityId,
    pub relation: RelationId,
}
