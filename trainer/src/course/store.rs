//! The course on a user's store: which relations to learn, one stage of distant supervision, and the threshold.

use super::budget::timed;
use super::distant::Supervisor;
use super::held_out::Readable;
use super::{Course, Finished, decision, open_model};
use crate::data::Graph;
use crate::draft::Draft;
use crate::exam::Exam;
use crate::fit::{Stage, Trainer, in_steps};
use crate::learner::Learner;
use crate::metrics::Marks;
use crate::parameters::Weights;
use crate::random;
use crate::report::Report;
use crate::rules::beside_text::Read;
use crate::rules::caution;
use anyhow::{Result, bail, ensure};
use candle_core::Tensor;
use oxigraph::store::Store;
use relweave_engine::corpus::{RelationId, Triple, WindowId};
use relweave_engine::model::Kind;
use relweave_engine::rules::{RuleTable, Setting};
use relweave_engine::{Device, Engine, Request};
use relweave_plugin::Job;
use std::collections::BTreeSet;
use std::sync::Arc;

/// A relation is learned from the graph once the texts could state this many of its triples.
pub const FEWEST_EXAMPLES: usize = 20;
/// The epochs and the rate: to learn a new relation, and to correct old ones.
const LEARNING: (f32, f32) = (6.0, 1.5e-4);
const CORRECTING: (f32, f32) = (3.0, 4e-5);
/// A small store gets more epochs, up to this many steps or times as many.
const FEWEST_STEPS: f32 = 200.0;
const MOST_STRETCH: f32 = 5.0;
/// The most windows of dev: for a shared model, and for a joint one.
const DEV_WINDOWS: [usize; 2] = [500, 12];
/// The last work takes about this many times as long as one export and pass over dev.
const FINISH: u32 = 6;

pub(super) fn fit(course: &Course, store: Store, job: &Job) -> Result<Finished> {
    let options = course.options;
    let lexicon = course
        .start
        .model()
        .cloned()
        .map_or_else(|| open_model(None), Ok)?
        .lexicon()
        .clone();
    let mut graph = Graph::discover(
        &store,
        job,
        true,
        course.start.relations(),
        &options.property,
        &lexicon,
    )?;
    drop(store);
    ensure!(
        !graph.corpus().documents.is_empty(),
        "the store has no documents. Load texts with `relweave load`, or select them with --documents; \
         to learn from a graph alone, use `relweave-train rules`"
    );
    let readable = Readable::new(course.start.cutter()?.atlas(graph.corpus(), &())?, &graph);
    let (surveyed, old) = choose_relations(course, &mut graph, &readable)?;
    let graph = Arc::new(graph);
    let learner = Learner::new(
        &course.start,
        course.kind(),
        graph.relations.clone(),
        lexicon,
    )?;
    let old = course
        .start
        .model()
        .filter(|_| old)
        .map(|model| Engine::new(model.clone(), Device::Cpu))
        .transpose()?;

    let stated = graph
        .facts()
        .filter(|fact| surveyed.contains(&fact.relation));
    let examples: BTreeSet<Triple> = readable.among(stated.chain(graph.verdicts())).collect();
    let examples = Vec::from_iter(examples);
    let most_windows = DEV_WINDOWS[usize::from(learner.shape.kind == Kind::Joint)];
    // A few verdicts are worth more as labels than as an exam.
    let spare = if surveyed.is_empty() && examples.len() < FEWEST_EXAMPLES {
        &[]
    } else {
        &examples[..]
    };
    let dev = readable.hold_out(spare, most_windows, options.seed);
    let exam = readable.exam("held-out texts", &graph, &dev, surveyed.clone());
    let supervisor = Supervisor::new(&graph, &readable, &dev, &surveyed, old.as_ref(), &examples);
    // A model of another kind gives its labels, and not its head.
    let continued = old
        .as_ref()
        .filter(|old| old.model().manifest().kind == learner.shape.kind);
    let known = continued.map_or(0, |old| old.model().manifest().relations.len());
    let is_new = |relation: RelationId| relation.index() >= known;
    let (epochs, rate) = if continued.is_none() || surveyed.iter().copied().any(is_new) {
        LEARNING
    } else {
        CORRECTING
    };
    let mut order = random::stream(options.seed, "order");
    let lessons = supervisor.epoch(&mut order).len();
    ensure!(
        lessons > 0 && (!exam.gold.is_empty() || (epochs, rate) == CORRECTING),
        "the examples lie in too few documents to hold some out; add documents that state them"
    );
    let trainer = course.trainer(&[
        (graph.corpus(), examples.clone()),
        (
            &Default::default(),
            graph.rejected.iter().copied().collect(),
        ),
    ])?;
    let rules = caution::learn(
        graph.facts().collect(),
        graph.relations.len(),
        &is_new,
        options.seed,
    );
    let (_, pass) =
        timed(|| exam.marks(&trainer.draft(&learner, Weights::new())?.engine()?, true))?;
    course.budget.check(FINISH * pass)?;

    let stretch = (2.0 * FEWEST_STEPS / (epochs * lessons as f32)).clamp(1.0, MOST_STRETCH);
    // Over its many epochs, a small store would teach by heart that the facts it lacks are false.
    let gaps = if stretch > 1.0 {
        1.0 / (epochs * stretch)
    } else {
        1.0
    };
    let size = |windows: &Vec<WindowId>| {
        windows
            .iter()
            .map(|&id| readable.atlas.window(id).tokens.len())
            .sum()
    };
    let steps = in_steps(
        epochs * stretch * options.epoch_scale,
        &mut order,
        size,
        |random| supervisor.epoch(random),
    );
    let stage = Stage {
        index: 0,
        title: "training".into(),
        learner: &learner,
        rate: rate * options.rate_scale,
        global: true,
        frozen: |_| false,
        deadline: course.budget.deadline(1.0, FINISH * pass),
    };
    trainer.train(&stage, Weights::new(), &steps, |windows, random| {
        supervisor.lesson(windows, learner.shape.kind, gaps, random)
    })?;

    let (draft, marks) = match continued {
        Some(old) => beside_old(&trainer, &learner, old, &exam, &rules)?,
        None => alone(&trainer, &learner, &exam, &rules)?,
    };
    let before = old.as_ref().map(|old| exam.marks(old, false)).transpose()?;
    let about = about(course, &graph, &readable, &surveyed);
    let report = Report::new(&draft.model()?, about, marks, before);
    Ok((draft, report, trainer))
}

