//! The link stage: finds a text's sentences, its mentions of the graph's entities, and its dates and
//! numbers. The entry points are [`sentences()`], [`Linker`] and [`values()`].
//!
//! - A *label* is a name that the graph gives an entity. A *mention* is a span of text that refers
//!   to an entity.
//! - A document's *links* are the entities that the graph says it mentions, without saying where.
//!   Its *topic* is the entity that the graph says it is about.
//!
//! A document is linked by its own text and the graph alone, never by other documents. When in
//! doubt, the linker leaves a name unlinked.

mod disambiguation;
mod guesses;
mod hints;
mod lexicon;
mod linker;
mod names;
mod sentences;
mod short_forms;
mod sieve;
mod split_text;
mod values;
mod variants;
mod words;

pub use hints::{Hints, Neighbours};
pub use lexicon::Lexicon;
pub use linker::Linker;
pub use names::{Names, split_label};
pub(crate) use sentences::has_full_stop;
pub use sentences::sentences;
pub use sieve::Sieve;
pub use values::{Value, values};
pub use words::word_spans;

#[cfg(test)]
mod tests;
