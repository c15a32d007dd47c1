use super::files::{self, MANIFEST};
use crate::error::ModelError;
use crate::plan::Framing;
pub use crate::relation::Relation;
use crate::rules::RuleTable;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The newest model format that this release reads, and the one that it writes.
pub const FORMAT: u32 = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    #[serde(default, skip_serializing_if = "Kind::is_default")]
    pub kind: Kind,
    /// The pretrained encoder that training started from.
    pub encoder: String,
    /// The network's sizes, which only the trainer reads.
    pub network: serde_json::Value,
    /// The window length and the special tokens. `None` for a model that has only rules.
    pub framing: Option<Framing>,
    pub decision: Decision,
    /// `None` unless the model can read described relations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub described: Option<DescribedDecision>,
    /// The SHA-256 of each file in [`super::files::CHECKED`].
    pub files: BTreeMap<String, String>,
    pub relations: Vec<Relation>,
    /// The relations of the starting model that `--drop-relations` removed. A job without a name
    /// that runs with this model withdraws their facts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dropped_relations: Vec<Relation>,
}

/// How a model reads text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// It encodes each window once, and builds all paths from the window's vectors.
    #[default]
    Shared,
    /// It encodes the text of each path separately, as the LGCR paper does.
    Joint,
    /// It has only rules: no network, and it reads no text.
    Rules,
}

impl Kind {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// How scores become facts. The trainer chooses these values on held-out documents.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// A pair whose best local score is below this skips the global graph.
    pub gate: f32,
    /// The lowest confidence that is written at all, chosen for the best F1.
    pub threshold: f32,
    pub threshold_without_rules: f32,
    /// The lowest confidence of a sure fact, chosen for precision. A triple between the two
    /// thresholds is a candidate. A model of format 1, or with only rules, has no sure threshold,
    /// so all that it writes are facts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sure_threshold: Option<f32>,
    /// Without rules, the confidence is sigmoid(`scale` × LGCR's score + `shift`).
    pub scale: f32,
    pub shift: f32,
}

/// How the scores of described relations become confidences. The trainer chooses these values on
/// relations that it did not train on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DescribedDecision {
    /// Without examples, the confidence is sigmoid(`scale` × score + `shift`).
    pub scale: f32,
    pub shift: f32,
    /// The shift where the examples have their full effect. They raise all scores, so it is lower.
    pub shift_with_examples: f32,
}

impl Default for DescribedDecision {
    /// The scale of every model, and shifts that keep all scores that are worth calibrating.
    fn default() -> Self {
        Self {
            scale: 0.5,
            shift: 2.5,
            shift_with_examples: 0.0,
        }
    }
}

impl Manifest {
    pub(super) fn parse(json: &[u8]) -> Result<Self, ModelError> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let damaged = |cause: String| ModelError::Damaged {
            file: MANIFEST,
            cause,
        };
        let Version { format } =
            serde_json::from_slice(json).map_err(|error| damaged(error.to_string()))?;
        if format > FORMAT {
            return Err(ModelError::Newer {
                found: format,
                known: FORMAT,
            });
        }
        let manifest: Self =
            serde_json::from_slice(json).map_err(|error| damaged(error.to_string()))?;
        manifest
            .fault()
            .map_or(Ok(manifest), |fault| Err(damaged(fault.into())))
    }

    /// Whether a model with this manifest must have `file`, which is one of [`files::CHECKED`].
    pub(super) fn needs(&self, file: &str) -> bool {
        match file {
            files::LEXICON => true,
            files::DESCRIPTION | files::MEANING => self.described.is_some(),
            _ => self.kind != Kind::Rules,
        }
    }

    fn fault(&self) -> Option<&'static str> {
        let names: BTreeSet<&str> = self
            .relations
            .iter()
            .map(|relation| &*relation.name)
            .collect();
        let thresholds = [
            self.decision.threshold,
            self.decision.threshold_without_rules,
            self.decision.sure_threshold.unwrap_or_default(),
        ];
        let Decision {
            gate, scale, shift, ..
        } = self.decision;
        let described = self.described.unwrap_or_default();
        let numbers = [
            gate,
            scale,
            shift,
            described.scale.ln(),
            described.shift,
            described.shift_with_examples,
        ];
        if self.framing.is_none() != (self.kind == Kind::Rules) {
            Some("it needs a framing if it reads text, and only then")
        } else if self
            .framing
            .is_some_and(|framing| framing.most_tokens < Framing::FEWEST_TOKENS)
        {
            Some("its windows are too short")
        } else if self.described.is_some() && self.kind != Kind::Shared {
            Some("only a shared model can read described relations")
        } else if names.is_empty() || names.len() < self.relations.len() {
            Some("it needs relations, each with a name of its own")
        } else if !names
            .iter()
            .all(|name| RuleTable::is_valid_relation_name(name))
        {
            Some("a relation's name cannot be written in the rules file")
        } else if self
            .relations
            .iter()
            .any(|relation| oxiri::Iri::parse(&*relation.iri).is_err())
        {
            Some("a relation's IRI is malformed")
        } else if !thresholds
            .iter()
            .all(|threshold| (0.0..=1.0).contains(threshold))
        {
            Some("a threshold is not between 0 and 1")
        } else if !numbers.iter().all(|x| x.is_finite()) {
            Some("its gate, scale or shift is too large")
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn error_with(pointer: &str, value: Value) -> String {
        let mut manifest = json!(Manifest::built_in().unwrap());
        *manifest.pointer_mut(pointer).unwrap() = value;
        let error = Manifest::parse(manifest.to_string().as_bytes()).unwrap_err();
        error.to_string()
    }

    #[test]
    fn a_name_must_fit_the_rules_file() {
        for name in ["", "text", "born in", "a/b", "^a", "a#b", "a<-b"] {
            let error = error_with("/relations/0/name", json!(name));
            assert!(error.contains("in the rules file"), "{name}: {error}");
        }
    }

    #[test]
    fn a_number_must_fit_its_type() {
        assert!(error_with("/decision/scale", json!(1e39)).contains("too large"));
    }
}
