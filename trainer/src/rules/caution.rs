//! Where no text was read, a chain is all that speaks for a fact. EM spreads the weight over rules
//! that fire together, and keeps some that hold only half the time; in a user's sparse graph the
//! first would derive nothing and the second nonsense. So there, each rule stands on its own record.

use super::em;
use super::mining::{BodyCounts, Facts, record};
use relweave_engine::corpus::{RelationId, Triple};
use relweave_engine::model::Decision;
use relweave_engine::rules::{LONGEST_BODY, RuleTable, Setting};

/// Low enough that several weak chains do not add up to a fact.
const BIAS: f32 = -8.0;
const LEAST_PRECISION: f32 = 0.7;
/// Rules that go with a network are learned from this many heads, so that they take little of its time.
const HEADS_BESIDE_NETWORK: usize = 3000;

pub fn stand_alone(table: &mut RuleTable, counts: &BodyCounts) {
    let unread = Setting::Unread as usize;
    table
        .biases
        .iter_mut()
        .for_each(|biases| biases[unread] = BIAS);
    for rule in &mut table.rules {
        let tried = counts
            .get(&rule.body)
            .and_then(|counts| Some((*counts.heads.get(&rule.head)?, counts.pairs)));
        let precision = tried.map_or(0.0, |(hits, pairs)| record(hits, pairs));
        rule.weights[unread] = if precision < LEAST_PRECISION {
            0.0
        } else {
            (precision / (1.0 - precision)).ln() - BIAS
        };
    }
    table
        .rules
        .retain(|rule| rule.weights.iter().any(|&weight| weight >= 0.01));
}

/// Rules that stand alone, for the `wanted` relations of a graph.
pub fn learn(
    facts: Vec<Triple>,
    relations: usize,
    wanted: &(dyn Fn(RelationId) -> bool + Sync),
    seed: u64,
) -> RuleTable {
    let any = facts.iter().any(|fact| wanted(fact.relation));
    let mut facts = Facts::new(if any { facts } else { Vec::new() }, seed);
    facts.heads.truncate(HEADS_BESIDE_NETWORK);
    let counts = facts.count(LONGEST_BODY);
    let mut table = em::learn(&facts, &counts, relations, wanted, &em::TO_COMPLETE, seed);
    stand_alone(&mut table, &counts);
    table
}

/// Gives a model's table room for more relations, which have no rules yet.
pub fn widen(table: &mut RuleTable, relations: usize, decision: Decision) {
    let plain = RuleTable::scaled(relations, decision.scale, decision.shift);
    table.biases.extend(&plain.biases[table.biases.len()..]);
    table.text.extend(&plain.text[table.text.len()..]);
}

/// Takes over rules that stand alone. Weights beside a text stay as they are.
pub fn adopt(table: &mut RuleTable, learned: &RuleTable) {
    let unread = Setting::Unread as usize;
    for rule in &learned.rules {
        table.biases[rule.head.index()][unread] = learned.biases[rule.head.index()][unread];
        match table
            .rules
            .iter_mut()
            .find(|own| (own.head, &own.body) == (rule.head, &rule.body))
        {
            Some(own) => own.weights[unread] = rule.weights[unread],
            None => table.rules.push(rule.clone()),
        }
    }
}
