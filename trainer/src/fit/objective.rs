//! The training objective: one example's forward and backward pass, on the engine's own windows,
//! paths and graphs.

use super::Descriptions;
use super::borrowed_paths::{Scored, with_borrowed_paths};
use super::loss::{best_paths, cross_entropy_gradient, pair_loss};
use crate::data::Class;
use crate::example::{Example, Question};
use crate::learner::Learner;
use crate::metrics::Tally;
use crate::network::{Network, Ops};
use crate::parameters::{Init, Parameters, Spec};
use crate::random::Random;
use crate::tensors::{Gradients, StackedTables, Tape, Tensors, like, values};
use anyhow::Result;
use candle_core::Tensor;
use rand::seq::SliceRandom;
use relweave_engine::corpus::{RelationId, WindowId};
use relweave_engine::encode::window_inputs;
use relweave_engine::model::Kind;
use relweave_engine::network::{Array, Input, Inputs, Port};
use relweave_engine::reason::graph::{PairGraph, batches, global_inputs};
use relweave_engine::reason::joint::joint_inputs;
use relweave_engine::reason::route::{Route, local_inputs, meaning_input};
use std::cell::RefCell;

/// The weights of the auxiliary losses, against 1 for the loss on a pair's relations.
const EVIDENCE_WEIGHT: f32 = 2.0;
const CLASS_WEIGHT: f32 = 0.5;
/// The weight of the squared distance between a word's vector and the frozen encoder's.
const WORD_WEIGHT: f32 = 0.04;
/// Only windows of up to this many tokens get that loss, because it costs a pass of the frozen
/// encoder.
const MOST_ANCHORED_TOKENS: usize = 160;
/// The weights of the squared distances from a meaning that is to be kept: of its vector, and of its offset.
const KEPT_VECTOR_WEIGHT: f32 = 10.0;
const KEPT_OFFSET_WEIGHT: f32 = 0.1;
/// Scales an example's summed loss so that its gradient is about 1, the norm at which the optimizer
/// clips.
const LOSS_SCALE: f64 = 1.0 / 1000.0;
/// The local score that a pair needs for its global graph to be trained, and the most such pairs in
/// one example.
const GATE: f32 = -3.0;
const MOST_GRAPHS: usize = 128;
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
            routed = few(routed, &mut pass.tape.noise.borrow_mut());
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
fn few<'a>(mut routed: Vec<Routed<'a>>, random: &mut Random) -> Vec<Routed<'a>> {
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
    fn on<T>(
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
    fn judge(&self, output: &Tensor, loss: impl FnOnce(&[f32], &mut [f32])) -> Result<()> {
        let mut gradient = vec![0.0; output.elem_count()];
        loss(&values(output)?, &mut gradient);
        self.terms
            .borrow_mut()
            .push(output.mul(&like(output, gradient)?)?.sum_all()?);
        Ok(())
    }

    /// Encodes each route with a joint model, and returns its table and its number of tokens.
    fn joint_tables(&self, routed: &mut [Routed]) -> Result<Vec<(Tensor, usize)>> {
        let most_tokens = self.objective.learner.encoder.framing.most_tokens;
        let encode = |(index, route): (usize, &mut Route)| {
            route.table = Some(WindowId::new(index));
            self.on(
                joint_inputs(&self.example.window_index, route, most_tokens),
                None,
                |network| {
                    let tokens = network.ops.input(Port::Tokens, 1)?;
                    Ok((network.window()?.table, tokens.elem_count()))
                },
            )
        };
        routed
            .iter_mut()
            .flat_map(|(_, routes)| routes)
            .enumerate()
            .map(encode)
            .collect()
    }

    /// Encodes a window, and adds its auxiliary losses: on evidence sentences, entity classes and
    /// word vectors. Returns its table and its number of tokens.
    fn window(&self, id: WindowId, routed: &[Routed]) -> Result<(Tensor, usize)> {
        let window = self.example.window_index.window(id);
        let (outputs, classes) = self.on(window_inputs(&[window]), None, |network| {
            let outputs = network.window()?;
            let shape = [network.shape.encoder.hidden_size, Class::COUNT];
            let classes = network.linear("classes", &outputs.entities, shape)?;
            Ok((outputs, network.ops.softmax(&classes)?))
        })?;
        self.anchor_words(&window.tokens, outputs.words.as_ref())?;
        self.judge(&classes, |shares, gradient| {
            let rows = shares
                .chunks(Class::COUNT)
                .zip(gradient.chunks_mut(Class::COUNT));
            for (entity, (shares, gradient)) in window.entities.iter().zip(rows) {
                let class = self.example.classes.get(entity.index()).copied().flatten();
                cross_entropy_gradient(
                    shares,
                    class.map(|class| class as usize).as_slice(),
                    CLASS_WEIGHT,
                    gradient,
                );
            }
        })?;
        self.judge(&outputs.attention, |shares, gradient| {
            for (Question { target, .. }, routes) in routed {
                let cited = |&index: &usize| {
                    target.evidence.iter().any(|&(document, span)| {
                        document == window.document && span.overlaps(window.sentences[index].span)
                    })
                };
                for route in routes
                    .iter()
                    .filter(|route| route.is_within() && route.head.window == id)
                {
                    let wanted: Vec<usize> = (0..window.sentences.len()).filter(cited).collect();
                    let start = (route.head.slot.0 * window.entities.len() + route.tail.slot.0)
                        * window.sentences.len();
                    cross_entropy_gradient(
                        &shares[start..],
                        &wanted,
                        EVIDENCE_WEIGHT,
                        &mut gradient[start..],
                    );
                }
            }
        })?;
        Ok((outputs.table, window.tokens.len()))
    }

    /// Adds a loss that keeps the vectors of a window's words near those of the frozen encoder.
    fn anchor_words(&self, tokens: &[u32], words: Option<&Tensor>) -> Result<()> {
        let short = words.filter(|_| tokens.len() <= MOST_ANCHORED_TOKENS);
        let Some((descriptions, words)) = self.objective.descriptions.zip(short) else {
            return Ok(());
        };
        let states = descriptions.token_states(tokens)?;
        let states = Tensor::from_vec(states, (tokens.len(), ()), words.device())?;
        let wanted = values(&self.on(Vec::new(), None, |network| network.narrowed(&states))?)?;
        self.judge(words, |values, gradient| {
            for ((slope, value), wanted) in gradient.iter_mut().zip(values).zip(wanted) {
                *slope = 2.0 * WORD_WEIGHT * (value - wanted);
            }
        })
    }

    /// Adds the loss on a random sample of described relations, and returns it. `paths` are the
    /// routes' path vectors.
    fn described(
        &self,
        descriptions: &Descriptions,
        routed: &[Routed],
        paths: &Tensor,
        tables: &StackedTables,
    ) -> Result<f32> {
        let draw = descriptions.draw(self.example, &mut self.tape.noise.borrow_mut());
        let routes: Vec<&Route> = routed.iter().flat_map(|(_, routes)| routes).collect();
        let embeddings = (Port::Relations, Input::Values(draw.embeddings.clone()));
        let scores = self.on(
            vec![meaning_input(&routes), embeddings],
            Some(tables),
            |network| {
                let relations =
                    network.relation_vectors(&network.ops.input(Port::Relations, 2)?)?;
                Ok(network.meaning(paths, &relations)?.scores)
            },
        )?;
        let (mut loss, mut next) = (0.0, 0);
        self.judge(&scores, |scores, gradient| {
            for (question, routes) in routed {
                let rows = next..next + routes.len() * draw.columns();
                next = rows.end;
                loss += draw.judge(&scores[rows.clone()], question, &mut gradient[rows]);
            }
        })?;
        Ok(loss)
    }

    /// Holds the meanings of paths near those that their targets give. `paths` are the routes' path vectors.
    fn keep_meanings(
        &self,
        routed: &[Routed],
        paths: &Tensor,
        tables: &StackedTables,
    ) -> Result<()> {
        let (routes, kept): (Vec<&Route>, Vec<_>) = routed
            .iter()
            .flat_map(|(question, routes)| {
                routes.iter().map(|route| (route, &question.target.meaning))
            })
            .unzip();
        if kept.iter().all(|meaning| meaning.is_none()) {
            return Ok(());
        }
        // The score against a relation whose vector is zero is the offset.
        let width = self.objective.learner.shape.width;
        let origin = Array {
            shape: vec![1, width],
            values: vec![0.0; width],
        };
        let origin = (Port::Relations, Input::Values(origin));
        let outputs = self.on(
            vec![meaning_input(&routes), origin],
            Some(tables),
            |network| network.meaning(paths, &network.ops.input(Port::Relations, 2)?),
        )?;
        let kept = || (kept.iter().enumerate()).filter_map(|(row, own)| Some((row, own.as_ref()?)));
        self.judge(&outputs.vectors, |vectors, gradient| {
            for (row, meaning) in kept() {
                for (at, wanted) in (row * width..).zip(&meaning.vector) {
                    gradient[at] = 2.0 * KEPT_VECTOR_WEIGHT * (vectors[at] - wanted);
                }
            }
        })?;
        self.judge(&outputs.scores, |offsets, gradient| {
            for (row, meaning) in kept() {
                gradient[row] = 2.0 * KEPT_OFFSET_WEIGHT * (offsets[row] - meaning.offset);
            }
        })
    }

    /// Adds the loss on the local scores. Returns it, with the tally of right answers, each route's
    /// best score, and the path vectors.
    fn local<'r>(
        &self,
        routed: &'r [Routed],
        tables: &StackedTables,
    ) -> Result<(f32, Tally, Vec<Scored<'r>>, Tensor)> {
        let relations = self.objective.learner.shape.relations;
        let routes: Vec<&Route> = routed.iter().flat_map(|(_, routes)| routes).collect();
        let (scores, paths) = self.on(local_inputs(&routes), Some(tables), |network| {
            let local = network.local()?;
            if !self.example.sparse {
                return Ok((local.scores, local.paths));
            }
            // A learned offset for each relation accounts for the labels that sparse articles lack.
            let offset = Spec::new(
                "sparse_offset".into(),
                &[1, relations],
                Init::Constant(-0.7),
            );
            let scores = network
                .ops
                .add(&local.scores, &network.ops.parameter(&offset)?)?;
            Ok((scores, local.paths))
        })?;
        let mut loss = 0.0;
        let mut tally = Tally::default();
        let mut scored = Vec::new();
        let mut next = 0;
        self.judge(&scores, |scores, gradient| {
            for (question, routes) in routed {
                let rows = next..next + routes.len() * relations;
                next = rows.end;
                let scores = &scores[rows.clone()];
                loss += pair_loss(scores, relations, question, &mut gradient[rows]);
                let best = scores
                    .chunks(relations)
                    .map(|path| path.iter().copied().fold(f32::MIN, f32::max));
                scored.push(Scored {
                    question,
                    routes,
                    best: best.collect(),
                });
                let likely: Vec<RelationId> = question.target.likely().collect();
                for (relation, at) in best_paths(scores, relations).into_iter().enumerate() {
                    tally.count(
                        scores[at] > 0.0,
                        likely.contains(&RelationId::new(relation)),
                    );
                }
            }
        })?;
        Ok((loss, tally, scored, paths))
    }

    fn global(&self, mut scored: Vec<Scored>, tables: &StackedTables) -> Result<()> {
        let shape = self.objective.learner.shape;
        let extended = match shape.kind {
            Kind::Joint => Vec::new(),
            _ => with_borrowed_paths(&scored, &mut self.tape.noise.borrow_mut()),
        };
        scored.retain(|one| one.best() >= GATE);
        scored.sort_by(|a, b| b.best().total_cmp(&a.best()));
        let own = scored
            .iter()
            .take(MOST_GRAPHS)
            .map(|one| (one.question, one.routes));
        let all = own.chain(
            extended
                .iter()
                .map(|(question, routes)| (*question, &routes[..])),
        );
        let rows = values(&tables.values)?;
        let graphs = all.map(|(question, routes)| {
            (
                PairGraph::new(routes, &tables.stacking.over(&rows)),
                question,
            )
        });
        for (graphs, questions) in batches(graphs.collect()) {
            let outputs = self.on(global_inputs(&graphs), Some(tables), |network| {
                network.global()
            })?;
            let size = graphs[0].routes.len() * shape.relations;
            self.judge(&outputs.combined, |scores, gradient| {
                for ((scores, gradient), question) in scores
                    .chunks(size)
                    .zip(gradient.chunks_mut(size))
                    .zip(questions)
                {
                    pair_loss(scores, shape.relations, question, gradient);
                }
            })?;
        }
        Ok(())
    }
}
