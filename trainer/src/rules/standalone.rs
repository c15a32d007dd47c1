//! Standalone weights: those that rules have for a pair that was not read, where a chain is the
//! only evidence.
//!
//! EM's weights are unsafe there. EM divides weight among rules that fire together, and in a user's
//! sparse graph, where they do not, these derive nothing. It also keeps rules that hold only half
//! the time, which derive wrong facts. So each rule is weighted by its own precision.

use super::em;
use crate::mining::{BodyCounts, Counts, TrueFacts, precision};
use relweave_engine::corpus::{RelationId, Triple};
use relweave_engine::model::{Decision, Relation};
use relweave_engine::rules::{LONGEST_BODY, Rule, RuleTable, Setting};

/// Low enough that several weak chains do not add up to a fact.
const BIAS: f32 = -8.0;
const MIN_PRECISION: f32 = 0.7;
const MAX_PRECISION: f32 = 0.99;
/// [`learn`] follows chains from at most this many entities, so that it takes little of a training
/// run's time.
const MAX_HEADS: usize = 3000;

/// Weights each rule that `is_allowed` by its measured precision, and the others by 0. Rules that
/// are left with no weight of any kind are removed.
pub fn set_weights(table: &mut RuleTable, counts: &BodyCounts, is_allowed: impl Fn(&Rule) -> bool) {
    let unread = Setting::Unread as usize;
    table
        .biases
        .iter_mut()
        .for_each(|biases| biases[unread] = BIAS);
    for rule in &mut table.rules {
        rule.weights[unread] = if is_allowed(rule) {
            weight(measured_precision(rule, counts))
        } else {
            0.0
        };
    }
    table.rules.retain(|rule| {
        rule.known_weight > 0.0 || rule.weights.iter().any(|&weight| weight >= 0.01)
    });
}

fn measured_precision(rule: &Rule, counts: &BodyCounts) -> f32 {
    let of_head = |counts: &Counts| Some(precision(*counts.heads.get(&rule.head)?, counts.pairs));
    counts.get(&rule.body).and_then(of_head).unwrap_or(0.0)
}

/// Weights a rule by the given precision, or by its measured one if that is higher. The rule is
/// added if the table lacks it.
pub fn set_precision(table: &mut RuleTable, counts: &BodyCounts, rule: &Rule, precision: f32) {
    let weight = weight(
        precision
            .max(measured_precision(rule, counts))
            .min(MAX_PRECISION),
    );
    if weight > 0.0 {
        table.rule_mut(rule.head, &rule.body).weights[Setting::Unread as usize] = weight;
    }
}

/// The weight that gives a chain of certain premises a confidence of `precision`.
fn weight(precision: f32) -> f32 {
    if precision < MIN_PRECISION {
        return 0.0;
    }
    (precision / (1.0 - precision)).ln() - BIAS
}

/// Learns rules with standalone weights for the `wanted` relations of a graph.
#[tracing::instrument(name = "learn_rules", skip_all)]
pub fn learn(
    facts: Vec<Triple>,
    relations: &[Relation],
    wanted: &(dyn Fn(RelationId) -> bool + Sync),
    seed: u64,
) -> RuleTable {
    let has_examples = facts.iter().any(|fact| wanted(fact.relation));
    let mut facts = TrueFacts::new(
        if has_examples { facts } else { Vec::new() },
        relations,
        seed,
    );
    facts.heads.truncate(MAX_HEADS);
    let counts = facts.count(LONGEST_BODY);
    let mut table = em::learn(
        &facts,
        &counts,
        relations.len(),
        wanted,
        &em::FOR_COMPLETION,
        seed,
    );
    set_weights(&mut table, &counts, |_| true);
    table
}

/// Extends a table to `relations` relations. The new ones have no rules.
pub fn add_relations(table: &mut RuleTable, relations: usize, decision: Decision) {
    let plain = RuleTable::scaled(relations, decision.scale, decision.shift);
    table.biases.extend(&plain.biases[table.biases.len()..]);
    table.text.extend(&plain.text[table.text.len()..]);
    table.another_value.resize(relations, [0.0; 3]);
}

/// Copies the standalone weights of `learned` into `table`, and leaves its other weights as they
/// are.
pub fn merge(table: &mut RuleTable, learned: &RuleTable) {
    let unread = Setting::Unread as usize;
    for rule in &learned.rules {
        table.biases[rule.head.index()][unread] = learned.biases[rule.head.index()][unread];
        table.rule_mut(rule.head, &rule.body).weights[unread] = rule.weights[unread];
    }
}
