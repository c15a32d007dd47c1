//! Gradient descent on training examples, one stage at a time. A run resumes from its checkpoints.

mod borrowed_paths;
mod checkpoint;
mod descriptions;
mod loss;
pub mod objective;
mod optimizer;
mod progress;
#[cfg(test)]
mod tests;

pub use checkpoint::Checkpoints;
pub use descriptions::Descriptions;

use crate::draft::Draft;
use crate::example::{EXAMPLES_IN_STEP, Example};
use crate::learner::Learner;
use crate::parameters::Weights;
use crate::random::{self, Random};
use anyhow::{Context, Result};
use candle_core::Device;
use checkpoint::State;
use objective::{Objective, Outcome};
use progress::ProgressDisplay;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use std::time::Instant;

const WARM_UP: f32 = 0.06;
/// The learning rate of the head, as a multiple of the encoder's. The head has more to learn.
const HEAD_RATE: f32 = 5.0;
/// For an encoder that is wider than this, the learning rate is lowered in proportion.
const NARROW: f32 = 384.0;

pub struct Trainer {
    pub checkpoints: Checkpoints,
    pub seed: u64,
    pub device: Device,
}

/// A run of gradient descent with its own learning rate schedule and checkpoint.
pub struct Stage<'a> {
    /// Counted from 0. It names the stage's checkpoints.
    pub index: usize,
    pub title: String,
    pub learner: &'a Learner,
    /// The encoder's peak learning rate.
    pub rate: f32,
    /// Whether the global graph is trained too.
    pub global: bool,
    /// If set, the network is also trained to read described relations.
    pub descriptions: Option<&'a Descriptions>,
    /// Whether the parameter with this name is left unchanged.
    pub frozen: fn(&str) -> bool,
    /// The learning rate decays to zero by the last step or by this time, whichever comes first.
    pub deadline: Option<Instant>,
}

/// Divides `epochs` epochs into steps, and returns the examples of each step. `epoch` gives one
/// epoch's shuffled examples.
pub fn in_steps<T>(
    epochs: f32,
    random: &mut Random,
    size: impl Fn(&T) -> usize,
    mut epoch: impl FnMut(&mut Random) -> Vec<T>,
) -> Vec<Vec<T>> {
    let mut steps = Vec::new();
    for done in 0..epochs.ceil() as usize {
        let mut examples = epoch(random);
        // The examples of a step run in parallel, so they should be of similar size.
        examples
            .chunks_mut(64)
            .for_each(|part| part.sort_by_key(&size));
        let mut examples = examples.into_iter();
        let next = || {
            Some(examples.by_ref().take(EXAMPLES_IN_STEP).collect::<Vec<_>>())
                .filter(|step| !step.is_empty())
        };
        let mut own: Vec<Vec<T>> = std::iter::from_fn(next).collect();
        own.shuffle(random);
        own.truncate(((epochs - done as f32) * own.len() as f32).ceil() as usize);
        steps.extend(own);
    }
    steps
}

impl Trainer {
    /// Trains one stage, unless its checkpoint says that it has finished. The weights in `start`
    /// override the learner's initial ones.
    #[tracing::instrument(skip_all, fields(stage = stage.index, steps = steps.len()))]
    pub fn train<T: Sync>(
        &self,
        stage: &Stage,
        start: Weights,
        steps: &[Vec<T>],
        example: impl Fn(&T, &mut Random) -> Result<Example> + Sync,
    ) -> Result<()> {
        if self.checkpoints.is_finished(stage.index) {
            return Ok(());
        }
        let (weights, mut state) = self
            .checkpoints
            .load(stage.index, false)?
            .unwrap_or((start, State::default()));
        let parameters = stage.learner.parameters(self.seed, weights, &self.device)?;
        parameters.freeze(stage.frozen);
        let objective = Objective {
            learner: stage.learner,
            parameters: &parameters,
            global: stage.global,
            descriptions: stage.descriptions,
        };
        let began = Instant::now();
        let behind = state.done;
        let mut saved = began;
        let mut progress = ProgressDisplay::new(&stage.title, behind);
        while let Some(plans) = steps.get(state.step).filter(|_| state.done < 1.0) {
            let outcomes = self.in_parallel(stage, state.step, plans, |plan, mut random| {
                objective.run(&example(plan, &mut random)?, random)
            })?;
            let done = ((state.step + 1) as f32 / steps.len() as f32)
                .max(stage.done_by_time(began, behind))
                .max(state.done);
            progress.step(&outcomes, done);
            let gradients = outcomes.into_iter().map(|outcome| outcome.gradients);
            let rates = stage.rates(state.done.midpoint(done));
            state
                .optimizer
                .step(&parameters, gradients.collect(), rates, state.step)?;
            state.step += 1;
            state.done = done;
            if saved.elapsed() >= self.checkpoints.interval {
                self.checkpoints
                    .save_running(stage.index, &parameters, &state)?;
                saved = Instant::now();
            }
        }
        progress.end(state.step, steps.len());
        self.checkpoints.save_finished(stage.index, &parameters)
    }

    /// Runs the examples of a step in parallel. Each has its own random stream, so the result
    /// depends neither on the threads nor on a restart.
    fn in_parallel<T: Sync>(
        &self,
        stage: &Stage,
        step: usize,
        plans: &[T],
        run: impl Fn(&T, Random) -> Result<Option<Outcome>> + Sync,
    ) -> Result<Vec<Outcome>> {
        let outcome = |(place, plan)| {
            let purpose = format!("sample {} {step} {place}", stage.index);
            run(plan, random::stream(self.seed, &purpose)).transpose()
        };
        let plans = plans.par_iter().enumerate().with_max_len(1);
        plans.filter_map(outcome).collect()
    }

    /// The weights after a stage.
    pub fn finished(&self, stage: usize) -> Result<Weights> {
        Ok(self
            .checkpoints
            .load(stage, true)?
            .context("a finished stage's checkpoint is gone")?
            .0)
    }

    pub fn draft(&self, learner: &Learner, weights: Weights) -> Result<Draft> {
        Draft::new(
            learner,
            &learner.parameters(self.seed, weights, &Device::Cpu)?,
        )
    }
}

impl<'a> Stage<'a> {
    /// A first stage that trains the whole network, with no deadline.
    pub fn whole(title: String, learner: &'a Learner, rate: f32) -> Self {
        Self {
            index: 0,
            title,
            learner,
            rate,
            global: true,
            descriptions: None,
            frozen: |_| false,
            deadline: None,
        }
    }

    /// The share of the stage that is done by the clock, if the share `behind` was already done
    /// when this process `began` it.
    fn done_by_time(&self, began: Instant, behind: f32) -> f32 {
        self.deadline.map_or(0.0, |deadline| {
            behind + (1.0 - behind) * began.elapsed().div_duration_f32(deadline - began).min(1.0)
        })
    }

    /// The learning rates of the encoder and of the head: a linear warm-up, then a linear decay.
    fn rates(&self, done: f32) -> [f32; 2] {
        let rate = self.rate * (done / WARM_UP).min((1.0 - done) / (1.0 - WARM_UP));
        [
            (NARROW / self.learner.shape.encoder.hidden_size as f32).min(1.0),
            HEAD_RATE,
        ]
        .map(|factor| factor * rate)
    }
}
