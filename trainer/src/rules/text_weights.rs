//! Fits the weights that rules have for pairs that LGCR has read. This needs articles that LGCR was
//! not trained on: on its training set it is nearly always right, so rules would get no weight.

use super::logistic::{self, Feature};
use crate::evaluation::Evaluation;
use anyhow::Result;
use relweave_engine::corpus::Triple;
use relweave_engine::rules::{Hypothesis, HypothesisFinder, RuleTable, Setting};
use relweave_engine::{Engine, Reading, Request};

/// The L2 penalty on each relation's own bias. It is high because the dev set is small.
const RELATION_RIDGE: f32 = 16.0;

/// A hypothesis, and whether it is true.
pub type LabelledHypothesis = (Hypothesis, bool);

/// LGCR's scored triples for the documents of an evaluation.
pub struct EvaluationReading<'a> {
    pub evaluation: &'a Evaluation,
    reading: Reading,
}

impl<'a> EvaluationReading<'a> {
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

    /// The hypotheses in one setting that the evaluation can judge, if the user's graph holds
    /// exactly the `known` triples, which are sorted.
    pub fn examples(
        &self,
        table: &RuleTable,
        known: &[Triple],
        setting: Setting,
    ) -> Vec<LabelledHypothesis> {
        let finder = HypothesisFinder::new(&self.reading, known, &table.rules);
        let heads = finder.heads(false).into_iter();
        let judged = heads
            .flat_map(|head| finder.hypotheses(head))
            .filter(|hypothesis| {
                hypothesis.setting == setting
                    && (self.evaluation.judges)(hypothesis.triple)
                    && known.binary_search(&hypothesis.triple).is_err()
            });
        let example = |hypothesis: Hypothesis| {
            let is_true = self.evaluation.gold.contains(&hypothesis.triple);
            (hypothesis, is_true)
        };
        judged.map(example).collect()
    }

    /// The scale and shift that turn LGCR's scores in one setting into probabilities (Platt
    /// scaling).
    pub fn calibration(&self, setting: Setting) -> (f32, f32) {
        let examples = self.examples(&RuleTable::scaled(0, 1.0, 0.0), &[], setting);
        let weights = logistic::fit(&text_features(&examples), &labels(&examples));
        // With few examples the scale may come out flat, or even reversed.
        (weights[1].max(0.1), weights[0])
    }
}

pub fn labels(examples: &[LabelledHypothesis]) -> Vec<bool> {
    examples.iter().map(|&(_, is_true)| is_true).collect()
}

/// A feature with the given penalties that has a value for every example.
pub fn dense_feature(
    examples: &[LabelledHypothesis],
    penalties: Feature,
    value: impl Fn(&Hypothesis) -> f32,
) -> Feature {
    let values = examples.iter().map(|(hypothesis, _)| value(hypothesis));
    Feature {
        values: values.enumerate().collect(),
        ..penalties
    }
}

/// A constant, and LGCR's score.
fn text_features(examples: &[LabelledHypothesis]) -> Vec<Feature> {
    vec![
        dense_feature(examples, Feature::unconstrained(1.0), |_| 1.0),
        dense_feature(examples, Feature::unconstrained(1.0), |hypothesis| {
            hypothesis.score
        }),
    ]
}

/// Sets the table's weights for one setting. A rule's weight is its weight for unread pairs times
/// one factor, which all rules share.
pub fn fit<'a>(
    table: &mut RuleTable,
    readings: impl IntoIterator<Item = &'a EvaluationReading<'a>>,
    setting: Setting,
) {
    let examples = readings
        .into_iter()
        .flat_map(|reading| reading.examples(table, &[], setting));
    let examples = Vec::from_iter(examples);
    let unread_weight = |rule: usize| table.rules[rule].weights[Setting::Unread as usize];
    let chain_scores = dense_feature(&examples, Feature::non_negative(1.0, 0.0), |hypothesis| {
        hypothesis
            .matches
            .iter()
            .map(|rule_match| unread_weight(rule_match.rule) * rule_match.chain.score)
            .sum()
    });
    let mut relations = vec![Feature::unconstrained(RELATION_RIDGE); table.biases.len()];
    for (example, (hypothesis, _)) in examples.iter().enumerate() {
        let relation = &mut relations[hypothesis.triple.relation.index()];
        relation.values.push((example, 1.0));
    }
    let features = [text_features(&examples), vec![chain_scores], relations].concat();
    let weights = logistic::fit(&features, &labels(&examples));
    let (&[shift, scale, factor], shifts) = weights
        .split_first_chunk()
        .expect("three features come first");
    for ((bias, text), relation_shift) in table.biases.iter_mut().zip(&mut table.text).zip(shifts) {
        bias[setting as usize] = shift + relation_shift;
        text[setting as usize] = scale.max(0.1);
    }
    for rule in &mut table.rules {
        rule.weights[setting as usize] = factor * rule.weights[Setting::Unread as usize];
    }
}
