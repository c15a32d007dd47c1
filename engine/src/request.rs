//! [`Request`]: what a caller asks for, and the thresholds, gate and rules that follow from it.

use crate::corpus::{EntityId, EntityKind, Triple};
use crate::model::{Kind, Model};
use crate::plan::{Question, WindowIndex};
use crate::reason::{EncodingCache, LOWEST_SCORE, ScoreCache, ScoredTriple};
use crate::rules::{Fact, FactCriteria, Hypothesis, HypothesisFinder, RuleTable};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::borrow::Cow;

/// What to extract. The default is every triple whose confidence reaches the model's threshold.
#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    /// The pairs to score. With `None`, the engine chooses them.
    pub questions: Option<&'a [Question]>,
    /// The user's own triples, which rules take as certain.
    pub known: &'a [Triple],
    /// Replaces both of the model's thresholds. A triple with at least this confidence is a sure
    /// fact, and no other is returned.
    pub min_confidence: Option<f32>,
    pub no_rules: bool,
    /// Also return the facts that rules derive from `known` alone, with no text.
    pub complete: bool,
    /// The scores of an earlier request, to reuse for the pairs that have not changed.
    pub score_cache: Option<&'a ScoreCache>,
    pub encoding_cache: Option<&'a dyn EncodingCache>,
    /// Overrides how many bytes of encodings are kept in memory before the rest go to a temporary
    /// file.
    pub vector_budget: Option<usize>,
    /// A filter. A triple for which it returns false becomes neither a fact nor a premise.
    pub admits: Option<&'a (dyn Fn(Triple) -> bool + Sync)>,
}

impl Request<'_> {
    /// The model's own threshold: the lowest confidence that it returns by default.
    pub fn threshold(&self, model: &Model) -> f32 {
        let decision = model.manifest().decision;
        if self.no_rules {
            decision.threshold_without_rules
        } else {
            decision.threshold
        }
    }

    /// The lowest confidence of a sure fact.
    pub fn sure_threshold(&self, model: &Model) -> f32 {
        let own = model.manifest().decision.sure_threshold;
        self.min_confidence
            .or(own)
            .unwrap_or_else(|| self.threshold(model))
    }

    /// The request for the reason stage. If the model has no rules, that stage need not score the
    /// pairs that would only serve as premises.
    pub fn for_reading(&self, model: &Model) -> Self {
        Self {
            no_rules: self.no_rules || model.rules().rules.is_empty(),
            ..*self
        }
    }

    /// Whether rules may derive facts from known triples alone, with no text.
    pub fn completes(&self, model: &Model) -> bool {
        self.complete || model.manifest().kind == Kind::Rules
    }

    /// The local score that a pair needs to reach the global graph. The model's gate was chosen for
    /// its own threshold and would lose facts below that, so a lower `min_confidence` opens it.
    pub(crate) fn gate(&self, model: &Model) -> f32 {
        match self.min_confidence {
            Some(least) if least < self.threshold(model) => LOWEST_SCORE,
            _ => model.manifest().decision.gate,
        }
    }

    pub fn rules<'m>(&self, model: &'m Model) -> Cow<'m, RuleTable> {
        if !self.no_rules {
            return Cow::Borrowed(model.rules());
        }
        Cow::Owned(table_without_rules(model))
    }

    /// Removes the scored triples that are not admitted, and returns those of them that had a
    /// positive score.
    pub fn remove_inadmissible(
        &self,
        model: &Model,
        window_index: &WindowIndex,
        scored_triples: &mut Vec<ScoredTriple>,
    ) -> Vec<Triple> {
        scored_triples
            .extract_if(.., |scored_triple| {
                !self.admits(model, window_index, scored_triple.triple)
            })
            .filter(|scored_triple| scored_triple.score > 0.0)
            .map(|scored_triple| scored_triple.triple)
            .collect()
    }

    /// Scores the hypotheses, and returns those that become facts. `finder` must have been made
    /// with [`Self::rules`].
    pub fn facts(
        &self,
        model: &Model,
        window_index: &WindowIndex,
        finder: &HypothesisFinder,
        hypotheses: impl ParallelIterator<Item = Hypothesis>,
    ) -> Vec<Fact> {
        let asked: Option<FxHashSet<(EntityId, EntityId)>> = self
            .questions
            .map(|questions| questions.iter().map(Question::ends).collect());
        let wanted = |triple: Triple| {
            asked
                .as_ref()
                .is_none_or(|asked| asked.contains(&(triple.head, triple.tail)))
                && self.admits(model, window_index, triple)
        };
        let can_be_unsure =
            self.min_confidence.is_none() && model.manifest().decision.sure_threshold.is_some();
        let without_rules = can_be_unsure.then(|| table_without_rules(model));
        let criteria = FactCriteria {
            min_confidence: self.min_confidence.unwrap_or(self.threshold(model)),
            sure_confidence: self.sure_threshold(model),
            overriding_confidence: model.manifest().decision.sure_threshold.unwrap_or(0.0),
            complete: self.completes(model),
            without_rules: without_rules.as_ref(),
            wanted: &wanted,
        };
        self.rules(model).conclude(finder, hypotheses, &criteria)
    }

    /// A date or number is never a head, and is a tail only if the relation takes that kind. A
    /// named tail is left to the caller's filter, because an annotation may give a date an IRI.
    fn admits(&self, model: &Model, window_index: &WindowIndex, triple: Triple) -> bool {
        let [head, tail] = [triple.head, triple.tail].map(|entity| window_index.kind(entity));
        let tails = &model.manifest().relations[triple.relation.index()].tails;
        head == EntityKind::Named
            && (tail == EntityKind::Named || tails.contains(&tail))
            && self.admits.is_none_or(|admits| admits(triple))
    }
}

/// A rule table with no rules, which only turns the network's scores into confidences.
fn table_without_rules(model: &Model) -> RuleTable {
    let manifest = model.manifest();
    let decision = manifest.decision;
    RuleTable::scaled(manifest.relations.len(), decision.scale, decision.shift)
}
