//! Chooses how the scores of described relations become confidences.

use crate::data::DescribedDev;
use crate::draft::Draft;
use crate::evaluation::{DescribedEvaluation, Evaluation};
use crate::metrics::Predictions;
use crate::training::decision::SURE_PRECISION;
use anyhow::Result;
use relweave_engine::describe::{DescribedDecision, DescribedRelation};

/// Most of dev's sentences state a relation, while in real documents nearly no pair has a given one. So a
/// false alarm in dev's articles counts this many times: for a description alone, and with examples.
const ALARM_WEIGHTS: [usize; 2] = [30, 3];

/// Sets the shifts at which sure facts have their precision on the first of `sets`, beside the `articles`.
/// Returns the predictions for all sets.
pub(super) fn calibrate(
    draft: &mut Draft,
    sets: &[DescribedDev],
    articles: &Evaluation,
) -> Result<Vec<Predictions>> {
    let mut decision = DescribedDecision::default();
    draft.manifest.described = Some(decision);
    let engine = draft.engine()?;
    let both = |set| DescribedEvaluation::both(set, &engine);
    let all = sets.iter().map(both).collect::<Result<Vec<_>>>()?;
    let sure = draft
        .manifest
        .decision
        .sure_threshold
        .unwrap_or(draft.manifest.decision.threshold);
    // How far the logits must rise for the wanted precision to start at the sure threshold.
    let rise = |described: &DescribedEvaluation, weight| {
        let alarms = described.false_alarms(&articles.window_index, &engine)?;
        let sentences = described.predictions(&engine)?;
        let pooled = std::iter::repeat_n(&alarms, weight).chain([&sentences]);
        let best = sentences
            .answers()
            .first()
            .map_or(sure, |answer| answer.confidence);
        let found =
            Predictions::reaching(pooled, SURE_PRECISION).map_or(best, |(threshold, _)| threshold);
        anyhow::Ok(logit(sure) - logit(found))
    };
    if let Some([alone, shown]) = all.first() {
        let rises = [
            rise(alone, ALARM_WEIGHTS[0])?,
            rise(shown, ALARM_WEIGHTS[1])?,
        ];
        let effects = shown
            .relations
            .iter()
            .map(DescribedRelation::example_effect);
        let effect = effects.sum::<f32>() / shown.relations.len() as f32;
        decision.shift += rises[0];
        // Dev's examples have less than their full effect, so they get a part of both shifts.
        decision.shift_with_examples += (rises[1] - (1.0 - effect) * rises[0]) / effect.max(0.1);
    }
    draft.manifest.described = Some(decision);
    let engine = draft.engine()?;
    all.iter()
        .flatten()
        .map(|described| described.predictions(&engine))
        .collect()
}

fn logit(probability: f32) -> f32 {
    let probability = probability.clamp(1e-4, 1.0 - 1e-4);
    (probability / (1.0 - probability)).ln()
}
