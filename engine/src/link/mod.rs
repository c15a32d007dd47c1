//! The link stage: finds a text's sentences, its mentions of the graph's entities, and its dates,
//! numbers and amounts. The entry points are [`sentences()`], [`Linker`] and [`values()`].
//!
//! - A *label* is a name that the graph gives an entity. A *mention* is a span of text that refers
//!   to an entity.
//! - A *form* of a label is a way to write it that is as reliable as the label itself, such as
//!   "Orlex" for "Orlex Ltd". A *variant* is a guess, such as "Mira Tolvan" for "Tolvan, Mira", and
//!   is used only where the words match no label or form.
//! - A document's *links* are the entities that the graph says it mentions, without saying where.
//!   Its *topic* is the entity that the graph says it is about.
//!
//! A document is linked by its own text and the graph alone, never by other documents. When in
//! doubt, the linker leaves a name unlinked.

mod change;
mod company_names;
mod disambiguation;
mod forms;
mod guesses;
mod hints;
mod legal_forms;
mod lexicon;
mod linker;
mod names;
mod occurrences;
mod person_names;
mod respelling;
mod sentences;
mod short_forms;
mod sieve;
mod split_text;
mod values;
mod words;

pub use forms::split_label;
pub use hints::{Hints, Neighbours};
pub use lexicon::Lexicon;
pub use linker::Linker;
pub use names::Names;
pub(crate) use sentences::has_full_stop;
pub use sentences::sentences;
pub use sieve::Sieve;
pub use values::{Value, values};
pub use words::word_spans;

#[cfg(test)]
mod tests;
