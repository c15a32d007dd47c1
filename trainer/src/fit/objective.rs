//! One sample's forward and backward pass, on the engine's own windows, paths and graphs.

use super::loss::{best_paths, circle, spread};
use crate::data::{Class, Sample, Target};
use crate::metrics::Tally;
use crate::network::{Network, Ops, Shape, WindowOutputs};
use crate::parameters::{Init, Parameters, Spec};
use crate::random::Random;
use crate::tensors::{StackedTables, Tensors, like, values};
use anyhow::Result;
use candle_core::Tensor;
use candle_core::backprop::GradStore;
use rand::Rng;
use relweave_engine::corpus::{DocumentId, EntityId, RelationId, WindowId};
use relweave_engine::encode::window_inputs;
use relweave_engine::network::Inputs;
use relweave_engine::plan::{Atlas, Cutter, Pair};
use relweave_engine::reason::graph::{PairGraph, batches, global_inputs};
use relweave_engine::reason::route::{Route, local_inputs};
use std::cell::RefCell;

/// The weights of the extra targets, against 1 for a pair's relations.
const EVIDENCE_WEIGHT: f32 = 1.0;
const CLASS_WEIGHT: f32 = 0.5;
/// Brings a sample's summed losses to about 1, where the optimizer clips.
const LOSS_SCALE: f64 = 1.0 / 1000.0;
/// A sample with few entities has few pairs, and would otherwise hardly count.
const BARE_WEIGHT: f64 = 3.0;
/// The share of unrelated pairs across two articles that is trained on.
const STRANGERS: f64 = 0.4;
/// The gate in training, and the most pairs of a sample that pass it.
const GATE: f32 = -3.0;
const MOST_GRAPHS: usize = 128;

pub struct Objective<'a> {
    pub parameters: &'a Parameters,
    pub shape: Shape,
    pub cutter: &'a Cutter,
    /// Whether the global graph is trained too.
    pub global: bool,
}

pub struct Outcome {
    pub gradients: GradStore,
    /// Equation 18 on the local scores, summed over the pairs.
    pub loss: f32,
    pub tally: Tally,
}

struct Pass<'a> {
    objective: &'a Objective<'a>,
    sample: &'a Sample,
    atlas: Atlas,
    noise: RefCell<Random>,
    /// Outputs times their gradients. The sum has the gradient of the whole loss.
    terms: RefCell<Vec<Tensor>>,
}

struct Question<'a> {
    routes: Vec<Route>,
    target: Option<&'a Target>,
}

impl Objective<'_> {
    /// A sample with no pair teaches nothing.
    pub fn run(&self, sample: &Sample, noise: Random) -> Result<Option<Outcome>> {
        let mut windows = Vec::new();
        for (index, document) in sample.corpus.documents.iter().enumerate() {
            windows.extend(self.cutter.windows(DocumentId::new(index), document)?);
        }
        let atlas = Atlas::new(windows, &sample.corpus.entities);
        let pass = Pass {
            objective: self,
            sample,
            atlas,
            noise: RefCell::new(noise),
            terms: RefCell::default(),
        };
        let questions = pass.questions();
        if questions.is_empty() {
            return Ok(None);
        }
        let windows = (0..pass.atlas.windows().len())
            .map(|index| pass.window(WindowId::new(index), &questions));
        let windows = windows.collect::<Result<Vec<_>>>()?;
        let tables = StackedTables::new(
            &windows
                .iter()
                .map(|window| &window.table)
                .collect::<Vec<_>>(),
        )?;
        let (loss, tally, best) = pass.local(&questions, &tables)?;
        if self.global {
            pass.global(&questions, &best, &tables)?;
        }
        let total = Tensor::stack(&pass.terms.borrow(), 0)?.sum_all()?;
        Ok(Some(Outcome {
            gradients: (total * (LOSS_SCALE * if sample.bare { BARE_WEIGHT } else { 1.0 }))?
                .backward()?,
            loss,
            tally,
        }))
    }
}

