//! The link stage: sentences, the mentions of a graph's entities, and dates and numbers.
//!
//! A document is linked by its own text and the graph alone, never by other documents.

mod lexicon;
mod linker;
mod names;
mod namesakes;
mod passage;
mod sentences;
mod short;
mod values;
mod variants;
mod words;

pub use lexicon::Lexicon;
pub use linker::Linker;
pub use names::{Names, Sieve, split_label};
pub(crate) use sentences::has_full_stop;
pub use sentences::sentences;
pub use values::{Value, values};

use crate::corpus::{EntityId, Topic};
use rustc_hash::FxHashSet;

/// What the graph says of a document.
#[derive(Default)]
pub struct Hints<'a> {
    pub topic: Option<&'a Topic>,
    /// The entities that it is linked to, with the topic.
    pub links: FxHashSet<EntityId>,
}

/// The entities that an entity's own triples point to.
pub type Neighbours<'a> = &'a (dyn Fn(EntityId) -> Vec<EntityId> + Sync);

#[cfg(test)]
mod tests;
