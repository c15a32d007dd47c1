//! Logistic regression on sparse features, by coordinate descent.

use relweave_engine::sigmoid;

const PASSES: usize = 40;
/// Newton's step overshoots where the loss is nearly flat.
const LONGEST_STEP: f32 = 1.0;

#[derive(Clone, Default)]
pub struct Feature {
    /// Examples, each with the feature's value there.
    pub values: Vec<(usize, f32)>,
    /// The cost of a weight w is `ridge` × w² / 2.
    pub ridge: f32,
    /// Keeps the weight from being negative, and adds this much cost for each unit of it.
    pub toll: Option<f32>,
}

impl Feature {
    pub fn free(ridge: f32) -> Self {
        Self {
            ridge,
            ..Self::default()
        }
    }

    pub fn in_favour(ridge: f32, toll: f32) -> Self {
        Self {
            ridge,
            toll: Some(toll),
            ..Self::default()
        }
    }
}

/// The weights with the least cross-entropy, one for each feature.
pub fn fit(features: &[Feature], labels: &[bool]) -> Vec<f32> {
    let mut weights = vec![0.0; features.len()];
    let mut scores = vec![0.0; labels.len()];
    for _ in 0..PASSES {
        for (feature, weight) in features.iter().zip(&mut weights) {
            let mut slope = feature.ridge * *weight + feature.toll.unwrap_or(0.0);
            let mut curve = feature.ridge;
            for &(example, value) in &feature.values {
                let probability = sigmoid(scores[example]);
                slope += (probability - f32::from(labels[example])) * value;
                curve += probability * (1.0 - probability) * value * value;
            }
            let step = (-slope / curve).clamp(-LONGEST_STEP, LONGEST_STEP);
            let step = if feature.toll.is_some() {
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
