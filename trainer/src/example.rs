//! A training *example* is the input of one forward and backward pass: a few windows, and pairs of
//! their entities with the right answers.

use crate::class::Class;
use relweave_engine::corpus::{ByteSpan, DocumentId, RelationId};
use relweave_engine::plan::{Pair, WindowIndex};
use relweave_engine::reason::described::Meaning;
use relweave_engine::sigmoid;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The batch size. The examples of one step run in parallel.
pub const EXAMPLES_IN_STEP: usize = 2;
/// A teacher's soft label is dropped below this probability.
const FAINTEST: f32 = 0.01;

pub struct Example {
    pub window_index: WindowIndex,
    pub questions: Vec<Question>,
    /// The class of each entity. The list is empty if no class is known.
    pub classes: Vec<Option<Class>>,
    /// Whether many true facts have no label.
    pub sparse: bool,
}

/// A pair with its right answer, and its weight in the loss.
pub struct Question {
    pub pair: Pair,
    pub target: Target,
    pub weight: f32,
}

/// The right answer for a pair. A relation with neither a label nor a hint is false, unless the
/// text was not labelled for that relation.
#[derive(Clone, Default)]
pub struct Target {
    /// The probability of each labelled relation.
    pub labels: BTreeMap<RelationId, f32>,
    /// A hint overrides a label of the same relation.
    pub hints: BTreeMap<RelationId, Hint>,
    pub evidence: Vec<(DocumentId, ByteSpan)>,
    pub coverage: Option<Arc<Coverage>>,
    /// For a pair with one path: the meaning that it should keep, so that descriptions still match it.
    pub meaning: Option<Meaning>,
}

/// The relations that a text was labelled for, if it was not labelled for all.
pub struct Coverage {
    /// In ascending order.
    checked: Vec<RelationId>,
    /// The probability that a true fact of any other relation has no label. The higher it is, the
    /// less the loss penalises a high score for such a relation.
    doubt: f32,
}

impl Coverage {
    pub fn new(checked: impl IntoIterator<Item = RelationId>, doubt: f32) -> Arc<Self> {
        let checked = Vec::from_iter(BTreeSet::from_iter(checked));
        Arc::new(Self { checked, doubt })
    }

    pub fn checked(&self) -> &[RelationId] {
        &self.checked
    }

    pub fn checks(&self, relation: RelationId) -> bool {
        self.checked.binary_search(&relation).is_ok()
    }
}

/// What a target says of one relation.
#[derive(Clone, Copy)]
pub enum Truth {
    /// A probability.
    Label(f32),
    Hint(Hint),
    /// The text was not labelled for this relation. The number is the coverage's `doubt`.
    Unchecked(f32),
}

/// Indirect evidence about a relation, such as that a graph has or lacks the triple. It holds the
/// likelihood of that evidence if the paths state the relation, and if they do not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hint {
    pub if_stated: f32,
    pub if_not: f32,
}

impl Hint {
    pub const NONE: Self = Self {
        if_stated: 1.0,
        if_not: 1.0,
    };
    pub const NOT_STATED: Self = Self {
        if_stated: 0.0,
        if_not: 1.0,
    };
}

impl Target {
    pub fn truth(&self, relation: RelationId) -> Truth {
        match (
            self.hints.get(&relation),
            self.labels.get(&relation),
            &self.coverage,
        ) {
            (Some(&hint), ..) => Truth::Hint(hint),
            (_, Some(&label), _) => Truth::Label(label),
            (.., Some(coverage)) if !coverage.checks(relation) => Truth::Unchecked(coverage.doubt),
            _ => Truth::Label(0.0),
        }
    }

    /// The relations that are more likely to hold than not.
    pub fn likely(&self) -> impl Iterator<Item = RelationId> {
        let labelled = self
            .labels
            .iter()
            .filter(|(relation, label)| **label > 0.5 && !self.hints.contains_key(relation));
        let hinted = self
            .hints
            .iter()
            .filter(|(_, hint)| hint.if_stated > hint.if_not);
        labelled
            .map(|(&relation, _)| relation)
            .chain(hinted.map(|(&relation, _)| relation))
    }
}

/// The soft label that trains a student to give a teacher's score. The score is doubled because the
/// loss is lowest at half the logit of a label.
pub fn soft_label(score: f32) -> Option<f32> {
    Some(sigmoid(2.0 * score)).filter(|&label| label >= FAINTEST)
}
