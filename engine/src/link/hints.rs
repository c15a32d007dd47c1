//! What the graph tells the linker, apart from names.

use crate::corpus::{EntityId, Topic};
use rustc_hash::FxHashSet;

/// What the graph says about one document.
#[derive(Default)]
pub struct Hints<'a> {
    /// The entity that the document is about.
    pub topic: Option<&'a Topic>,
    /// The entities that the document links to, including its topic.
    pub links: FxHashSet<EntityId>,
}

/// Gives the entities that are objects of an entity's triples.
pub type Neighbours<'a> = &'a (dyn Fn(EntityId) -> Vec<EntityId> + Sync);
