//! The user's own terms: which properties stand for a model's relations, and what they allow.

mod constraints;
mod properties;

pub use constraints::Constraints;
pub use properties::{Form, Properties, Vocabulary};
