//! Chooses how the scores of described relations become confidences.

use crate::data::Splits;
use crate::draft::Draft;
use crate::evaluation::DescribedEvaluation;
use crate::metrics::{Answer, Predictions};
use crate::rules::logistic::{self, Feature};
use anyhow::Result;
use relweave_engine::describe::DescribedDecision;

/// Sets the draft's calibration, and returns its marks on the relations of dev. Whole articles stand
/// beside dev's sentences, because in real documents nearly no pair has a given relation.
pub(super) fn calibrate(draft: &mut Draft, splits: &Splits) -> Result<Vec<Predictions>> {
    draft.manifest.described = Some(DescribedDecision::default());
    let engine = draft.engine()?;
    let both = |dev| DescribedEvaluation::both(dev, &splits.dev, &engine);
    let all = splits
        .described_dev
        .iter()
        .map(both)
        .collect::<Result<Vec<_>>>()?;
    let predictions = |engine| {
        let evaluations = all.iter().flatten();
        evaluations
            .map(|evaluation| evaluation.predictions(engine))
            .collect::<Result<Vec<_>>>()
    };
    let raw = predictions(&engine)?;
    let fitted = |kind: usize| {
        platt(
            raw.iter()
                .skip(kind)
                .step_by(2)
                .flat_map(Predictions::answers),
        )
    };
    draft.manifest.described = Some(DescribedDecision {
        alone: fitted(0),
        with_examples: fitted(1),
        across: 0.0,
    });
    predictions(&draft.engine()?)
}

/// The scale and the shift that turn the logits of the answers into probabilities.
fn platt<'a>(answers: impl Iterator<Item = &'a Answer>) -> [f32; 2] {
    let logit = |p: f32| (p / (1.0 - p).max(f32::EPSILON)).ln();
    let (scores, labels): (Vec<f32>, Vec<bool>) = answers
        .map(|answer| (logit(answer.confidence), answer.right))
        .unzip();
    let feature = |value: fn(f32) -> f32| Feature {
        values: scores.iter().copied().map(value).enumerate().collect(),
        ..Feature::unconstrained(1.0)
    };
    let weights = logistic::fit(&[feature(|score| score), feature(|_| 1.0)], &labels);
    [weights[0].max(0.1), weights[1]]
}
