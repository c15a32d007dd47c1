//! Logistic regression on sparse features, by coordinate descent.

use relweave_engine::sigmoid;

const PASSES: usize = 40;
/// Newton's step overshoots where the loss is nearly flat.
const MAX_STEP: f32 = 1.0;

#[derive(Clone, Default)]
pub struct Feature {
    /// The examples on which the feature is not zero, each with its value.
    pub values: Vec<(usize, f32)>,
    /// The L2 penalty: a weight w costs `ridge` × w² / 2.
    pub ridge: f32,
    /// The L1 penalty: a weight w costs `lasso` × w. If this is set, the weight cannot be negative.
    pub lasso: Option<f32>,
}

impl Feature {
    pub fn unconstrained(ridge: f32) -> Self {
        Self {
            ridge,
            ..Self::default()
        }
    }

    pub fn non_negative(ridge: f32, lasso: f32) -> Self {
        Self {
            ridge,
            lasso: Some(lasso),
            ..Self::default()
        }
    }
}

/// The weights that minimise cross-entropy plus the penalties, one for each feature.
pub fn fit(features: &[Feature], labels: &[bool]) -> Vec<f32> {
    let mut weights = vec![0.0; features.len()];
    let mut scores = vec![0.0; labels.len()];
    for _ in 0..PASSES {
        for (feature, weight) in features.iter().zip(&mut weights) {
            let mut gradient = feature.ridge * *weight + feature.lasso.unwrap_or(0.0);
            let mut curvature = feature.ridge;
            for &(example, value) in &feature.values {
                let probability = sigmoid(scores[example]);
                gradient += (probability - f32::from(labels[example])) * value;
                curvature += probability * (1.0 - probability) * value * value;
            }
            let step = (-gradient / curvature).clamp(-MAX_STEP, MAX_STEP);
            let step = if feature.lasso.is_some() {
                step.max(-*weight)
            } else {
                step
            };
            *weight += step;
            feature
                .values
                .iter()
                .for_each(|&(example, value)| scores[example] += step * value);
        }
    }
    weights
}
