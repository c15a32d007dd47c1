//! What a caller asks for, and what that makes of a model's statements and rules.

use crate::corpus::{EntityId, EntityKind, Triple};
use crate::model::{Kind, Model};
use crate::plan::{Question, WindowIndex};
use crate::reason::{EncodingCache, LOWEST_SCORE, ScoreCache, ScoredTriple};
use crate::rules::{Fact, FactCriteria, Hypothesis, HypothesisFinder, RuleTable};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::borrow::Cow;

/// What to extract. The default is every fact that the model is sure enough of.
#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    /// Only these pairs. Otherwise the engine chooses.
    pub questions: Option<&'a [Question]>,
    /// The user's own triples, which rules take as certain.
    pub known: &'a [Triple],
    /// In place of both of the model's thresholds: all from here up is sure, and nothing below is returned.
    pub min_confidence: Option<f32>,
    pub no_rules: bool,
    /// Also what rules derive from `known` alone.
    pub complete: bool,
    /// What an earlier request read.
    pub score_cache: Option<&'a ScoreCache>,
    pub encoding_cache: Option<&'a dyn EncodingCache>,
    /// The bytes of waiting vectors beyond which they go to a temporary file, in place of the default.
    pub vector_budget: Option<usize>,
    /// A triple that this refuses is neither a fact nor a premise.
    pub admits: Option<&'a (dyn Fn(Triple) -> bool + Sync)>,
}

impl Request<'_> {
    /// The least confidence that the model asks for.
    pub fn threshold(&self, model: &Model) -> f32 {
        let decision = model.manifest().decision;
        if self.no_rules {
            decision.threshold_without_rules
        } else {
            decision.threshold
        }
    }

    /// The least confidence of a sure fact.
    pub fn sure_threshold(&self, model: &Model) -> f32 {
        let own = model.manifest().decision.sure_threshold;
        self.min_confidence
            .or(own)
            .unwrap_or_else(|| self.threshold(model))
    }

    /// With no rules to stand on them, premises need not be read.
    pub fn for_reading(&self, model: &Model) -> Self {
        Self {
            no_rules: self.no_rules || model.rules().rules.is_empty(),
            ..*self
        }
    }

    /// Whether facts need no sentence beneath them.
    pub fn completes(&self, model: &Model) -> bool {
        self.complete || model.manifest().kind == Kind::Rules
    }

    /// The model's gate is set for its own threshold, and would hide the facts below that.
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

    /// Takes out the statements that are not admitted, and returns those that the text seemed to state.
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

    /// The hypotheses that are facts. `finder` found them with [`Self::rules`].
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

    /// A value is no head, and is a tail only where the relation takes its kind. An annotation may
    /// give a date an IRI, so a named tail is the caller's to judge.
    fn admits(&self, model: &Model, window_index: &WindowIndex, triple: Triple) -> bool {
        let [head, tail] = [triple.head, triple.tail].map(|entity| window_index.kind(entity));
        let tails = &model.manifest().relations[triple.relation.index()].tails;
        head == EntityKind::Named
            && (tail == EntityKind::Named || tails.contains(&tail))
            && self.admits.is_none_or(|admits| admits(triple))
    }
}

/// The table that only calibrates the network's scores.
fn table_without_rules(model: &Model) -> RuleTable {
    let manifest = model.manifest();
    let decision = manifest.decision;
    RuleTable::scaled(manifest.relations.len(), decision.scale, decision.shift)
}
