//! What the reason stage hands to the rules: triples with their scores and their evidence.

use crate::corpus::{ByteSpan, DocumentId, EntityId, Triple};
use crate::plan::Setting;
use serde::{Deserialize, Serialize};

/// A triple with this score or a lower one is dropped, and then counts as having this score.
pub const LOWEST_SCORE: f32 = -4.0;

/// A triple that LGCR found in the text, with its score, which is a logit, and its evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScoredTriple {
    pub triple: Triple,
    pub score: f32,
    /// The pair's best local score for any relation, which the gate is compared with.
    pub best_local: f32,
    pub evidence: Vec<Citation>,
}

impl ScoredTriple {
    /// Whether it was found within one window or across two. Only in the second case is a bridge
    /// cited.
    pub fn setting(&self) -> Setting {
        match self
            .evidence
            .iter()
            .any(|citation| citation.bridge.is_some())
        {
            true => Setting::Across,
            false => Setting::Within,
        }
    }
}

/// A sentence that is evidence for a scored triple.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Citation {
    pub document: DocumentId,
    pub span: ByteSpan,
    /// The causal effect: how far the relation's local probability falls when the path, head, tail
    /// or bridge is removed, multiplied by this sentence's share of the pair's attention.
    pub effect: f32,
    /// On a path through two windows, the entity that joins them.
    pub bridge: Option<EntityId>,
}
