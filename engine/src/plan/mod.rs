//! The plan stage: cuts documents into windows, and decides which pairs of entities the network
//! reads, and in which windows. The entry points are [`Cutter`] and [`WindowIndex`].
//!
//! - A *window* is as much of a document as the encoder reads at once.
//! - An entity's *postings* are the windows that mention it, and its *window frequency* is their
//!   number. A *hub* is an entity with more postings than a search looks at.
//! - A *pair* is a *head* and a *tail*: the subject and the object of a possible fact.
//! - A *path* for a pair is a window that mentions both or, if there is none, a window with the
//!   head and a window with the tail that share a *bridge*: a third, named entity.
//! - Two windows are *tied* if their entities are paired with each other even when the user has not
//!   asked about them.

mod cuts;
mod cutter;
mod pairs;
mod paths;
mod pieces;
mod setting;
mod ties;
mod window;
mod window_index;

pub use cutter::Cutter;
pub use pairs::Question;
pub use paths::{Bridge, MAX_POSTINGS, MOST_PATHS, Pair, Path};
pub use setting::Setting;
pub use ties::MAX_TIE_FREQUENCY;
pub use window::{Framing, Marker, Role, Sentence, Slot, Window};
pub use window_index::WindowIndex;

#[cfg(test)]
mod tests;
