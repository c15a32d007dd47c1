//! The relations that a model can extract.

use crate::corpus::EntityKind;
use serde::{Deserialize, Serialize};

/// A relation, as a model's manifest describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relation {
    /// Its name in the rules file.
    pub name: String,
    pub iri: String,
    pub label: String,
    /// The kinds of entity that its tail may be.
    pub tails: Vec<EntityKind>,
    /// A job writes this relation only if the user asks for it, because it was wrong too often on
    /// the dev set.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_request: bool,
}
