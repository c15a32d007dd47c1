//! Runs the stages of the schedule. Each continues from the last stage that trained the same
//! network, the model's or the teacher's.

use super::Run;
use super::labels::{TeacherScores, closed, relabel, teacher_scores};
use super::samples::Sampler;
use super::schedule::{StageData, StagePlan};
use crate::data::{Article, Splits};
use crate::evaluation::{DescribedEvaluation, DevEvaluations};
use crate::fit::Stage;
use crate::metrics::Predictions;
use crate::parameters::Weights;
use crate::random;
use crate::training::TrainingRun;
use anyhow::Result;
use std::time::Instant;

/// The rules and thresholds take about this many times as long as one pass over dev.
const FINISH: u32 = 16;

/// Whether a parameter is in the encoder's lowest layers, which are frozen in a teacher.
fn is_low(name: &str) -> bool {
    ["positions", "norm", "0.", "1.", "2."].iter().any(|part| {
        name.strip_prefix("encoder.")
            .is_some_and(|rest| rest.starts_with(part))
    })
}

impl Run {
    /// Divides the time budget among the stages that have not finished, and trains them.
    pub(super) fn train(&self, training: &TrainingRun, dev: &DevEvaluations) -> Result<()> {
        let pass = training.time_pass(&self.trainer, &self.own, dev.within())?;
        let first = (0..self.plans.len())
            .take_while(|&index| self.trainer.checkpoints.is_finished(index))
            .count();
        training.budget.check(pass * self.passes_from(first))?;
        for index in first..self.plans.len() {
            let extra = self.extra_articles(training, index)?;
            let work = |plan| self.work(plan);
            let share =
                work(&self.plans[index]) / self.plans[index..].iter().map(work).sum::<f32>();
            let reserve = pass * (1 + self.passes_from(index + 1));
            self.train_stage(index, &extra, training.budget.deadline(share, reserve))?;
        }
        Ok(())
    }

    fn extra_count(&self) -> usize {
        self.splits.sparse.len() + self.splits.unlabelled.len()
    }

    /// An estimate of all work other than training from stage `index` on, in units of one pass over
    /// dev.
    fn passes_from(&self, index: usize) -> u32 {
        let plans = &self.plans[index..];
        let relabelled = plans
            .iter()
            .filter(|plan| plan.data == StageData::Relabelled);
        let labelling = relabelled.count() * self.extra_count() / self.splits.dev.len();
        FINISH + (plans.len() + labelling) as u32
    }

    /// How many articles a stage reads, over all its epochs.
    fn work(&self, plan: &StagePlan) -> f32 {
        let complete = self.splits.complete.len();
        let articles = if plan.is_large() {
            2 * complete + self.extra_count()
        } else {
            complete
        };
        plan.epochs * articles as f32
    }

    fn train_stage(
        &self,
        index: usize,
        extra: &[Article],
        deadline: Option<Instant>,
    ) -> Result<()> {
        let plan = self.plans[index];
        let learner = self.learner(index);
        let complete = &self.splits.complete;
        let copies = std::iter::repeat_n(complete, if plan.is_large() { 2 } else { 1 });
        let articles: Vec<&Article> = extra.iter().chain(copies.flatten()).collect();
        let stage = Stage {
            index,
            title: format!(
                "stage {} of {}, {}{}",
                index + 1,
                self.plans.len(),
                if plan.teacher { "the teacher on " } else { "" },
                plan.data.name()
            ),
            learner,
            rate: plan.rate,
            global: plan.trains_graph(),
            descriptions: self.descriptions.as_ref().filter(|_| !plan.teacher),
            frozen: if plan.teacher { is_low } else { |_| false },
            deadline,
        };
        let mut order = random::stream(self.trainer.seed, &format!("order {index}"));
        let steps = plan.steps(&articles, &mut order);
        let sampler = Sampler::new(learner, plan, &self.splits, &articles);
        self.trainer
            .train(&stage, self.start(index)?, &steps, |group, random| {
                sampler.example(group, random)
            })?;
        let engine = self.draft(index)?.engine()?;
        let show = |name: &str, predictions: Predictions| {
            eprintln!(
                "{}: on dev, {name}, {}",
                stage.title,
                Predictions::best([&predictions]).1
            );
        };
        for evaluation in self.splits.evaluations(&learner.cutter)?.all() {
            show(&evaluation.name, evaluation.predictions(&engine, true)?);
        }
        for dev in self
            .splits
            .described_dev
            .iter()
            .filter(|_| learner.shape.describes)
        {
            for described in DescribedEvaluation::both(dev, &engine)? {
                show(&described.evaluation.name, described.predictions(&engine)?);
            }
        }
        Ok(())
    }

    /// The last stage before `index` that trained the teacher if `teacher` is set, and otherwise
    /// the model itself.
    fn latest(&self, index: usize, teacher: bool) -> Option<usize> {
        self.plans[..index]
            .iter()
            .rposition(|plan| plan.teacher == teacher)
    }

    /// The weights that a stage starts from. A new teacher copies the model's head, except for the
    /// layers that read the encoder's output or belong to the global graph.
    fn start(&self, index: usize) -> Result<Weights> {
        const APART: [&str; 8] = [
            "encoder.",
            "role.",
            "node.",
            "head.",
            "tail.",
            "classes.",
            "global.",
            "convolution.",
        ];
        match self.latest(index, self.plans[index].teacher) {
            Some(earlier) => self.weights(earlier),
            None if self.plans[index].teacher
                && index > 0
                && self.learner(index).shape.width == self.own.shape.width =>
            {
                let mut weights = self.trainer.finished(index - 1)?;
                weights.retain(|(name, _)| !APART.iter().any(|part| name.starts_with(part)));
                Ok(weights)
            }
            None => Ok(Weights::new()),
        }
    }

    /// The articles that a stage trains on besides the completely labelled ones.
    fn extra_articles(&self, training: &TrainingRun, index: usize) -> Result<Vec<Article>> {
        let Splits {
            sparse, unlabelled, ..
        } = &self.splits;
        Ok(match self.plans[index].data {
            StageData::Sparse => sparse
                .iter()
                .map(|article| closed(article, &self.splits.mined))
                .collect(),
            StageData::Complete => Vec::new(),
            StageData::Relabelled => {
                let mut articles = [&sparse[..], unlabelled].concat();
                let ask = |stage: usize| {
                    let name = format!("stage-{}.labels", stage + 1);
                    self.trainer.checkpoints.kept(&name, || {
                        teacher_scores(&articles, &self.draft(stage)?.engine()?)
                    })
                };
                let teachers = [false, true]
                    .into_iter()
                    .filter(|&teacher| teacher || self.plans[index].self_training)
                    .filter_map(|teacher| self.latest(index, teacher));
                let mut teachers: Vec<TeacherScores> = teachers.map(ask).collect::<Result<_>>()?;
                if let Some(start) = training.starting_engine()? {
                    let labels = || teacher_scores(&articles, &start);
                    teachers.push(self.trainer.checkpoints.kept("stage-0.labels", labels)?);
                }
                relabel(&mut articles, &teachers);
                articles
            }
        })
    }
}