impl Pass<'_> {
    fn on<T>(
        &self,
        inputs: Inputs,
        tables: Option<&StackedTables>,
        run: impl FnOnce(Network<Tensors>) -> Result<T>,
    ) -> Result<T> {
        let ops = Tensors::new(self.objective.parameters, inputs, tables, Some(&self.noise))?;
        run(Network {
            ops: &ops,
            shape: self.objective.shape,
        })
    }

    /// Hands an output's values to a loss, which fills in their gradient.
    fn judge(&self, output: &Tensor, loss: impl FnOnce(&[f32], &mut [f32])) -> Result<()> {
        let mut gradient = vec![0.0; output.elem_count()];
        loss(&values(output)?, &mut gradient);
        self.terms
            .borrow_mut()
            .push(output.mul(&like(output, gradient)?)?.sum_all()?);
        Ok(())
    }

    fn questions(&self) -> Vec<Question<'_>> {
        let entities = || (0..self.atlas.entities()).map(EntityId::new);
        let question = |(head, tail)| {
            let target = self.sample.targets.get(&(head, tail));
            if target.is_none()
                && self.sample.are_strangers(head, tail)
                && !self.noise.borrow_mut().random_bool(STRANGERS)
            {
                return None;
            }
            if self.sample.unjudged.contains(&[head, tail]) {
                return None;
            }
            let routes = Route::all(
                &self.atlas,
                &Pair {
                    head,
                    tail,
                    paths: self.atlas.retrieve(head, tail),
                },
            );
            (!routes.is_empty()).then_some(Question { routes, target })
        };
        entities()
            .flat_map(|head| entities().map(move |tail| (head, tail)))
            .filter_map(question)
            .collect()
    }

    /// Encodes a window, and sets it two extra targets: evidence sentences and entity classes.
    fn window(&self, id: WindowId, questions: &[Question]) -> Result<WindowOutputs<Tensor>> {
        let window = self.atlas.window(id);
        let (outputs, classes) = self.on(window_inputs(window), None, |network| {
            let outputs = network.window()?;
            let classes = network.linear(
                "classes",
                &outputs.entities,
                [network.shape.encoder.hidden_size, Class::COUNT],
            )?;
            Ok((outputs, network.ops.softmax(&classes)?))
        })?;
        self.judge(&classes, |shares, gradient| {
            let rows = shares
                .chunks(Class::COUNT)
                .zip(gradient.chunks_mut(Class::COUNT));
            for (entity, (shares, gradient)) in window.entities.iter().zip(rows) {
                let class = self.sample.entities[entity.index()]
                    .class
                    .map(|class| class as usize);
                spread(shares, class.as_slice(), CLASS_WEIGHT, gradient);
            }
        })?;
        self.judge(&outputs.attention, |shares, gradient| {
            for (Question { routes, .. }, target) in questions
                .iter()
                .filter_map(|question| Some((question, question.target?)))
            {
                let cited = |&index: &usize| {
                    target.evidence.iter().any(|&(document, span)| {
                        document == window.document && span.overlaps(window.sentences[index].span)
                    })
                };
                let wanted: Vec<usize> = (0..window.sentences.len()).filter(cited).collect();
                for route in routes
                    .iter()
                    .filter(|route| route.is_within() && route.head.window == id)
                {
                    let start = (route.head.slot.0 * window.entities.len() + route.tail.slot.0)
                        * window.sentences.len();
                    spread(
                        &shares[start..],
                        &wanted,
                        EVIDENCE_WEIGHT,
                        &mut gradient[start..],
                    );
                }
            }
        })?;
        Ok(outputs)
    }

    /// The loss, the tally of right answers, and each pair's best score.
    fn local(
        &self,
        questions: &[Question],
        tables: &StackedTables,
    ) -> Result<(f32, Tally, Vec<f32>)> {
        let relations = self.objective.shape.relations;
        let routes: Vec<&Route> = questions
            .iter()
            .flat_map(|question| &question.routes)
            .collect();
        let scores = self.on(local_inputs(&routes), Some(tables), |network| {
            if !self.sample.sparse {
                return network.local();
            }
            // Absorbs, for each relation, the labels that sparse articles lack.
            let offset = Spec::new(
                "sparse_offset".into(),
                &[1, relations],
                Init::Constant(-0.7),
            );
            network
                .ops
                .add(&network.local()?, &network.ops.parameter(&offset)?)
        })?;
        let (mut loss, mut tally, mut best, mut next) = (0.0, Tally::default(), Vec::new(), 0);
        self.judge(&scores, |scores, gradient| {
            for Question { routes, target } in questions {
                let rows = next..next + routes.len() * relations;
                next = rows.end;
                let scores = &scores[rows.clone()];
                loss += circle(scores, relations, *target, &mut gradient[rows]);
                best.push(scores.iter().copied().fold(f32::MIN, f32::max));
                for (relation, at) in best_paths(scores, relations).into_iter().enumerate() {
                    let label =
                        target.and_then(|target| target.relations.get(&RelationId::new(relation)));
                    tally.count(scores[at] > 0.0, label.is_some_and(|&label| label > 0.5));
                }
            }
        })?;
        Ok((loss, tally, best))
    }

    fn global(&self, questions: &[Question], best: &[f32], tables: &StackedTables) -> Result<()> {
        let relations = self.objective.shape.relations;
        let mut promising: Vec<_> = questions
            .iter()
            .zip(best)
            .filter(|&(_, &best)| best >= GATE)
            .collect();
        promising.sort_by(|a, b| b.1.total_cmp(a.1));
        let rows = values(&tables.values)?;
        let graphs = promising.iter().take(MOST_GRAPHS);
        let graphs = graphs.map(|(question, _)| {
            (
                PairGraph::new(&question.routes, &tables.stacking.over(&rows)),
                question.target,
            )
        });
        for (graphs, targets) in batches(graphs.collect()) {
            let combined = self
                .on(global_inputs(&graphs), Some(tables), |network| {
                    network.global()
                })?
                .combined;
            let size = graphs[0].routes.len() * relations;
            self.judge(&combined, |scores, gradient| {
                for ((scores, gradient), target) in scores
                    .chunks(size)
                    .zip(gradient.chunks_mut(size))
                    .zip(targets)
                {
                    circle(scores, relations, target, gradient);
                }
            })?;
        }
        Ok(())
    }
}
