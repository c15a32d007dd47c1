//! The weights of the user's own triples, for a fact and against it. Each rule's and relation's record is
//! counted on labelled graphs. One factor for all is fitted on articles with half of their facts given.

use super::beside_text::{Read, column, labels};
use super::logistic::{self, Feature};
use super::mining::{BodyCounts, record};
use crate::random::Random;
use rand::Rng;
use relweave_engine::corpus::Triple;
use relweave_engine::rules::{RuleTable, Setting};
use rustc_hash::FxHashMap;

/// A rule needs this many hits, this record, and at most this many steps.
const LEAST_HITS: usize = 4;
const LEAST_RECORD: f32 = 0.3;
const LONGEST_BODY: usize = 2;
/// The share of true facts that stands in for a user's own triples, and how often it is drawn.
const KNOWN: f64 = 0.5;
const DRAWS: usize = 3;
/// The share of wrong candidates whose head has a true value of their relation.
const WRONG_BESIDE_RIGHT: f32 = 0.5;

/// `facts` are the labelled graphs, and `counts` their chains.
pub fn fit(
    table: &mut RuleTable,
    facts: &[Triple],
    counts: &BodyCounts,
    read: &Read,
    random: &mut Random,
) {
    add_rules(table, counts);
    let mut examples = Vec::new();
    for _ in 0..DRAWS {
        let known = read
            .evaluation
            .gold
            .iter()
            .copied()
            .filter(|_| random.random_bool(KNOWN));
        examples.extend(read.examples(table, &Vec::from_iter(known), Setting::Within));
    }
    examples.retain(|(candidate, _)| candidate.statement.is_some());
    let features = [
        // Hiding the known facts makes every candidate less likely. No job sees that, so this is not kept.
        column(&examples, Feature::free(1.0), |_| 1.0),
        column(&examples, Feature::free(1.0), |candidate| {
            table.text_score(candidate)
        }),
        column(&examples, Feature::in_favour(1.0, 0.0), |candidate| {
            let given = candidate.chains.iter().filter(|instance| instance.is_given);
            given
                .map(|instance| table.rules[instance.rule].given)
                .fold(0.0, f32::max)
        }),
    ];
    let factor = logistic::fit(&features, &labels(&examples))[2];
    table.rules.iter_mut().for_each(|rule| rule.given *= factor);
    table.another_value = another_value(facts, table.biases.len());
}

/// Gives each short rule with a fair record the weight −ln(1 − record).
fn add_rules(table: &mut RuleTable, counts: &BodyCounts) {
    for (body, counts) in counts.iter().filter(|(body, _)| body.len() <= LONGEST_BODY) {
        for (&head, &hits) in &counts.heads {
            let record = record(hits, counts.pairs);
            if hits >= LEAST_HITS && record >= LEAST_RECORD {
                table.rule_mut(head, body).given = -(1.0 - record).ln();
            }
        }
    }
}

/// For each relation, the log of how much rarer a second value is beside a right fact than beside a
/// wrong one. A relation that often has several values gets no weight.
fn another_value(facts: &[Triple], relations: usize) -> Vec<[f32; 3]> {
    let mut values = FxHashMap::<_, usize>::default();
    for fact in facts {
        *values.entry((fact.head, fact.relation)).or_default() += 1;
    }
    // Each relation starts from even odds, so a few facts say little.
    let mut counts = vec![(2, 4); relations];
    for ((_, relation), values) in values {
        let (several, all) = &mut counts[relation.index()];
        *several += if values > 1 { values } else { 0 };
        *all += values;
    }
    let weight = |(several, all)| {
        (several as f32 / all as f32 / WRONG_BESIDE_RIGHT)
            .ln()
            .min(0.0)
    };
    counts
        .into_iter()
        .map(|counts| [weight(counts); 3])
        .collect()
}
