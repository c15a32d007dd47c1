//! Runs the recipe's stages, each from where the last one of its network ended.

use super::Run;
use super::labels::{Opinions, closed, opinions, relabel};
use super::recipe::{Diet, Round};
use super::samples::Sampler;
use crate::data::{Article, Splits};
use crate::evaluation::{DescribedEvaluation, DevEvaluations};
use crate::fit::Stage;
use crate::metrics::Marks;
use crate::parameters::Weights;
use crate::random;
use crate::training::TrainingRun;
use anyhow::Result;
use std::time::Instant;

/// The rules and thresholds take about this many times as long as one pass over dev.
const FINISH: u32 = 16;

/// A teacher's lowest layers stay as they are.
fn is_low(name: &str) -> bool {
    ["positions", "norm", "0.", "1.", "2."].iter().any(|part| {
        name.strip_prefix("encoder.")
            .is_some_and(|rest| rest.starts_with(part))
    })
}

impl Run {
    /// Shares the budget out among the stages that have not finished, and trains them.
    pub(super) fn train(&self, training: &TrainingRun, dev: &DevEvaluations) -> Result<()> {
        let pass = training.time_pass(&self.trainer, &self.own, dev.within())?;
        let first = (0..self.rounds.len())
            .take_while(|&index| self.trainer.checkpoints.is_finished(index))
            .count();
        training.budget.check(pass * self.passes_from(first))?;
        for index in first..self.rounds.len() {
            let extra = self.extra_articles(training, index)?;
            let work = |round| self.work(round);
            let share =
                work(&self.rounds[index]) / self.rounds[index..].iter().map(work).sum::<f32>();
            let reserve = pass * (1 + self.passes_from(index + 1));
            self.train_stage(index, &extra, training.budget.deadline(share, reserve))?;
        }
        Ok(())
    }

    fn extra_count(&self) -> usize {
        self.splits.sparse.len() + self.splits.unlabelled.len()
    }

    /// All work but training from a stage on, counted in passes over dev.
    fn passes_from(&self, index: usize) -> u32 {
        let rounds = &self.rounds[index..];
        let relabelled = rounds.iter().filter(|round| round.diet == Diet::Relabelled);
        let labelling = relabelled.count() * self.extra_count() / self.splits.dev.len();
        FINISH + (rounds.len() + labelling) as u32
    }

    /// How many articles a stage reads, over all its epochs.
    fn work(&self, round: &Round) -> f32 {
        let complete = self.splits.complete.len();
        let articles = if round.is_large() {
            2 * complete + self.extra_count()
        } else {
            complete
        };
        round.epochs * articles as f32
    }

    fn train_stage(
        &self,
        index: usize,
        extra: &[Article],
        deadline: Option<Instant>,
    ) -> Result<()> {
        let round = self.rounds[index];
        let learner = self.learner(index);
        let complete = &self.splits.complete;
        let copies = std::iter::repeat_n(complete, if round.is_large() { 2 } else { 1 });
        let articles: Vec<&Article> = extra.iter().chain(copies.flatten()).collect();
        let stage = Stage {
            index,
            title: format!(
                "stage {} of {}, {}{}",
                index + 1,
                self.rounds.len(),
                if round.teacher { "the teacher on " } else { "" },
                round.diet.name()
            ),
            learner,
            rate: round.rate,
            global: round.trains_graph(),
            descriptions: self.descriptions.as_ref().filter(|_| !round.teacher),
            frozen: if round.teacher { is_low } else { |_| false },
            deadline,
        };
        let mut order = random::stream(self.trainer.seed, &format!("order {index}"));
        let steps = round.steps(&articles, &mut order);
        let sampler = Sampler::new(learner, round, &self.splits, &articles);
        self.trainer
            .train(&stage, self.start(index)?, &steps, |group, random| {
                sampler.example(group, random)
            })?;
        let engine = self.draft(index)?.engine()?;
        let show = |name: &str, marks: Marks| {
            eprintln!(
                "{}: on dev, {name}, {}",
                stage.title,
                Marks::best([&marks]).1
            );
        };
        for evaluation in self.splits.evaluations(&learner.cutter)?.all() {
            show(&evaluation.name, evaluation.marks(&engine, true)?);
        }
        for dev in self
            .splits
            .described_dev
            .iter()
            .filter(|_| learner.shape.describes)
        {
            for described in DescribedEvaluation::both(dev, &[], &engine)? {
                show(&described.evaluation.name, described.marks(&engine)?);
            }
        }
        Ok(())
    }

    /// The last stage before `index` that trained the teacher, or that did not.
    fn latest(&self, index: usize, teacher: bool) -> Option<usize> {
        self.rounds[..index]
            .iter()
            .rposition(|round| round.teacher == teacher)
    }

    /// A new teacher takes over those parts of the head that do not touch the encoder or the graph.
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
        match self.latest(index, self.rounds[index].teacher) {
            Some(earlier) => self.weights(earlier),
            None if self.rounds[index].teacher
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

    /// What a stage trains on beside the complete articles.
    fn extra_articles(&self, training: &TrainingRun, index: usize) -> Result<Vec<Article>> {
        let Splits {
            sparse, unlabelled, ..
        } = &self.splits;
        Ok(match self.rounds[index].diet {
            Diet::Sparse => sparse
                .iter()
                .map(|article| closed(article, &self.splits.mined))
                .collect(),
            Diet::Complete => Vec::new(),
            Diet::Relabelled => {
                let mut articles = [&sparse[..], unlabelled].concat();
                let ask = |stage: usize| {
                    let name = format!("stage-{}.labels", stage + 1);
                    self.trainer
                        .checkpoints
                        .kept(&name, || opinions(&articles, &self.draft(stage)?.engine()?))
                };
                let teachers = [false, true]
                    .into_iter()
                    .filter(|&teacher| teacher || self.rounds[index].self_taught)
                    .filter_map(|teacher| self.latest(index, teacher));
                let mut teachers: Vec<Opinions> = teachers.map(ask).collect::<Result<_>>()?;
                if let Some(start) = training.starting_engine()? {
                    let labels = || opinions(&articles, &start);
                    teachers.push(self.trainer.checkpoints.kept("stage-0.labels", labels)?);
                }
                relabel(&mut articles, &teachers);
                articles
            }
        })
    }
}
