//! The user's own terms: which properties stand for a model's relations, which describe
//! relations of their own, and what they allow.

mod constraints;
pub mod descriptions;
pub mod marks;
mod properties;
mod public;
mod skipped;
pub mod unwritten;

pub use constraints::Constraints;
pub use descriptions::Description;
pub use properties::{Form, Properties, Vocabulary};
pub use public::has_public_subject;
pub use skipped::note_public_statements;
pub use unwritten::Obstacle;
