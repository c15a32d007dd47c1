//! Chooses how a model's scores become facts.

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

/// The precision on dev from which facts are sure. Even complete labels miss some true facts, so more
/// than this share of them is right.
pub const SURE_PRECISION: f32 = 87.0;
/// Dev shows that precision only if it has this many facts that reach it.
const FEWEST_SURE: usize = 30;

/// Makes the scores probabilities, with no rules beside them.
pub fn calibrate(draft: &mut Draft, read: &EvaluationReading, setting: Setting) {
    let decision = &mut draft.manifest.decision;
    (decision.scale, decision.shift) = read.calibration(setting);
    draft.rules = RuleTable::scaled(
        draft.manifest.relations.len(),
        decision.scale,
        decision.shift,
    );
}

/// Sets the thresholds with the best F1, the sure threshold if the evaluations show one, and the gate that nearly
/// all right facts pass. Returns each evaluation's marks with rules and, if they have a part in what is read, without.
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

/// F1 is flat near its peak, so where dev has it is mostly chance. For true probabilities it is at half
/// the best F1 (Lipton et al. 2014), and that is taken unless dev speaks against it.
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
    // Statements below the threshold are premises, and a gate above them would starve the rules.
    scores
        .get((GATE_LOSS * scores.len() as f32) as usize)
        .map_or(LOWEST_SCORE, |score| score.min(PREMISE_SCORE))
}
