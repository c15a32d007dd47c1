//! The user's own terms: which properties stand for a model's relations, and what they allow.

mod constraints;
mod properties;
mod public;
mod skipped;

pub use constraints::Constraints;
pub use properties::{Form, Properties, Vocabulary};
pub use public::has_public_subject;
pub use skipped::note_public_statements;
