//! The training run on a graph alone, which learns rules and no network.

use crate::draft::Draft;
use crate::evaluation::Evaluation;
use crate::metrics::Predictions;
use crate::mining::TrueFacts;
use crate::report::Report;
use crate::rules::{em, standalone};
use anyhow::{Result, ensure};
use relweave_engine::Model;
use relweave_engine::corpus::{EntityId, EntityKind, RelationId, Triple};
use relweave_engine::model::Relation;
use relweave_engine::rules::{LONGEST_BODY, RuleTable};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// One in this many subjects is held out for dev.
const HELD_OUT: usize = 6;

pub struct Triples {
    pub relations: Vec<Relation>,
    pub entities: Vec<EntityKind>,
    pub facts: Vec<Triple>,
}

/// Learns rules for the `wanted` relations, and adds them to a copy of `from` if there is one.
pub fn fit(
    triples: Triples,
    wanted: &BTreeSet<RelationId>,
    from: Option<&Model>,
    seed: u64,
) -> Result<(Draft, Report)> {
    let mut facts = TrueFacts::new(triples.facts, &triples.relations, seed);
    let dev: FxHashSet<EntityId> = facts.heads.drain(..facts.heads.len() / HELD_OUT).collect();
    let asked = wanted.clone();
    let evaluation = Evaluation::hidden(&facts.all, &triples.entities, seed, move |triple| {
        dev.contains(&triple.head) && asked.contains(&triple.relation)
    });
    let counts = facts.count(LONGEST_BODY);
    let mut rules = em::learn(
        &facts,
        &counts,
        triples.relations.len(),
        &|relation| wanted.contains(&relation),
        &em::FOR_COMPLETION,
        seed,
    );
    if from.is_some() {
        standalone::set_weights(&mut rules, &counts, |_| true);
    }
    ensure!(
        !rules.rules.is_empty(),
        "no chain of up to {LONGEST_BODY} triples predicts another in this graph; it may be too small, or its entities not linked"
    );
    let (draft, predictions) = match from {
        Some(model) => added_to(model, &rules, &evaluation),
        None => alone(&triples.relations, rules, &evaluation),
    }?;
    let before = from.map(|model| evaluation.predictions(&Draft::copy_of(model).engine()?, false));
    let about = format!(
        "Its rules were learned with seed {seed} from {} triples. For the scores, a fifth of the triples were hidden, and those of held-out subjects asked for. \
         It is not calibrated: a right fact that the graph lacks counts as wrong.",
        facts.all.len()
    );
    let report = Report::new(
        &draft.model()?,
        about,
        vec![predictions],
        before.transpose()?,
    );
    Ok((draft, report))
}

fn added_to(
    model: &Model,
    rules: &RuleTable,
    evaluation: &Evaluation,
) -> Result<(Draft, Predictions)> {
    let mut draft = Draft::copy_of(model);
    standalone::merge(&mut draft.rules, rules);
    let predictions = evaluation.predictions(&draft.engine()?, false)?;
    Ok((draft, predictions))
}

/// A model with only these rules, at the threshold that is best on the evaluation.
fn alone(
    relations: &[Relation],
    rules: RuleTable,
    evaluation: &Evaluation,
) -> Result<(Draft, Predictions)> {
    let mut draft = Draft::without_network(relations, Model::built_in()?.lexicon());
    draft.rules = rules;
    let mut predictions = evaluation.predictions(&draft.engine()?, false)?;
    predictions.threshold = Predictions::best([&predictions]).0;
    draft.manifest.decision.threshold = predictions.threshold;
    Ok((draft, predictions))
}
