//! The read stage: from a store snapshot to the documents, graph context and asked pairs of a job.
//!
//! [`Selection::read`] finds the texts, and [`Input::read`] reads all the rest.

pub mod annotations;
pub mod context;
mod dates;
mod diagnostics;
mod documents;
mod input;
pub mod known;
pub mod labels;
pub mod mentions;
mod offsets;
pub mod questions;
mod selection;
pub mod texts;
pub mod verdicts;

pub use annotations::annotations;
pub use context::GraphContext;
pub use input::{Input, ModelInfo, needs};
pub use mentions::Linking;
pub use selection::Selection;
