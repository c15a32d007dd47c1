//! An example is what one pass of training sees: a few windows, and pairs with their right answers.

use crate::class::Class;
use relweave_engine::corpus::{ByteSpan, DocumentId, RelationId};
use relweave_engine::plan::{Pair, WindowIndex};
use relweave_engine::reason::described::Meaning;
use relweave_engine::sigmoid;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The examples of one step run side by side.
pub const EXAMPLES_IN_STEP: usize = 2;
/// A model's label is kept from this probability up.
const FAINTEST: f32 = 0.01;

pub struct Example {
    pub window_index: WindowIndex,
    pub questions: Vec<Question>,
    /// For each entity. It may be empty.
    pub classes: Vec<Option<Class>>,
    /// Many true facts have no label.
    pub sparse: bool,
}

pub struct Question {
    pub pair: Pair,
    pub target: Target,
    pub weight: f32,
}

/// A relation that has neither a label nor a hint does not hold, unless the coverage leaves it out.
#[derive(Clone, Default)]
pub struct Target {
    /// Probabilities.
    pub labels: BTreeMap<RelationId, f32>,
    /// These take the place of labels.
    pub hints: BTreeMap<RelationId, Hint>,
    pub evidence: Vec<(DocumentId, ByteSpan)>,
    pub coverage: Option<Arc<Coverage>>,
    /// For a pair with one path: the meaning that it should keep, so that descriptions still match it.
    pub meaning: Option<Meaning>,
}

/// Which relations a text was labelled for, where that is not all of them.
pub struct Coverage {
    /// In ascending order.
    checked: Vec<RelationId>,
    /// How likely a fact of another relation is to go unlabelled. The higher this is, the more a
    /// confident score for such a relation is left alone.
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
    /// Nobody looked for it, with the coverage's doubt.
    Unchecked(f32),
}

/// Something that bears on a relation and does not settle it, such as a graph's having or lacking
/// the triple: how likely it is if the paths state the relation, and if they do not.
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

/// The label that asks a learner for a teacher's score: the loss is least at half a label's logit.
pub fn soft_label(score: f32) -> Option<f32> {
    Some(sigmoid(2.0 * score)).filter(|&label| label >= FAINTEST)
}