/// Leaves the graph with the new model's relations. Returns those that its triples will teach, and
/// whether the starting model's are kept.
fn choose_relations(
    course: &Course,
    graph: &mut Graph,
    readable: &Readable,
) -> Result<(BTreeSet<RelationId>, bool)> {
    let (old, mut counts) = (
        course.start.relations().len(),
        vec![0; graph.relations.len()],
    );
    readable
        .among(graph.known.iter().copied())
        .for_each(|fact| counts[fact.relation.index()] += 1);
    let reviewed: BTreeSet<RelationId> = readable
        .among(graph.verdicts())
        .map(|verdict| verdict.relation)
        .filter(|relation| relation.index() < old)
        .collect();
    let all = || (0..counts.len()).map(RelationId::new);
    let enough = |relation: &RelationId| counts[relation.index()] >= FEWEST_EXAMPLES;
    let counted = |relation: RelationId| {
        format!(
            "<{}> has {}",
            graph.relations[relation.index()].iri,
            counts[relation.index()]
        )
    };
    let remedy = format!(
        "A property needs {FEWEST_EXAMPLES} triples whose two ends a text names; add triples, texts, or labels that the texts use"
    );
    if let Some(&few) = graph
        .asked
        .iter()
        .find(|relation| !enough(relation) && !reviewed.contains(relation))
    {
        bail!("too few examples: {}. {remedy}", counted(few));
    }
    let surveyed: Vec<RelationId> = all()
        .filter(|relation| {
            enough(relation) && (graph.asked.is_empty() || graph.asked.contains(relation))
        })
        .collect();
    if surveyed.is_empty() && reviewed.is_empty() {
        let most = all()
            .filter(|relation| counts[relation.index()] > 0)
            .max_by_key(|relation| counts[relation.index()]);
        bail!(
            "too few examples: {}. {remedy}",
            most.map_or(
                "no text names both ends of any triple or verdict".into(),
                counted
            )
        );
    }
    for few in all()
        .skip(old)
        .filter(|relation| !enough(relation) && counts[relation.index()] > 0)
    {
        eprintln!("not learned, for too few examples: {}", counted(few));
    }
    let keeps_old = old > 0
        && (course.options.keep_relations
            || graph
                .known
                .iter()
                .copied()
                .chain(graph.verdicts())
                .any(|triple| triple.relation.index() < old));
    if old > 0 && !keeps_old {
        eprintln!(
            "the store uses none of the starting model's {old} relations, so they are dropped; --keep-relations keeps them"
        );
    }
    surveyed
        .iter()
        .for_each(|&relation| eprintln!("learning from examples: {}", counted(relation)));
    let kept: Vec<RelationId> = all()
        .filter(|relation| surveyed.contains(relation) || (keeps_old && relation.index() < old))
        .collect();
    graph.keep(&kept);
    let renumbered = (0..kept.len())
        .filter(|&index| surveyed.contains(&kept[index]))
        .map(RelationId::new);
    Ok((renumbered.collect(), keeps_old))
}

