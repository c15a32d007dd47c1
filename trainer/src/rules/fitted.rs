//! The weights of one relation's rules, and the posterior that they give each rule.

use super::logistic::{self, Feature};
use super::mining::record;
use std::collections::BTreeMap;

/// A sum shares the weight among rules that mostly fire together, so that none makes a fact alone and
/// some get none. A rule that is right at least this often keeps the weight of its own record.
const TRUSTED: f32 = 0.8;
/// The bias of a triple that no chain speaks for.
pub const BASE_SCORE: f32 = -3.0;

/// Labelled triples with their rule scores, and the weights that fit them.
pub struct Fitted {
    labels: Vec<bool>,
    /// One for each body, then the bias.
    features: Vec<Feature>,
    weights: Vec<f32>,
}

impl Fitted {
    /// The M-step of the weights, with one feature for each body.
    pub fn new(mut features: Vec<Feature>, mut labels: Vec<bool>) -> Self {
        // These stand for the pairs that no chain reaches, nearly all of which are unrelated.
        labels.resize(2 * labels.len() + 200, false);
        features.push(Feature {
            values: (0..labels.len()).map(|example| (example, 1.0)).collect(),
            ..Feature::free(0.01)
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
        let record = record(hits, fired.len());
        let own = if record >= TRUSTED {
            (record / (1.0 - record)).ln() - self.bias()
        } else {
            0.0
        };
        own.max(self.weights[rule])
    }

    /// The E-step, averaged over the triples that some rule reaches. For each, a rule's posterior is
    /// its prior times exp(y/2 × weight × rule score); the bias's share is the same for all, and cancels.
    pub fn posterior(&self, priors: &[f32]) -> Vec<f32> {
        let excess = |rule: usize, &(example, score): &(usize, f32)| {
            let half = if self.labels[example] { 0.5 } else { -0.5 };
            priors[rule] * (half * self.weights[rule] * score).exp_m1()
        };
        let all: f32 = priors.iter().sum();
        let mut totals = BTreeMap::<usize, f32>::new();
        for rule in 0..priors.len() {
            self.features[rule]
                .values
                .iter()
                .for_each(|value| *totals.entry(value.0).or_insert(all) += excess(rule, value));
        }
        let idle: f32 = totals.values().map(|total| total.recip()).sum();
        let summed = |rule: usize| {
            let fired = self.features[rule]
                .values
                .iter()
                .map(|value| excess(rule, value) / totals[&value.0]);
            priors[rule] * idle + fired.sum::<f32>()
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
        let fitted = Fitted {
            labels: vec![true],
            features: vec![fired, Feature::default()],
            weights: vec![9.0_f32.ln(), 5.0],
        };
        crate::assert_close(&fitted.posterior(&[0.5, 0.5]), &[0.75, 0.25], 1e-6);
    }
}
