//! Chooses how a model's scores become facts: its calibration, thresholds and gate.

use crate::draft::Draft;
use crate::evaluation::Evaluation;
use crate::metrics::{Predictions, Tally};
use crate::rules::text_weights::EvaluationReading;
use anyhow::Result;
use relweave_engine::Extraction;
use relweave_engine::reason::LOWEST_SCORE;
use relweave_engine::rules::{PREMISE_SCORE, RuleTable, Setting};

/// The share of dev's right facts that the gate may lose.
const GATE_LOSS: f32 = 0.005;
/// A difference in F1 that dev cannot tell from chance.
const CHANCE: f32 = 0.5;

/// The precision on dev that sure facts must have. Even complete labels miss some true facts, so
/// their real precision is higher.
pub const SURE_PRECISION: f32 = 87.0;
/// Dev must have this many facts at that precision for a sure threshold to be chosen on it.
const FEWEST_SURE: usize = 30;

/// Fits the scale and shift that turn scores into probabilities, and gives the draft a rule table
/// with only those.
pub fn calibrate(draft: &mut Draft, read: &EvaluationReading, setting: Setting) {
    let decision = &mut draft.manifest.decision;
    (decision.scale, decision.shift) = read.calibration(setting);
    draft.rules = RuleTable::scaled(
        draft.manifest.relations.len(),
        decision.scale,
        decision.shift,
    );
}

/// Sets the thresholds with the best F1, the sure threshold if the evaluations are large enough for
/// one, and a gate that nearly all right facts pass.
///
/// Returns the predictions for each evaluation with rules and, if the rules affect pairs that were
/// read, also without them.
pub fn choose(draft: &mut Draft, evaluations: &[Evaluation]) -> Result<Vec<Predictions>> {
    let engine = draft.engine()?;
    let has_rules = draft.rules.affects_read_pairs();
    let evaluate = |no_rules| {
        let extractions = evaluations
            .iter()
            .map(|evaluation| evaluation.extract(&engine, no_rules))
            .collect::<Result<Vec<_>>>()?;
        let mut predictions: Vec<Predictions> = evaluations
            .iter()
            .zip(&extractions)
            .map(|(evaluation, extraction)| evaluation.predictions_from(extraction, no_rules, 0.0))
            .collect();
        let threshold = steady_threshold(&mut predictions);
        predictions
            .iter_mut()
            .for_each(|predictions| predictions.threshold = threshold);
        anyhow::Ok((
            predictions,
            threshold,
            gate(evaluations, &extractions, threshold),
        ))
    };
    let (mut predictions, threshold, gate) = evaluate(false)?;
    let decision = &mut draft.manifest.decision;
    decision.threshold = threshold;
    decision.threshold_without_rules = threshold;
    decision.gate = gate;
    let sure = Predictions::reaching(&predictions, SURE_PRECISION)
        .filter(|(_, tally)| tally.found >= FEWEST_SURE);
    decision.sure_threshold = sure.map(|(sure, _)| sure.max(threshold));
    if has_rules {
        let (plain, threshold, _) = evaluate(true)?;
        decision.threshold_without_rules = threshold;
        predictions.extend(plain);
    }
    Ok(predictions)
}

/// A threshold that depends little on chance. F1 is flat near its peak, so the peak's position on
/// dev is mostly noise. For calibrated probabilities the best threshold is half the best F1 (Lipton
/// et al. 2014), and that is used unless it is clearly worse on dev.
fn steady_threshold(predictions: &mut [Predictions]) -> f32 {
    let (peak, best) = Predictions::best(&*predictions);
    let half = best.f1() / 200.0;
    let mut tally = Tally::default();
    for predictions in predictions {
        predictions.threshold = half;
        tally.add(predictions.tally(|_| true));
    }
    if best.right > 0 && tally.f1() >= best.f1() - CHANCE {
        half
    } else {
        peak
    }
}

fn gate(evaluations: &[Evaluation], extractions: &[Extraction], threshold: f32) -> f32 {
    let mut scores = Vec::new();
    for (evaluation, Extraction { facts, reading, .. }) in evaluations.iter().zip(extractions) {
        let right = facts
            .iter()
            .filter(|fact| fact.confidence >= threshold && evaluation.gold.contains(&fact.triple));
        scores.extend(
            right.filter_map(|fact| Some(reading.scored_triples[fact.scored_triple?].best_local)),
        );
    }
    scores.sort_by(f32::total_cmp);
    // Scored triples below the threshold can still be premises of rules, so the gate must let those
    // pass too.
    scores
        .get((GATE_LOSS * scores.len() as f32) as usize)
        .map_or(LOWEST_SCORE, |score| score.min(PREMISE_SCORE))
}
