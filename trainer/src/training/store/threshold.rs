//! Makes a model of the trained network: its scale, its threshold and its rules.

use crate::draft::Draft;
use crate::evaluation::Evaluation;
use crate::fit::Trainer;
use crate::learner::Learner;
use crate::metrics::Predictions;
use crate::parameters::Weights;
use crate::rules::standalone;
use crate::rules::text_weights::EvaluationReading;
use crate::training::decision;
use anyhow::Result;
use candle_core::Tensor;
use relweave_engine::model::Decision;
use relweave_engine::rules::{RuleTable, Setting};
use relweave_engine::{Engine, Request};

/// A model whose relations are all new gets its own calibration and threshold.
pub fn alone(
    trainer: &Trainer,
    learner: &Learner,
    evaluation: &Evaluation,
    rules: &RuleTable,
) -> Result<(Draft, Vec<Predictions>)> {
    let mut draft = trainer.draft(learner, trainer.finished(0)?)?;
    let read = EvaluationReading::new(evaluation, &draft.engine()?, false)?;
    decision::calibrate(&mut draft, &read, Setting::Within);
    standalone::merge(&mut draft.rules, rules);
    let predictions = decision::choose(&mut draft, std::slice::from_ref(evaluation))?;
    Ok((draft, predictions))
}

/// The starting model's threshold and rules stay, because the store's labels are too few to move
/// them. The new relations' scores are shifted, so that their best F1 lies at that threshold.
pub fn beside_old(
    trainer: &Trainer,
    learner: &Learner,
    old: &Engine,
    evaluation: &Evaluation,
    rules: &RuleTable,
) -> Result<(Draft, Vec<Predictions>)> {
    let decision = Decision {
        sure_threshold: None,
        ..old.model().manifest().decision
    };
    let known = old.model().manifest().relations.len();
    let draft = |weights| {
        let mut draft = trainer.draft(learner, weights)?;
        draft.manifest.decision = decision;
        draft.rules = old.model().rules().clone();
        standalone::add_relations(&mut draft.rules, learner.relations.len(), decision);
        standalone::merge(&mut draft.rules, rules);
        anyhow::Ok(draft)
    };
    let mut weights = trainer.finished(0)?;
    if known < learner.relations.len() {
        let best = evaluation
            .predictions(&draft(weights.clone())?.engine()?, false)?
            .best_for(|relation| relation.index() >= known);
        let logit = |p: f32| (p / (1.0 - p)).ln();
        let shift = best.map_or(0.0, |best| {
            ((logit(decision.threshold) - logit(best)) / decision.scale).clamp(-3.0, 3.0)
        });
        let mut shifts = vec![0.0; known];
        shifts.resize(learner.relations.len(), shift);
        shift_scores(&mut weights, &shifts)?;
    }
    let draft = draft(weights)?;
    let engine = draft.engine()?;
    let agreement = agreement(old, evaluation)?.predictions(&engine, false)?;
    Ok((
        draft,
        vec![evaluation.predictions(&engine, false)?, agreement],
    ))
}

fn shift_scores(weights: &mut Weights, shifts: &[f32]) -> Result<()> {
    for (_, bias) in weights.iter_mut().filter(|(name, _)| name == "local.bias") {
        *bias = bias.add(&Tensor::new(shifts, bias.device())?)?;
    }
    Ok(())
}

/// An evaluation on the same texts, whose right answers are the starting model's.
fn agreement(old: &Engine, evaluation: &Evaluation) -> Result<Evaluation> {
    let known = old.model().manifest().relations.len();
    let facts = old
        .extract(&evaluation.window_index, &Request::default(), &())?
        .facts;
    let gold = facts.iter().map(|fact| fact.triple).collect();
    let name = "all that the starting model writes there";
    Ok(Evaluation {
        judges: Box::new(move |triple| triple.relation.index() < known),
        ..Evaluation::new(name, evaluation.window_index.clone(), gold)
    })
}
