//! The weights of one relation's rules, and the posterior that they give each rule.

use super::logistic::{self, Feature};
use crate::mining::precision;
use std::collections::BTreeMap;

/// Logistic regression divides weight among rules that mostly fire together, so that none derives a
/// fact alone and some get no weight. A rule with at least this precision gets no less than the
/// weight that its precision implies.
const TRUSTED_PRECISION: f32 = 0.8;
/// The highest score that a triple with no chain may have.
pub const BASE_SCORE: f32 = -3.0;

/// Labelled triples with their rule scores, and the weights that fit them.
pub struct RelationFit {
    labels: Vec<bool>,
    /// One for each body, then the bias.
    features: Vec<Feature>,
    weights: Vec<f32>,
}

impl RelationFit {
    /// The M-step of the weights, with one feature for each body.
    pub fn new(mut features: Vec<Feature>, mut labels: Vec<bool>) -> Self {
        // Extra negative examples represent the pairs that no chain reaches, nearly all of which
        // are unrelated.
        labels.resize(2 * labels.len() + 200, false);
        features.push(Feature {
            values: (0..labels.len()).map(|example| (example, 1.0)).collect(),
            ..Feature::unconstrained(0.01)
        });
        Self {
            weights: logistic::fit(&features, &labels),
            features,
            labels,
        }
    }

    pub fn bias(&self) -> f32 {
        self.weights[self.weights.len() - 1].min(BASE_SCORE)
    }

    pub fn weight(&self, rule: usize) -> f32 {
        let fired = &self.features[rule].values;
        let hits = fired
            .iter()
            .filter(|&&(example, _)| self.labels[example])
            .count();
        let precision = precision(hits, fired.len());
        let standalone_weight = if precision >= TRUSTED_PRECISION {
            (precision / (1.0 - precision)).ln() - self.bias()
        } else {
            0.0
        };
        standalone_weight.max(self.weights[rule])
    }

    /// The E-step, averaged over the triples that some rule reaches. For a triple with the label y
    /// = ±1, a rule's posterior is proportional to its prior × exp(y/2 × weight × rule score). The
    /// bias adds the same factor to every rule, so it cancels.
    pub fn posterior(&self, priors: &[f32]) -> Vec<f32> {
        let excess = |rule: usize, &(example, score): &(usize, f32)| {
            let half = if self.labels[example] { 0.5 } else { -0.5 };
            priors[rule] * (half * self.weights[rule] * score).exp_m1()
        };
        let prior_sum: f32 = priors.iter().sum();
        let mut totals = BTreeMap::<usize, f32>::new();
        for rule in 0..priors.len() {
            self.features[rule].values.iter().for_each(|value| {
                *totals.entry(value.0).or_insert(prior_sum) += excess(rule, value)
            });
        }
        let inverse_totals: f32 = totals.values().map(|total| total.recip()).sum();
        let summed = |rule: usize| {
            let fired = self.features[rule]
                .values
                .iter()
                .map(|value| excess(rule, value) / totals[&value.0]);
            priors[rule] * inverse_totals + fired.sum::<f32>()
        };
        (0..priors.len())
            .map(|rule| summed(rule) / totals.len().max(1) as f32)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_posterior_by_hand() {
        // One true triple, on which only the first rule fires: exp(ln 9 / 2) = 3, so 3 : 1.
        let fired = Feature {
            values: vec![(0, 1.0)],
            ..Feature::default()
        };
        let fitted = RelationFit {
            labels: vec![true],
            features: vec![fired, Feature::default()],
            weights: vec![9.0_f32.ln(), 5.0],
        };
        crate::assert_close(&fitted.posterior(&[0.5, 0.5]), &[0.75, 0.25], 1e-6);
    }
}
