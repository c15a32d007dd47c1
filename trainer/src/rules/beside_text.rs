//! Fits the weights that rules have beside LGCR's own score, on articles that LGCR has not seen.
//! On its own training set it is nearly always right, and the rules would learn nothing.

use super::logistic::{self, Feature};
use crate::evaluation::Evaluation;
use anyhow::Result;
use relweave_engine::corpus::Triple;
use relweave_engine::rules::{Finder, Hypothesis, RuleTable, Setting};
use relweave_engine::{Engine, Reading, Request};

/// Holds a single relation's shift near zero. Dev is small, so it must be high.
const RELATION_RIDGE: f32 = 16.0;

/// A candidate, and whether it is right.
pub type Example = (Hypothesis, bool);

/// What LGCR read in an evaluation.
pub struct Read<'a> {
    pub evaluation: &'a Evaluation,
    reading: Reading,
}

impl<'a> Read<'a> {
    pub fn new(evaluation: &'a Evaluation, engine: &Engine, with_premises: bool) -> Result<Self> {
        let request = Request {
            questions: evaluation.questions.as_deref(),
            no_rules: !with_premises,
            ..Request::default()
        };
        Ok(Self {
            evaluation,
            reading: engine.read(&evaluation.window_index, &request, &())?.0,
        })
    }

    /// The candidates that were read in one setting, where the graph has the `known` triples and no others.
    pub fn examples(&self, table: &RuleTable, known: &[Triple], setting: Setting) -> Vec<Example> {
        let finder = Finder::new(&self.reading, known, &table.rules);
        let heads = finder.heads(false).into_iter();
        let judged = heads
            .flat_map(|head| finder.candidates(head))
            .filter(|candidate| {
                candidate.setting == setting
                    && (self.evaluation.judges)(candidate.triple)
                    && known.binary_search(&candidate.triple).is_err()
            });
        let example = |candidate: Hypothesis| {
            let right = self.evaluation.gold.contains(&candidate.triple);
            (candidate, right)
        };
        judged.map(example).collect()
    }

    /// The scale and shift that make LGCR's scores in one setting probabilities.
    pub fn calibration(&self, setting: Setting) -> (f32, f32) {
        let examples = self.examples(&RuleTable::scaled(0, 1.0, 0.0), &[], setting);
        let weights = logistic::fit(&text_features(&examples), &labels(&examples));
        // With few examples the scale may come out flat, or even reversed.
        (weights[1].max(0.1), weights[0])
    }
}

pub fn labels(examples: &[Example]) -> Vec<bool> {
    examples.iter().map(|&(_, right)| right).collect()
}

/// A feature with a value for every example.
pub fn column(examples: &[Example], blank: Feature, value: impl Fn(&Hypothesis) -> f32) -> Feature {
    let values = examples.iter().map(|(candidate, _)| value(candidate));
    Feature {
        values: values.enumerate().collect(),
        ..blank
    }
}

/// A constant, and LGCR's score.
fn text_features(examples: &[Example]) -> Vec<Feature> {
    vec![
        column(examples, Feature::free(1.0), |_| 1.0),
        column(examples, Feature::free(1.0), |candidate| candidate.score),
    ]
}

/// Sets the table's weights for one setting. All rules share one factor on the weights that they have
/// without text.
pub fn fit<'a>(
    table: &mut RuleTable,
    reads: impl IntoIterator<Item = &'a Read<'a>>,
    setting: Setting,
) {
    let examples = reads
        .into_iter()
        .flat_map(|read| read.examples(table, &[], setting));
    let examples = Vec::from_iter(examples);
    let alone = |rule: usize| table.rules[rule].weights[Setting::Unread as usize];
    let chains = column(&examples, Feature::in_favour(1.0, 0.0), |candidate| {
        let chains = candidate.chains.iter();
        chains
            .map(|instance| alone(instance.rule) * instance.chain.score)
            .sum()
    });
    let mut relations = vec![Feature::free(RELATION_RIDGE); table.biases.len()];
    for (example, (candidate, _)) in examples.iter().enumerate() {
        let relation = &mut relations[candidate.triple.relation.index()];
        relation.values.push((example, 1.0));
    }
    let features = [text_features(&examples), vec![chains], relations].concat();
    let weights = logistic::fit(&features, &labels(&examples));
    let (&[shift, scale, factor], shifts) = weights
        .split_first_chunk()
        .expect("three features come first");
    for ((bias, text), own) in table.biases.iter_mut().zip(&mut table.text).zip(shifts) {
        bias[setting as usize] = shift + own;
        text[setting as usize] = scale.max(0.1);
    }
    for rule in &mut table.rules {
        rule.weights[setting as usize] = factor * rule.weights[Setting::Unread as usize];
    }
}
