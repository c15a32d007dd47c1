//! Scores pairs on windows that are encoded once, with any variant of the global graph.

use crate::evaluation::Evaluation;
use crate::metrics::{Answer, Marks};
use crate::random;
use anyhow::Result;
use rand::Rng;
use rayon::prelude::*;
use relweave_engine::corpus::{RelationId, Triple};
use relweave_engine::model::files;
use relweave_engine::plan::{Pair, Path, WindowIndex};
use relweave_engine::reason::LOWEST_SCORE;
use relweave_engine::reason::encoding::{Encoding, Encodings};
use relweave_engine::reason::graph::{PairGraph, batches, global_inputs};
use relweave_engine::reason::route::{Route, local_inputs};
use relweave_engine::runtime::Graph;
use relweave_engine::{Model, sigmoid};
use std::collections::BTreeSet;
use std::sync::Arc;

const BATCH: usize = 128;

/// Encoded windows, and pairs with their own paths and irrelevant ones.
pub struct Case {
    window_index: Arc<WindowIndex>,
    encodings: Vec<Encoding>,
    pairs: Vec<(Pair, Vec<Path>)>,
    gold: BTreeSet<Triple>,
}

#[derive(Clone, Copy)]
pub struct Masking {
    /// Of a pair's bridges, over all its paths.
    pub share: f32,
    pub at_random: bool,
}

pub struct Scorer {
    window: Graph,
    local: Graph,
    relations: usize,
    gate: f32,
}

impl Case {
    pub fn new(
        window_index: Arc<WindowIndex>,
        pairs: Vec<(Pair, Vec<Path>)>,
        gold: BTreeSet<Triple>,
        scorer: &Scorer,
    ) -> Result<Self> {
        let encodings = window_index
            .windows()
            .par_iter()
            .map(|window| Encoding::batch(&scorer.window, &[window]));
        Ok(Self {
            encodings: encodings.collect::<Result<Vec<_>, _>>()?.concat(),
            window_index,
            pairs,
            gold,
        })
    }

    pub fn of(evaluation: &Evaluation, scorer: &Scorer) -> Result<Self> {
        let pairs = evaluation.questions.as_ref().map_or_else(
            || evaluation.window_index.chosen_pairs(),
            |questions| evaluation.window_index.asked_pairs(questions, false),
        );
        Self::new(
            evaluation.window_index.clone(),
            pairs.into_iter().map(|pair| (pair, Vec::new())).collect(),
            evaluation.gold.clone(),
            scorer,
        )
    }

    pub fn wanted(&self) -> impl Iterator<Item = RelationId> {
        self.gold.iter().map(|fact| fact.relation)
    }

    pub fn marks(&self, answers: Vec<Answer>) -> Marks {
        Marks::new(String::new(), 0.5, answers, self.wanted().collect())
    }
}

impl Scorer {
    pub fn new(model: &Model) -> Result<Self> {
        Ok(Self {
            window: Graph::new(model, files::WINDOW_INT8, false)?,
            local: Graph::new(model, files::LOCAL, false)?,
            relations: model.manifest().relations.len(),
            gate: model.manifest().decision.gate,
        })
    }

    /// Without a `global` graph, the local scores alone.
    pub fn score(
        &self,
        case: &Case,
        global: Option<&Graph>,
        added: usize,
        masking: Option<Masking>,
    ) -> Result<Vec<Answer>> {
        let scored = case.pairs.par_chunks(BATCH).map(|pairs| {
            let routes = pairs.iter().map(|(pair, irrelevant)| {
                let paths = pair
                    .paths
                    .iter()
                    .chain(irrelevant.iter().take(added))
                    .copied()
                    .collect();
                Route::all(&case.window_index, &Pair { paths, ..*pair })
            });
            let mut routes = self.promising(case, routes.collect())?;
            if let Some(masking) = masking {
                routes
                    .iter_mut()
                    .try_for_each(|(routes, local)| self.mask(case, routes, local, masking))?;
            }
            self.answers(case, &routes, global)
        });
        Ok(scored.collect::<Result<Vec<_>>>()?.concat())
    }

