//! A *training run* turns one kind of source into a model. It makes the examples, runs the stages
//! of training, and chooses the rules and thresholds. There is a module for each kind of source.

pub mod articles;
mod budget;
pub mod codred;
mod decision;
pub mod graph;
pub mod store;

pub use budget::Budget;

use crate::draft::Draft;
use crate::evaluation::Evaluation;
use crate::fit::{Checkpoints, Stage, Trainer};
use crate::learner::{Learner, Start};
use crate::metrics::Predictions;
use crate::report::Report;
use anyhow::Result;
use oxigraph::model::NamedNode;
use relweave_engine::corpus::{Corpus, RelationId, Triple};
use relweave_engine::link::Lexicon;
use relweave_engine::model::{Kind, Manifest};
use relweave_engine::{Device, Engine, Model};
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

/// The options that affect the resulting model. A run resumes only from checkpoints that were made
/// with the same settings.
#[derive(Debug)]
pub struct Settings {
    pub seed: u64,
    pub epoch_scale: f32,
    pub rate_scale: f32,
    /// `None` means the starting model's kind.
    pub kind: Option<Kind>,
    /// The properties of a store to learn. An empty list means all that have enough examples.
    pub properties: Vec<NamedNode>,
    pub old_relations: store::OldRelations,
    /// Whether the lexicon is learned from the training texts. The model then reveals their words.
    pub learn_words: bool,
    pub teacher: Option<String>,
}

/// What all training runs that train a network have in common.
pub struct TrainingRun {
    pub start: Start,
    pub settings: Settings,
    pub budget: Budget,
    pub device: candle_core::Device,
    pub checkpoints: PathBuf,
}

pub struct Finished {
    pub draft: Draft,
    pub report: Report,
    pub checkpoints: Checkpoints,
    /// Why the user may not want this model, and what to do instead.
    pub advice: Option<String>,
}

impl TrainingRun {
    /// Completes the draft and makes its report. If no sure threshold could be chosen on dev, the
    /// model takes that of the starting or built-in model, and the report says so.
    fn finished(
        &self,
        mut draft: Draft,
        mut about: String,
        predictions: Vec<Predictions>,
        before: Option<Predictions>,
        checkpoints: Checkpoints,
    ) -> Result<Finished> {
        let decision = &mut draft.manifest.decision;
        if decision.sure_threshold.is_none() {
            let start = self.start.model.as_ref();
            let (whose, sure) =
                match start.and_then(|model| model.manifest().decision.sure_threshold) {
                    Some(sure) => ("starting", Some(sure)),
                    None => ("built-in", Manifest::built_in()?.decision.sure_threshold),
                };
            decision.sure_threshold = sure.map(|sure| sure.max(decision.threshold));
            about += &format!(
                " Dev is too small or too incomplete to show a precision of {}%, so the threshold for sure facts is the {whose} model's.",
                decision::SURE_PRECISION
            );
        }
        Ok(Finished {
            report: Report::new(&draft.model()?, about, predictions, before),
            draft,
            checkpoints,
            advice: None,
        })
    }

    /// The lexicon of the starting model, or else of the built-in model.
    fn lexicon(&self) -> Result<Lexicon> {
        Ok(match &self.start.model {
            Some(model) => model.lexicon().clone(),
            None => Model::built_in()?.lexicon().clone(),
        })
    }

    fn lexicon_for<'a>(&self, texts: impl Iterator<Item = &'a str>) -> Result<Lexicon> {
        if self.settings.learn_words {
            return Ok(Lexicon::learn(texts));
        }
        self.lexicon()
    }

    fn starting_engine(&self) -> Result<Option<Engine>> {
        let engine = |model| Engine::new(model, Device::Cpu);
        Ok(self.start.model.clone().map(engine).transpose()?)
    }

    /// The starting model's predictions, if there is one. The evaluation's list of relations must
    /// begin with that model's.
    fn before(&self, evaluation: &Evaluation) -> Result<Option<Predictions>> {
        let engine = self.starting_engine()?;
        engine
            .map(|engine| evaluation.predictions(&engine, false))
            .transpose()
    }

    /// Warns of the starting model's relations that the files never label. The files' labels are
    /// taken as complete, so the model learns that those relations never hold.
    fn warn_of_unlearning(&self, facts: impl Iterator<Item = Triple>) {
        let taught: BTreeSet<RelationId> = facts.map(|fact| fact.relation).collect();
        let old = (0..self.start.relations().len()).map(RelationId::new);
        let untaught = old.filter(|relation| !taught.contains(relation)).count();
        if untaught > 0 {
            eprintln!(
                "the files have no label of {untaught} of the starting model's relations, so the new model unlearns them; \
                 to add relations and keep the old ones, train on a store"
            );
        }
    }

    /// Opens the checkpoints. Existing ones must come from a run with the same texts, facts,
    /// relations and settings.
    fn trainer(&self, learner: &Learner, data: &[(&Corpus, Vec<Triple>)]) -> Result<Trainer> {
        let mut hash = Sha256::new_with_prefix(format!(
            "{:?} {} {:?}",
            self.settings,
            self.start.encoder.name,
            self.start.model.as_ref().map(Model::id),
        ));
        for relation in &learner.relations {
            hash.update(&relation.iri);
        }
        for (corpus, facts) in data {
            for document in &corpus.documents {
                hash.update(format!("{document:?}"));
            }
            hash.update(postcard::to_stdvec(facts)?);
        }
        let checkpoints = Checkpoints::open(&self.checkpoints, &hex::encode(hash.finalize()))?;
        let device = if self.device.is_cpu() {
            "the CPU"
        } else {
            "CUDA"
        };
        eprintln!("training on {device}");
        Ok(Trainer {
            checkpoints,
            seed: self.settings.seed,
            device: self.device.clone(),
        })
    }

    /// How long one export and one pass over `evaluation` take. Without a time limit it is not
    /// measured, and is zero.
    fn time_pass(
        &self,
        trainer: &Trainer,
        learner: &Learner,
        evaluation: &Evaluation,
    ) -> Result<Duration> {
        self.budget
            .time(|| evaluation.predictions(&trainer.draft(learner, Vec::new())?.engine()?, true))
    }

    /// The stage of a run that has only one. It trains the whole network, and leaves `reserve` for
    /// the work after it.
    fn only_stage<'a>(
        &self,
        title: &str,
        learner: &'a Learner,
        rate: f32,
        reserve: Duration,
    ) -> Result<Stage<'a>> {
        self.budget.check(reserve)?;
        Ok(Stage {
            deadline: self.budget.deadline(1.0, reserve),
            ..Stage::whole(title.into(), learner, rate * self.settings.rate_scale)
        })
    }
}
