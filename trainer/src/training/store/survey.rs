//! What the steps of a training run on a store share.

use super::held_out::Readable;
use crate::data::Graph;
use crate::learner::Learner;
use relweave_engine::Engine;
use relweave_engine::corpus::{RelationId, Triple};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The labels that were found in a store, and the network that will learn them.
pub struct Survey {
    pub graph: Arc<Graph>,
    pub readable: Readable,
    /// The relations whose labels are the graph's triples.
    pub surveyed: BTreeSet<RelationId>,
    /// Their triples and all verdicts, as far as the texts could state them.
    pub examples: Vec<Triple>,
    /// The starting model.
    pub start: Option<Engine>,
    /// How many of the relations are the starting model's, which come first: all of its own, or none.
    pub old: usize,
    pub learner: Learner,
}
