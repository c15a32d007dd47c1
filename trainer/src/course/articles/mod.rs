//! The course on labelled articles: the recipe's stages, then the rules and the thresholds.

mod finish;
mod labels;
pub mod recipe;
pub mod samples;
mod stages;

use super::{Course, Finished, Settings};
use crate::data::{ArticleFiles, Sample, Splits, Variation};
use crate::draft::Draft;
use crate::exam::Exam;
use crate::fit::Trainer;
use crate::learner::{Learner, Start};
use crate::pretrained::Pretrained;
use crate::report::Report;
use crate::rules::mining::Implications;
use anyhow::Result;
use recipe::Round;
use relweave_engine::model::Kind;

/// A joint model is scored on this many articles, since each pair costs it an encoder pass.
const JOINT_EXAM: usize = 4;

struct Run {
    splits: Splits,
    own: Learner,
    teacher: Option<Learner>,
    rounds: Vec<Round>,
    implications: Implications,
    trainer: Trainer,
}

pub fn fit(course: &Course, files: &ArticleFiles) -> Result<Finished> {
    let run = Run::new(course, files)?;
    let dev = Exam::within(&run.splits.dev, &run.own.cutter)?;
    run.train(course, &dev)?;
    let (draft, marks) = run.finish()?;
    Ok(Finished {
        report: Report::new(&draft.model()?, run.about(), marks, course.before(&dev)?),
        draft,
        checkpoints: run.trainer.checkpoints,
    })
}

impl Run {
    fn new(course: &Course, files: &ArticleFiles) -> Result<Self> {
        let settings = &course.settings;
        let mut splits = files.read(course.start.relations(), settings.seed)?;
        let lexicon = course.lexicon_for(splits.texts())?;
        let learner = |start: &Start, kind| {
            Learner::new(start, kind, splits.relations.clone(), lexicon.clone())
        };
        let own = learner(&course.start, settings.kind)?;
        let teacher = |name: &str| learner(&Start::from_encoder(Pretrained::load(name)?), None);
        let teacher = settings.teacher.as_deref().map(teacher).transpose()?;
        if own.shape.kind == Kind::Joint {
            splits.dev.truncate(JOINT_EXAM);
            let spare = splits
                .held_out
                .drain(JOINT_EXAM.min(splits.held_out.len())..);
            splits.complete.extend(spare);
        }
        let labelled = [&splits.complete, &splits.held_out, &splits.sparse];
        let labels = labelled
            .into_iter()
            .flatten()
            .flat_map(|article| &article.labels);
        course.warn_of_unlearning(labels.map(|label| label.triple));
        let samples = [
            &splits.complete,
            &splits.sparse,
            &splits.unlabelled,
            &splits.dev,
        ]
        .map(|articles| Sample::apart(articles, Variation::whole));
        let data = samples
            .each_ref()
            .map(|sample| (&sample.corpus, sample.facts()));
        Ok(Self {
            trainer: course.trainer(&own, &data)?,
            implications: Implications::mine(&samples[0].facts()),
            rounds: rounds(&splits, settings),
            splits,
            own,
            teacher,
        })
    }

    /// The network that a stage trains.
    fn learner(&self, stage: usize) -> &Learner {
        self.teacher
            .as_ref()
            .filter(|_| self.rounds[stage].teacher)
            .unwrap_or(&self.own)
    }

    /// The model after a stage.
    fn draft(&self, stage: usize) -> Result<Draft> {
        self.trainer
            .draft(self.learner(stage), self.trainer.finished(stage)?)
    }

    fn about(&self) -> String {
        format!(
            "It was trained with seed {} on {} completely labelled articles, {} sparsely labelled ones and {} without labels. \
             The last two kinds are also model-labelled in training. The scores are on the {} dev articles that chose the threshold.",
            self.trainer.seed,
            self.splits.complete.len() + self.splits.held_out.len(),
            self.splits.sparse.len(),
            self.splits.unlabelled.len(),
            self.splits.dev.len(),
        )
    }
}

fn rounds(splits: &Splits, settings: &Settings) -> Vec<Round> {
    let mut rounds = recipe::rounds(
        !splits.sparse.is_empty(),
        !splits.unlabelled.is_empty(),
        settings.teacher.is_some(),
    );
    for round in &mut rounds {
        round.epochs *= settings.epoch_scale;
        round.rate *= settings.rate_scale;
    }
    rounds
}
