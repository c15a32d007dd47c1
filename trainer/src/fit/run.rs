//! Trains LGCR stage by stage, from wherever the checkpoints left off.

use super::checkpoint::Checkpoints;
use super::labels::{closed, relabelled};
use super::objective::{Objective, Outcome};
use super::optimizer::Optimizer;
use super::schedule::{Diet, Group, Hardship, Stage};
use super::watch::Watch;
use crate::data::{Article, Sample, Splits, Variation, denial};
use crate::draft::Draft;
use crate::evaluate::{Exam, total};
use crate::network::Shape;
use crate::parameters::Parameters;
use crate::pretrained::Pretrained;
use crate::random::{self, Random};
use crate::rules::mining::Implications;
use anyhow::{Context, Result};
use candle_core::Tensor;
use rand::Rng;
use rayon::prelude::*;
use relweave_engine::plan::Cutter;
use std::time::{Duration, Instant};

const BETWEEN_CHECKPOINTS: Duration = Duration::from_secs(60);
/// The shares of articles in which a sentence is rewritten, and whose mentions the linker finds.
const DENIED: f64 = 0.3;
const RELINKED: f64 = 0.25;
const BARE: f64 = 0.35;

pub struct Run<'a> {
    pub splits: &'a Splits,
    pub encoder: &'a Pretrained,
    pub shape: Shape,
    pub checkpoints: &'a Checkpoints,
    pub implications: Implications,
    pub seed: u64,
}

impl Run<'_> {
    pub fn train(&self, stages: &[Stage]) -> Result<()> {
        for (index, &stage) in stages
            .iter()
            .enumerate()
            .filter(|&(index, _)| !self.checkpoints.is_finished(index))
        {
            let title = format!(
                "stage {} of {}, {}",
                index + 1,
                stages.len(),
                stage.diet.name()
            );
            let extra = self.extra_articles(index, stage.diet)?;
            let copies = if matches!(stage.diet, Diet::Sparse | Diet::Relabelled) {
                2
            } else {
                1
            };
            let articles: Vec<&Article> = extra
                .iter()
                .chain((0..copies).flat_map(|_| &self.splits.complete))
                .collect();
            self.train_stage(index, stage, &articles, &title)?;
            let on_dev =
                Exam::within(&self.splits.dev).tallies(&self.draft(index)?.engine()?, true)?;
            eprintln!("{title}: on dev, {}", total(&on_dev));
        }
        Ok(())
    }

    /// The model after a finished stage.
    pub fn draft(&self, stage: usize) -> Result<Draft> {
        Draft::new(
            &self.parameters(self.finished(stage)?)?,
            self.shape,
            self.encoder,
            self.splits,
        )
    }

    fn finished(&self, stage: usize) -> Result<Vec<(String, Tensor)>> {
        Ok(self
            .checkpoints
            .load(stage, true)?
            .context("a finished stage's checkpoint is gone")?
            .weights)
    }

    fn parameters(&self, trained: Vec<(String, Tensor)>) -> Result<Parameters> {
        Parameters::new(
            self.seed,
            self.encoder.weights.iter().cloned().chain(trained),
        )
    }

    /// What a stage trains on beside the complete articles.
    fn extra_articles(&self, index: usize, diet: Diet) -> Result<Vec<Article>> {
        let Splits {
            sparse,
            unlabelled,
            held_out,
            ..
        } = self.splits;
        Ok(match diet {
            Diet::Sparse => sparse
                .iter()
                .map(|article| closed(article, &self.implications))
                .collect(),
            Diet::Complete => Vec::new(),
            Diet::Relabelled => relabelled(
                [&sparse[..], unlabelled].concat(),
                &self.draft(index - 1)?.engine()?,
            )?,
            Diet::Everything => [&held_out[..]; 3].concat(),
        })
    }

    fn train_stage(
        &self,
        index: usize,
        stage: Stage,
        articles: &[&Article],
        title: &str,
    ) -> Result<()> {
        let (weights, mut optimizer, first) = match (self.checkpoints.load(index, false)?, index) {
            (Some(state), _) => (state.weights, state.optimizer, state.step),
            (None, 0) => (Vec::new(), Optimizer::default(), 0),
            (None, _) => (self.finished(index - 1)?, Optimizer::default(), 0),
        };
        let parameters = self.parameters(weights)?;
        let cutter = Cutter::new(self.encoder.tokenizer.clone(), self.encoder.framing)?;
        let objective = Objective {
            parameters: &parameters,
            shape: self.shape,
            cutter: &cutter,
            global: stage.trains_graph(),
        };
        let steps = stage.steps(
            articles,
            &mut random::stream(self.seed, &format!("order {index}")),
        );
        let (mut watch, mut saved) = (Watch::new(title, first, steps.len()), Instant::now());
        for (step, groups) in steps.iter().enumerate().skip(first) {
            let outcomes = groups
                .par_iter()
                .enumerate()
                .with_max_len(1)
                .map(|(place, group)| {
                    let mut random =
                        random::stream(self.seed, &format!("sample {index} {step} {place}"));
                    objective.run(&self.sample(group, stage, &mut random), random)
                });
            let outcomes: Vec<Outcome> = outcomes
                .filter_map(Result::transpose)
                .collect::<Result<_>>()?;
            watch.step(&outcomes, groups.iter().map(Vec::len).sum());
            let gradients: Vec<_> = outcomes
                .into_iter()
                .map(|outcome| outcome.gradients)
                .collect();
            optimizer.step(
                &parameters,
                &gradients,
                stage.rate_at(step, steps.len()),
                step,
            )?;
            if saved.elapsed() >= BETWEEN_CHECKPOINTS {
                self.checkpoints
                    .save_running(index, &parameters, &optimizer, step + 1)?;
                saved = Instant::now();
            }
        }
        self.checkpoints.save_finished(index, &parameters)
    }

    fn sample(&self, group: &Group, stage: Stage, random: &mut Random) -> Sample {
        let mut sample = Sample::default();
        sample.bare = stage.hardship >= Hardship::Bare && random.random_bool(BARE);
        for &article in group {
            let denial = (stage.hardship >= Hardship::Rewritten && random.random_bool(DENIED))
                .then(|| denial::rewritten(article, random))
                .flatten();
            let article = denial.as_ref().unwrap_or(article);
            let mut variation = if sample.bare {
                Variation::bare(article, random)
            } else {
                Variation::random(article, random)
            };
            if stage.hardship >= Hardship::Rewritten && random.random_bool(RELINKED) {
                variation.relink(article, &self.splits.lexicon, random.random());
            }
            sample.add(article, &variation, true);
        }
        if group.len() > 1 {
            sample.label_strangers(&self.implications);
        }
        sample
    }
}
