//! The training objective: one example's forward and backward pass, on the engine's own windows,
//! paths and graphs.

mod meanings;
mod scores;
mod windows;

use super::Descriptions;
use crate::example::{Example, Question};
use crate::learner::Learner;
use crate::metrics::Tally;
use crate::network::Network;
use crate::parameters::Parameters;
use crate::random::Random;
use crate::tensors::{Gradients, StackedTables, Tape, Tensors, like, values};
use anyhow::Result;
use candle_core::Tensor;
use rand::seq::SliceRandom;
use relweave_engine::corpus::WindowId;
use relweave_engine::model::Kind;
use relweave_engine::network::Inputs;
use relweave_engine::reason::route::Route;
use std::cell::RefCell;

/// Scales an example's summed loss so that its gradient is about 1, the norm at which the optimizer
/// clips.
const LOSS_SCALE: f64 = 1.0 / 1000.0;
/// A joint model needs an encoder pass for each path, so it trains on only as many of an example's
/// pairs as have this many paths together.
const JOINT_PATHS: usize = 4;

pub struct Objective<'a> {
    pub learner: &'a Learner,
    pub parameters: &'a Parameters,
    /// Whether the global graph is trained too.
    pub global: bool,
    /// With these, reading described relations is trained too.
    pub descriptions: Option<&'a Descriptions>,
}

pub struct Outcome {
    pub gradients: Gradients,
    /// The loss on the local and the described scores, summed over the pairs.
    pub loss: f32,
    pub tally: Tally,
    pub tokens: usize,
}

/// The forward pass of one example, to which each submodule adds its losses.
struct Pass<'a> {
    objective: &'a Objective<'a>,
    example: &'a Example,
    tape: Tape,
    /// For each output, its product with the loss's gradient for it. Backpropagating the sum of
    /// these gives the gradient of the whole loss.
    terms: RefCell<Vec<Tensor>>,
}

type Routed<'a> = (&'a Question, Vec<Route>);

impl Objective<'_> {
    /// The example's loss and gradients. `None` if none of its pairs has a path.
    pub fn run(&self, example: &Example, noise: Random) -> Result<Option<Outcome>> {
        let routed = example
            .questions
            .iter()
            .map(|question| (question, Route::all(&example.window_index, &question.pair)));
        let mut routed: Vec<Routed> = routed.filter(|(_, routes)| !routes.is_empty()).collect();
        if routed.is_empty() {
            return Ok(None);
        }
        let pass = Pass {
            objective: self,
            example,
            tape: Tape::new(noise),
            terms: RefCell::default(),
        };
        let tables = if self.learner.shape.kind == Kind::Joint {
            routed = choose_pairs(routed, &mut pass.tape.noise.borrow_mut());
            pass.joint_tables(&mut routed)?
        } else {
            let windows = (0..example.window_index.windows().len()).map(WindowId::new);
            windows
                .map(|window| pass.window(window, &routed))
                .collect::<Result<_>>()?
        };
        let tokens = tables.iter().map(|(_, tokens)| tokens).sum();
        let tables =
            StackedTables::new(&tables.iter().map(|(table, _)| table).collect::<Vec<_>>())?;
        let (mut loss, tally, scored, paths) = pass.local(&routed, &tables)?;
        if let Some(descriptions) = self.descriptions {
            loss += pass.described(descriptions, &routed, &paths, &tables)?;
        }
        pass.keep_meanings(&routed, &paths, &tables)?;
        if self.global {
            pass.global(scored, &tables)?;
        }
        let total = (Tensor::stack(&pass.terms.borrow(), 0)?.sum_all()? * LOSS_SCALE)?;
        let gradients = pass.tape.backward(&total, self.parameters)?;
        Ok(Some(Outcome {
            gradients,
            loss,
            tally,
            tokens,
        }))
    }
}

/// Chooses pairs with and without a relation in turn, until they have [`JOINT_PATHS`] paths.
fn choose_pairs<'a>(mut routed: Vec<Routed<'a>>, random: &mut Random) -> Vec<Routed<'a>> {
    routed.shuffle(random);
    let (related, unrelated): (Vec<_>, Vec<_>) = routed
        .into_iter()
        .partition(|(question, _)| question.target.likely().next().is_some());
    let mut piles = [related, unrelated];
    let mut chosen = Vec::new();
    let mut paths = 0;
    while paths < JOINT_PATHS
        && let Some(next) = piles[0].pop().or_else(|| piles[1].pop())
    {
        paths += next.1.len();
        chosen.push(next);
        piles.reverse();
    }
    chosen
}

impl Pass<'_> {
    /// Runs a part of the network on `inputs`, and records it on the tape.
    fn with_network<T>(
        &self,
        inputs: Inputs,
        tables: Option<&StackedTables>,
        run: impl FnOnce(Network<Tensors>) -> Result<T>,
    ) -> Result<T> {
        let ops = Tensors::new(self.objective.parameters, inputs, tables, Some(&self.tape))?;
        run(Network {
            ops: &ops,
            shape: self.objective.learner.shape,
        })
    }

    /// Adds a loss on `output`. `loss` gets the output's values, and fills in their gradient.
    fn add_loss(&self, output: &Tensor, loss: impl FnOnce(&[f32], &mut [f32])) -> Result<()> {
        let mut gradient = vec![0.0; output.elem_count()];
        loss(&values(output)?, &mut gradient);
        self.terms
            .borrow_mut()
            .push(output.mul(&like(output, gradient)?)?.sum_all()?);
        Ok(())
    }
}
