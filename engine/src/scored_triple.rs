//! What the reason stage hands to the rules: triples with their scores and their evidence.

use crate::corpus::{ByteSpan, DocumentId, EntityId, Triple};
use crate::plan::Setting;
use serde::{Deserialize, Serialize};

/// Scores at or below this are not kept, and count as this.
pub const LOWEST_SCORE: f32 = -4.0;

/// What LGCR read in the text: a triple with its score, which is a logit, and its evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScoredTriple {
    pub triple: Triple,
    pub score: f32,
    /// The pair's best local score for any relation, which the gate is compared with.
    pub best_local: f32,
    pub evidence: Vec<Citation>,
}

impl ScoredTriple {
    /// Only a path through two windows has a bridge to cite.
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

/// A sentence that is evidence for a statement.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Citation {
    pub document: DocumentId,
    pub span: ByteSpan,
    /// How far the relation's local probability falls without the unit that the sentence
    /// stands for, times the sentence's share of that context.
    pub effect: f32,
    /// On a path through two windows, the entity that joins them.
    pub bridge: Option<EntityId>,
}
