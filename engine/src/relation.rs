//! The relations that a model can extract.

use crate::corpus::EntityKind;
use serde::{Deserialize, Serialize};

/// A relation, as a model's manifest describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relation {
    /// What the rules file calls it.
    pub name: String,
    pub iri: String,
    pub label: String,
    /// The kinds of entity that its tail may be.
    pub tails: Vec<EntityKind>,
    /// It was too often wrong on dev, so a job writes it only if the user asks for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_request: bool,
}