    fn local(&self, case: &Case, routes: &[&Route]) -> Result<Vec<f32>> {
        let [scores] = self
            .local
            .run(local_inputs(routes), &Encodings::all(&case.encodings))?;
        Ok(scores.values)
    }

    /// The pairs that pass the gate, with their local scores.
    fn promising(
        &self,
        case: &Case,
        pairs: Vec<Vec<Route>>,
    ) -> Result<Vec<(Vec<Route>, Vec<f32>)>> {
        let mut scores = self
            .local(case, &pairs.iter().flatten().collect::<Vec<_>>())?
            .into_iter();
        let scored = pairs.into_iter().map(|routes| {
            let own: Vec<f32> = scores
                .by_ref()
                .take(routes.len() * self.relations)
                .collect();
            (routes, own)
        });
        Ok(scored
            .filter(|(_, scores)| scores.iter().any(|&score| score >= self.gate))
            .collect())
    }

    /// A bridge's effect is how far the probabilities of its path fall without it.
    fn mask(
        &self,
        case: &Case,
        routes: &mut [Route],
        local: &[f32],
        masking: Masking,
    ) -> Result<()> {
        let units: Vec<(usize, usize)> = routes
            .iter()
            .enumerate()
            .flat_map(|(path, route)| (0..route.bridges.len()).map(move |bridge| (path, bridge)))
            .collect();
        let count = (masking.share * units.len() as f32) as usize;
        if count == 0 {
            return Ok(());
        }
        let without = |&(path, bridge): &(usize, usize)| {
            let mut route = routes[path].clone();
            route.bridges.remove(bridge);
            route
        };
        let treated: Vec<Route> = units.iter().map(without).collect();
        let treated = self.local(case, &treated.iter().collect::<Vec<_>>())?;
        let mut random = random::stream(
            0,
            &format!("{:?} {:?}", routes[0].head.entity, routes[0].tail.entity),
        );
        let effect = |(&(path, bridge), after): (&(usize, usize), &[f32])| {
            let falls = local[path * self.relations..]
                .iter()
                .zip(after)
                .map(|(&before, &after)| (sigmoid(before) - sigmoid(after)).max(0.0));
            (
                if masking.at_random {
                    random.random()
                } else {
                    falls.sum::<f32>()
                },
                path,
                routes[path].bridges[bridge].entity,
            )
        };
        let mut effects: Vec<_> = units
            .iter()
            .zip(treated.chunks(self.relations))
            .map(effect)
            .collect();
        effects.sort_by(|a, b| a.0.total_cmp(&b.0));
        effects[..count].iter().for_each(|&(_, path, entity)| {
            routes[path]
                .bridges
                .retain(|bridge| bridge.entity != entity)
        });
        Ok(())
    }

    fn answers(
        &self,
        case: &Case,
        pairs: &[(Vec<Route>, Vec<f32>)],
        global: Option<&Graph>,
    ) -> Result<Vec<Answer>> {
        let mut answers = Vec::new();
        let encodings = Encodings::all(&case.encodings);
        let mut answer = |route: &Route, scores: &[f32]| {
            for relation in (0..self.relations).map(RelationId::new) {
                let best = scores
                    .iter()
                    .skip(relation.index())
                    .step_by(self.relations)
                    .fold(f32::MIN, |a, &b| a.max(b));
                let right = || {
                    case.gold.contains(&Triple {
                        head: route.head.entity,
                        tail: route.tail.entity,
                        relation,
                    })
                };
                answers.extend((best > LOWEST_SCORE).then(|| Answer {
                    confidence: sigmoid(best),
                    relation,
                    right: right(),
                }));
            }
        };
        let Some(global) = global else {
            pairs
                .iter()
                .for_each(|(routes, scores)| answer(&routes[0], scores));
            return Ok(answers);
        };
        for (graphs, _) in batches(
            pairs
                .iter()
                .map(|(routes, _)| (PairGraph::new(routes, &encodings), ()))
                .collect(),
        ) {
            let [combined, _] = global.run(global_inputs(&graphs), &encodings)?;
            for (graph, scores) in graphs
                .iter()
                .zip(combined.values.chunks(combined.values.len() / graphs.len()))
            {
                answer(&graph.routes[0], scores);
            }
        }
        Ok(answers)
    }
}
