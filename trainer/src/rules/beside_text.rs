//! Fits the weights that rules have beside LGCR's own score, on articles that LGCR has not seen.
//! On its own training set it is nearly always right, and the rules would learn nothing.

use super::logistic::{self, Feature};
use crate::exam::Exam;
use crate::metrics::best_threshold;
use crate::random::Random;
use anyhow::Result;
use rand::Rng;
use relweave_engine::corpus::Triple;
use relweave_engine::rules::{Candidate, Finder, RuleTable, Setting};
use relweave_engine::{Engine, Reading, Request};

/// The ridges on a single rule's or relation's weight that dev chooses among.
const RIDGES: [f32; 4] = [1.0, 4.0, 16.0, 1e6];
/// The share of true facts that stands in for a user's own triples, in half of the examples.
const KNOWN: f64 = 0.3;

pub struct Read<'a> {
    exam: &'a Exam,
    reading: Reading,
    setting: Setting,
}

impl<'a> Read<'a> {
    pub fn new(
        exam: &'a Exam,
        engine: &Engine,
        setting: Setting,
        with_premises: bool,
    ) -> Result<Self> {
        let request = Request {
            questions: exam.questions.as_deref(),
            no_rules: !with_premises,
            ..Request::default()
        };
        Ok(Self {
            exam,
            reading: engine.read(&exam.atlas, &request, &())?.0,
            setting,
        })
    }

    fn examples(&self, table: &RuleTable, known: &[Triple]) -> Vec<(Candidate, bool)> {
        let finder = Finder::new(&self.reading, known, &table.rules);
        let candidates = finder
            .heads(false)
            .into_iter()
            .flat_map(|head| finder.candidates(head));
        let judged = candidates.filter(|candidate| {
            candidate.setting == self.setting
                && (self.exam.judges)(candidate.triple)
                && known.binary_search(&candidate.triple).is_err()
        });
        judged
            .map(|candidate| {
                let right = self.exam.gold.contains(&candidate.triple);
                (candidate, right)
            })
            .collect()
    }

    /// The scale and shift that make LGCR's scores probabilities.
    pub fn calibration(&self) -> (f32, f32) {
        let examples = self.examples(&RuleTable::scaled(0, 1.0, 0.0), &[]);
        let weights = logistic::fit(&text_features(&examples, &[]), &labels(&examples));
        // With few examples the scale may come out flat, or even reversed.
        (weights[1].max(0.1), weights[0])
    }
}

fn gain(candidate: &Candidate, weights: &[f32]) -> f32 {
    candidate
        .chains
        .iter()
        .map(|(rule, chain)| weights[*rule] * chain.score)
        .sum()
}

fn labels(examples: &[(Candidate, bool)]) -> Vec<bool> {
    examples.iter().map(|&(_, right)| right).collect()
}

/// A constant, and LGCR's score with what the rules add to it at least.
fn text_features(examples: &[(Candidate, bool)], least: &[f32]) -> Vec<Feature> {
    let column = |value: &dyn Fn(&Candidate) -> f32| {
        examples
            .iter()
            .map(|(candidate, _)| value(candidate))
            .enumerate()
            .collect()
    };
    vec![
        Feature {
            values: column(&|_| 1.0),
            ..Feature::free(1.0)
        },
        Feature {
            values: column(&|candidate| candidate.score + gain(candidate, least)),
            ..Feature::free(1.0)
        },
    ]
}

/// Sets the table's weights for one setting, as far from plain LGCR as helps on dev.
pub fn fit(table: RuleTable, held_out: &Read, dev: &Read, random: &mut Random) -> RuleTable {
    let known: Vec<Triple> = held_out
        .exam
        .gold
        .iter()
        .copied()
        .filter(|_| random.random_bool(KNOWN))
        .collect();
    let mut examples = held_out.examples(&table, &[]);
    examples.extend(held_out.examples(&table, &known));
    let on_dev = dev.examples(&table, &[]);
    let scored = RIDGES.map(|ridge| {
        let table = fitted(table.clone(), &examples, held_out.setting, ridge);
        let scores = on_dev
            .iter()
            .map(|(candidate, right)| (table.score(candidate), *right))
            .collect();
        (
            best_threshold(scores, dev.exam.gold.len()).map_or(0.0, |(_, tally)| tally.f1()),
            table,
        )
    });
    scored
        .into_iter()
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(table, |(_, table)| table)
}

/// Few articles are held out, so all rules share one factor on the weights that they have without
/// text, and each adds to that only what its own examples show.
fn fitted(
    mut table: RuleTable,
    examples: &[(Candidate, bool)],
    setting: Setting,
    ridge: f32,
) -> RuleTable {
    let alone: Vec<f32> = table
        .rules
        .iter()
        .map(|rule| rule.weights[Setting::Unread as usize])
        .collect();
    // Across windows the text says less, so a rule counts no less than it does within one.
    let within = Setting::Within as usize;
    let least = table
        .rules
        .iter()
        .map(|rule| rule.weights[within] / table.text[rule.head.index()][within]);
    let least: Vec<f32> = least.collect();
    let mut shared = Feature::in_favour(1.0, 0.0);
    let mut relations = vec![Feature::free(4.0 * ridge); table.biases.len()];
    let mut rules = vec![Feature::in_favour(ridge, 1.0); alone.len()];
    for (example, (candidate, _)) in examples.iter().enumerate() {
        shared.values.push((example, gain(candidate, &alone)));
        relations[candidate.triple.relation.index()]
            .values
            .push((example, 1.0));
        candidate
            .chains
            .iter()
            .for_each(|(rule, chain)| rules[*rule].values.push((example, chain.score)));
    }
    let weights = logistic::fit(
        &[
            text_features(examples, &least),
            vec![shared],
            relations,
            rules,
        ]
        .concat(),
        &labels(examples),
    );
    let (&[shift, scale, factor], rest) = weights
        .split_first_chunk()
        .expect("three features come first");
    let (shifts, extras) = rest.split_at(table.biases.len());
    for ((bias, text), own) in table.biases.iter_mut().zip(&mut table.text).zip(shifts) {
        bias[setting as usize] = shift + own;
        text[setting as usize] = scale;
    }
    for (index, rule) in table.rules.iter_mut().enumerate() {
        rule.weights[setting as usize] =
            scale.max(0.0) * least[index] + factor * alone[index] + extras[index];
    }
    table
}
