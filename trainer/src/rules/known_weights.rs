//! Fits the two weights that depend on the user's own triples: a rule's `known_weight`, which
//! raises a score, and a relation's `another_value`, which lowers it.
//!
//! Both are counted on labelled graphs. All known weights are then scaled by one factor, which is
//! fitted on articles with half of their facts treated as known.

use super::logistic::{self, Feature};
use super::text_weights::{EvaluationReading, dense_feature, labels};
use crate::mining::{BodyCounts, precision};
use crate::random::Random;
use rand::Rng;
use relweave_engine::corpus::Triple;
use relweave_engine::rules::{RuleTable, Setting};
use rustc_hash::FxHashMap;

/// A rule gets a known weight if it has this many hits, this precision, and at most this many
/// steps.
const MIN_HITS: usize = 4;
const MIN_PRECISION: f32 = 0.3;
const LONGEST_BODY: usize = 2;
/// The share of the true facts that are treated as known, and how many such samples are drawn.
const KNOWN_SHARE: f64 = 0.5;
const DRAWS: usize = 3;
/// The assumed share of false hypotheses whose head has another, true value for their relation.
const WRONG_WITH_OTHER_VALUE: f32 = 0.5;

/// `facts` are the labelled graphs, and `counts` their chains.
pub fn fit(
    table: &mut RuleTable,
    facts: &[Triple],
    counts: &BodyCounts,
    reading: &EvaluationReading,
    random: &mut Random,
) {
    add_rules(table, counts);
    let mut examples = Vec::new();
    for _ in 0..DRAWS {
        let known = reading
            .evaluation
            .gold
            .iter()
            .copied()
            .filter(|_| random.random_bool(KNOWN_SHARE));
        examples.extend(reading.examples(table, &Vec::from_iter(known), Setting::Within));
    }
    examples.retain(|(hypothesis, _)| hypothesis.scored_triple.is_some());
    let features = [
        // Known facts are not examples, which lowers the share of true ones. This bias absorbs
        // that, and is then discarded.
        dense_feature(&examples, Feature::unconstrained(1.0), |_| 1.0),
        dense_feature(&examples, Feature::unconstrained(1.0), |hypothesis| {
            table.text_score(hypothesis)
        }),
        dense_feature(&examples, Feature::non_negative(1.0, 0.0), |hypothesis| {
            let all_known = hypothesis
                .matches
                .iter()
                .filter(|rule_match| rule_match.is_all_known);
            all_known
                .map(|rule_match| table.rules[rule_match.rule].known_weight)
                .fold(0.0, f32::max)
        }),
    ];
    let factor = logistic::fit(&features, &labels(&examples))[2];
    table
        .rules
        .iter_mut()
        .for_each(|rule| rule.known_weight *= factor);
    table.another_value = another_value(facts, table.biases.len());
}

/// Gives each short rule that is precise enough the known weight −ln(1 − precision).
fn add_rules(table: &mut RuleTable, counts: &BodyCounts) {
    for (body, counts) in counts.iter().filter(|(body, _)| body.len() <= LONGEST_BODY) {
        for (&head, &hits) in &counts.heads {
            let precision = precision(hits, counts.pairs);
            if hits >= MIN_HITS && precision >= MIN_PRECISION {
                table.rule_mut(head, body).known_weight = -(1.0 - precision).ln();
            }
        }
    }
}

/// For each relation, the log-likelihood ratio of a head having another value, for a true triple
/// against a false one, capped at 0. So a relation that often has several values gets no penalty.
fn another_value(facts: &[Triple], relations: usize) -> Vec<[f32; 3]> {
    let mut values = FxHashMap::<_, usize>::default();
    for fact in facts {
        *values.entry((fact.head, fact.relation)).or_default() += 1;
    }
    // The counts start at even odds, so a relation with few facts gets a weight near 0.
    let mut counts = vec![(2, 4); relations];
    for ((_, relation), values) in values {
        let (several, all) = &mut counts[relation.index()];
        *several += if values > 1 { values } else { 0 };
        *all += values;
    }
    let weight = |(several, all)| {
        (several as f32 / all as f32 / WRONG_WITH_OTHER_VALUE)
            .ln()
            .min(0.0)
    };
    counts
        .into_iter()
        .map(|counts| [weight(counts); 3])
        .collect()
}