/// A model whose relations are all new gets its own calibration and threshold.
fn alone(
    trainer: &Trainer,
    learner: &Learner,
    exam: &Exam,
    rules: &RuleTable,
) -> Result<(Draft, Vec<Marks>)> {
    let mut draft = trainer.draft(learner, trainer.finished(0)?)?;
    let read = Read::new(exam, &draft.engine()?, Setting::Within, false)?;
    decision::calibrate(&mut draft, &read);
    caution::adopt(&mut draft.rules, rules);
    let marks = decision::choose(&mut draft, &[exam])?;
    Ok((draft, marks))
}

/// The starting model's threshold and rules stay, because the store's labels are too few to move
/// them. The new relations' scores are shifted, so that their best F1 lies at that threshold.
fn beside_old(
    trainer: &Trainer,
    learner: &Learner,
    old: &Engine,
    exam: &Exam,
    rules: &RuleTable,
) -> Result<(Draft, Vec<Marks>)> {
    let (decision, known) = (
        old.model().manifest().decision,
        old.model().manifest().relations.len(),
    );
    let draft = |weights| {
        let mut draft = trainer.draft(learner, weights)?;
        draft.manifest.decision = decision;
        draft.rules = old.model().rules().clone();
        caution::widen(&mut draft.rules, learner.relations.len(), decision);
        caution::adopt(&mut draft.rules, rules);
        anyhow::Ok(draft)
    };
    let mut weights = trainer.finished(0)?;
    if known < learner.relations.len() {
        let best = exam
            .marks(&draft(weights.clone())?.engine()?, false)?
            .best_for(|relation| relation.index() >= known);
        let logit = |p: f32| (p / (1.0 - p)).ln();
        let shift = best.map_or(0.0, |best| {
            ((logit(decision.threshold) - logit(best)) / decision.scale).clamp(-3.0, 3.0)
        });
        let shifts: Vec<f32> = (0..learner.relations.len())
            .map(|index| if index < known { 0.0 } else { shift })
            .collect();
        for (_, bias) in weights.iter_mut().filter(|(name, _)| name == "local.bias") {
            *bias = bias.add(&Tensor::new(&shifts[..], bias.device())?)?;
        }
    }
    let draft = draft(weights)?;
    let engine = draft.engine()?;
    let facts = old.extract(&exam.atlas, &Request::default(), &())?.facts;
    let earlier = Exam::new(
        "all that the starting model writes there",
        exam.atlas.clone(),
        facts.iter().map(|fact| fact.triple).collect(),
    );
    let earlier = Exam {
        judges: Box::new(move |triple| triple.relation.index() < known),
        ..earlier
    };
    Ok((
        draft,
        vec![exam.marks(&engine, false)?, earlier.marks(&engine, false)?],
    ))
}

fn about(
    course: &Course,
    graph: &Graph,
    readable: &Readable,
    surveyed: &BTreeSet<RelationId>,
) -> String {
    let triples = readable
        .among(graph.known.iter().copied())
        .filter(|fact| surveyed.contains(&fact.relation))
        .count();
    let verdicts = readable.among(graph.verdicts()).count();
    let calibration = if surveyed.is_empty() {
        "Its confidences keep the starting model's scale."
    } else {
        "It is not calibrated: a right fact that the graph lacks counts as wrong, so its confidences rank facts and are not probabilities."
    };
    format!(
        "It was trained with seed {} on {} documents of a store, with {triples} of its triples and {verdicts} verdicts as labels. \
         The scores are on held-out texts, for pairs that training left out. {calibration}",
        course.options.seed,
        graph.corpus().documents.len(),
    )
}
