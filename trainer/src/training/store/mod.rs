//! The training run on a user's store: which relations to learn, one stage of distant supervision, and the threshold.

mod advice;
mod baseline;
mod distant;
mod held_out;
mod relations;
mod survey;
mod threshold;

pub use held_out::Readable;
pub use relations::OldRelations;

use super::{Finished, TrainingRun};
use crate::data::Graph;
use crate::evaluation::Evaluation;
use crate::fit::{Trainer, in_steps};
use crate::learner::Learner;
use crate::parameters::Weights;
use crate::random;
use crate::rules::standalone;
use advice::{Comparison, WITHOUT_TRAINING};
use anyhow::{Result, ensure};
use baseline::Baseline;
use distant::Supervisor;
use held_out::Dev;
use oxigraph::store::Store;
use relations::FEWEST_EXAMPLES;
use relweave_engine::Engine;
use relweave_engine::corpus::{Corpus, RelationId, Triple, WindowId};
use relweave_engine::model::Kind;
use relweave_plugin::Job;
use relweave_plugin::training::has_facts;
use std::collections::BTreeSet;
use std::sync::Arc;
use survey::Survey;

/// The epochs and the rate: to learn a new relation, and to correct old ones.
const LEARNING: (f32, f32) = (6.0, 1.5e-4);
const CORRECTING: (f32, f32) = (3.0, 4e-5);
/// A small store gets more epochs, up to this many steps or times as many.
const FEWEST_STEPS: f32 = 400.0;
const MOST_STRETCH: f32 = 5.0;
/// The most windows of dev: for a shared model, and for a joint one.
const DEV_WINDOWS: [usize; 2] = [500, 12];
/// The last work takes about this many times as long as one export and pass over dev.
const FINISH: u32 = 6;

pub fn fit(training: &TrainingRun, store: Store, job: &Job) -> Result<Finished> {
    let seed = training.settings.seed;
    let survey = Survey::new(training, store, job)?;
    let Survey { graph, learner, .. } = &survey;
    let dev = survey.hold_out(seed);
    let surveyed = survey.surveyed.clone();
    let evaluation = survey
        .readable
        .evaluation("held-out texts", graph, &dev, surveyed);
    let rules = standalone::learn(
        graph.facts().collect(),
        &graph.relations,
        &|relation| survey.is_new(relation),
        seed,
    );
    let baseline = Baseline::new(&survey, &dev)?;
    let trainer = survey.train(training, &dev, baseline.as_ref(), &evaluation)?;
    let (mut draft, predictions) = match survey.continued() {
        Some(old) => threshold::beside_old(&trainer, learner, old, &evaluation, &rules)?,
        None => threshold::alone(&trainer, learner, &evaluation, &rules)?,
    };
    if survey.old == 0 && matches!(training.settings.old_relations, OldRelations::IfTaught) {
        draft.manifest.dropped_relations = training.start.relations().to_vec();
    }
    let before = baseline.map(|baseline| baseline.predictions(&evaluation));
    let before = before.transpose()?;
    let comparison = Comparison {
        relations: &graph.relations,
        first_new: survey.old,
        after: &predictions[0],
        before: before.as_ref(),
    };
    let advice = comparison.advice();
    let about = [Some(survey.about(training)), advice.clone()];
    let about = Vec::from_iter(about.into_iter().flatten()).join(" ");
    Ok(Finished {
        advice,
        ..training.finished(draft, about, predictions, before, trainer.checkpoints)?
    })
}

impl Survey {
    /// Closes the store, so that others can use it during training.
    fn new(training: &TrainingRun, store: Store, job: &Job) -> Result<Self> {
        let TrainingRun {
            start, settings, ..
        } = training;
        let lexicon = training.lexicon()?;
        let mut graph = Graph::with_texts(
            &store,
            job,
            start.relations(),
            &settings.properties,
            &lexicon,
        )?;
        let has_old_facts = has_facts(&store, start.relations())?;
        drop(store);
        ensure!(
            !graph.corpus().documents.is_empty(),
            "the store has no documents. Load texts with `relweave load`, or select them with --documents; \
             to learn from a graph alone, use `relweave-train rules`"
        );
        let readable = Readable::new(start.cutter()?.window_index(graph.corpus(), &())?, &graph);
        let old = start.relations().len();
        let surveyed = relations::surveyed(&graph, &readable, old)?;
        let keeps_old = settings.old_relations.stay(&graph, old, has_old_facts);
        let old = if keeps_old { old } else { 0 };
        let surveyed = relations::narrow(&mut graph, &surveyed, old);
        let accepted = readable.among(graph.accepted.iter().copied());
        let confirmed = BTreeSet::from_iter(accepted.map(|triple| triple.relation));
        for taught in surveyed.union(&confirmed) {
            graph.relations[taught.index()].on_request = false;
        }

        let stated = graph
            .facts()
            .filter(|fact| surveyed.contains(&fact.relation));
        let examples: BTreeSet<Triple> = readable.among(stated.chain(graph.verdicts())).collect();
        Ok(Self {
            learner: Learner::new(start, settings.kind, graph.relations.clone(), lexicon)?,
            start: training.starting_engine()?,
            old,
            examples: Vec::from_iter(examples),
            graph: Arc::new(graph),
            readable,
            surveyed,
        })
    }

