//! Where no text was read, a chain is all that speaks for a fact. EM spreads the weight over rules
//! that fire together, and keeps some that hold only half the time; in a user's sparse graph the
//! first would derive nothing and the second nonsense. So there, each rule stands on its own record.

use super::em;
use super::mining::{BodyCounts, Counts, Facts, record};
use relweave_engine::corpus::{RelationId, Triple};
use relweave_engine::model::{Decision, Relation};
use relweave_engine::rules::{LONGEST_BODY, Rule, RuleTable, Setting};

/// Low enough that several weak chains do not add up to a fact.
const BIAS: f32 = -8.0;
const LEAST_PRECISION: f32 = 0.7;
const MOST_PRECISION: f32 = 0.99;
/// Rules that go with a network are learned from this many heads, so that they take little of its time.
const HEADS_BESIDE_NETWORK: usize = 3000;

/// Only the rules that `may_stand` get a weight.
pub fn stand_alone(table: &mut RuleTable, counts: &BodyCounts, may_stand: impl Fn(&Rule) -> bool) {
    let unread = Setting::Unread as usize;
    table
        .biases
        .iter_mut()
        .for_each(|biases| biases[unread] = BIAS);
    for rule in &mut table.rules {
        rule.weights[unread] = if may_stand(rule) {
            weight(record_of(rule, counts))
        } else {
            0.0
        };
    }
    table
        .rules
        .retain(|rule| rule.given > 0.0 || rule.weights.iter().any(|&weight| weight >= 0.01));
}

fn record_of(rule: &Rule, counts: &BodyCounts) -> f32 {
    let tried = |counts: &Counts| Some(record(*counts.heads.get(&rule.head)?, counts.pairs));
    counts.get(&rule.body).and_then(tried).unwrap_or(0.0)
}

/// Lets a rule stand alone on a stated precision, or on its record if that is better.
pub fn trust(table: &mut RuleTable, counts: &BodyCounts, rule: &Rule, precision: f32) {
    let weight = weight(precision.max(record_of(rule, counts)).min(MOST_PRECISION));
    if weight > 0.0 {
        table.rule_mut(rule.head, &rule.body).weights[Setting::Unread as usize] = weight;
    }
}

/// The weight with which a chain of certain premises has this confidence.
fn weight(precision: f32) -> f32 {
    if precision < LEAST_PRECISION {
        return 0.0;
    }
    (precision / (1.0 - precision)).ln() - BIAS
}

/// Rules that stand alone, for the `wanted` relations of a graph.
pub fn learn(
    facts: Vec<Triple>,
    relations: &[Relation],
    wanted: &(dyn Fn(RelationId) -> bool + Sync),
    seed: u64,
) -> RuleTable {
    let any = facts.iter().any(|fact| wanted(fact.relation));
    let mut facts = Facts::new(if any { facts } else { Vec::new() }, relations, seed);
    facts.heads.truncate(HEADS_BESIDE_NETWORK);
    let counts = facts.count(LONGEST_BODY);
    let mut table = em::learn(
        &facts,
        &counts,
        relations.len(),
        wanted,
        &em::TO_COMPLETE,
        seed,
    );
    stand_alone(&mut table, &counts, |_| true);
    table
}

/// Gives a model's table room for more relations, which have no rules yet.
pub fn widen(table: &mut RuleTable, relations: usize, decision: Decision) {
    let plain = RuleTable::scaled(relations, decision.scale, decision.shift);
    table.biases.extend(&plain.biases[table.biases.len()..]);
    table.text.extend(&plain.text[table.text.len()..]);
    table.another_value.resize(relations, [0.0; 3]);
}

/// Takes over rules that stand alone. Weights beside a text stay as they are.
pub fn adopt(table: &mut RuleTable, learned: &RuleTable) {
    let unread = Setting::Unread as usize;
    for rule in &learned.rules {
        table.biases[rule.head.index()][unread] = learned.biases[rule.head.index()][unread];
        table.rule_mut(rule.head, &rule.body).weights[unread] = rule.weights[unread];
    }
}