    /// The starting model, if its head is trained on. One of another kind gives only its labels.
    fn continued(&self) -> Option<&Engine> {
        let old = self.start.as_ref().filter(|_| self.old > 0);
        old.filter(|old| old.model().manifest().kind == self.learner.shape.kind)
    }

    fn is_new(&self, relation: RelationId) -> bool {
        self.continued()
            .is_none_or(|old| relation.index() >= old.model().manifest().relations.len())
    }

    fn hold_out(&self, seed: u64) -> Dev {
        let most_windows = DEV_WINDOWS[usize::from(self.learner.shape.kind == Kind::Joint)];
        // A few verdicts are worth more as labels than as an evaluation.
        let spare = if self.surveyed.is_empty() && self.examples.len() < FEWEST_EXAMPLES {
            &[]
        } else {
            &self.examples[..]
        };
        self.readable.hold_out(spare, most_windows, seed)
    }

    fn train(
        &self,
        training: &TrainingRun,
        dev: &Dev,
        baseline: Option<&Baseline>,
        evaluation: &Evaluation,
    ) -> Result<Trainer> {
        let Self { graph, learner, .. } = self;
        let only_corrects = self.continued().is_some()
            && !self.surveyed.iter().any(|&relation| self.is_new(relation));
        let (epochs, rate) = if only_corrects { CORRECTING } else { LEARNING };
        let supervisor = Supervisor::new(self, dev, baseline);
        let mut order = random::stream(training.settings.seed, "order");
        let examples = supervisor.epoch(&mut order).len();
        ensure!(
            examples > 0 && (only_corrects || !evaluation.gold.is_empty()),
            "the examples lie in too few documents to train on some and hold others out. {WITHOUT_TRAINING}"
        );
        let data = [
            (graph.corpus(), self.examples.clone()),
            (&Corpus::default(), graph.rejected.iter().copied().collect()),
        ];
        let trainer = training.trainer(learner, &data)?;
        let reserve = FINISH * training.time_pass(&trainer, learner, evaluation)?;
        let stage = training.only_stage("training", learner, rate, reserve)?;

        let stretch = (2.0 * FEWEST_STEPS / (epochs * examples as f32)).clamp(1.0, MOST_STRETCH);
        let epochs = epochs * stretch;
        // Over its many epochs, a small store would teach by heart that the facts it lacks are false.
        let gaps = if stretch > 1.0 { 1.0 / epochs } else { 1.0 };
        let tokens = |&id: &WindowId| self.readable.window_index.window(id).tokens.len();
        let steps = in_steps(
            epochs * training.settings.epoch_scale,
            &mut order,
            |windows: &Vec<WindowId>| windows.iter().map(tokens).sum(),
            |random| supervisor.epoch(random),
        );
        trainer.train(&stage, Weights::new(), &steps, |windows, random| {
            supervisor.example(windows, gaps, random)
        })?;
        Ok(trainer)
    }

    fn about(&self, training: &TrainingRun) -> String {
        let Self {
            graph, readable, ..
        } = self;
        let triples = readable
            .among(graph.known.iter().copied())
            .filter(|fact| self.surveyed.contains(&fact.relation))
            .count();
        let verdicts = readable.among(graph.verdicts()).count();
        let dropped = if self.start.is_some() && self.old == 0 {
            " It has none of the starting model's relations."
        } else {
            ""
        };
        let describes = |start: &Engine| start.model().manifest().described.is_some();
        let baseline = if self.start.as_ref().is_some_and(describes)
            && self.old < graph.relations.len()
        {
            " The starting model's scores are with the new relations' descriptions and examples."
        } else {
            ""
        };
        let calibration = if self.surveyed.is_empty() && self.continued().is_some() {
            "Its confidences keep the starting model's scale."
        } else {
            "It is not calibrated: a right fact that the graph lacks counts as wrong, so its confidences rank facts and are not probabilities."
        };
        format!(
            "It was trained with seed {} on {} documents of a store, with {triples} of its triples and {verdicts} of its verdicts as labels.{dropped} \
             The scores are on held-out texts, for pairs that training left out.{baseline} {calibration}",
            training.settings.seed,
            graph.corpus().documents.len(),
        )
    }
}
