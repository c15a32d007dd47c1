//! Scores a batch of pairs: every path locally, and the promising pairs on their global graph.

use super::encoding::{Encoding, Encodings};
use super::evidence::{PathScores, citations};
use super::graph::{PairGraph, batches, global_inputs};
use super::route::{Route, local_inputs};
use super::{LOWEST_SCORE, Reasoner, ScoredTriple};
use crate::corpus::{RelationId, Triple, WindowId};
use crate::error::Error;
use crate::network::UNITS;
use crate::plan::Pair;

impl Reasoner<'_> {
    pub(super) fn score(
        &self,
        pairs: &[&Pair],
        encodings: &Encodings,
    ) -> Result<Vec<ScoredTriple>, Error> {
        let routes: Vec<Vec<Route>> = pairs
            .iter()
            .map(|pair| Route::all(self.window_index, pair))
            .collect();
        self.score_routes(&routes, encodings)
    }

    /// A joint model encodes each path for itself.
    pub(super) fn score_jointly(
        &self,
        pairs: &[&Pair],
        most_tokens: usize,
    ) -> Result<Vec<ScoredTriple>, Error> {
        let mut routes: Vec<Vec<Route>> = pairs
            .iter()
            .map(|pair| Route::all(self.window_index, pair))
            .collect();
        let mut encodings = Vec::new();
        for route in routes.iter_mut().flatten() {
            route.table = Some(WindowId::new(encodings.len()));

            encodings.push(Encoding::joint(
                &self.graphs.window,
                self.window_index,
                route,
                most_tokens,
            )?);
        }
        self.score_routes(&routes, &Encodings::all(&encodings))
    }

    fn score_routes(
        &self,
        routes: &[Vec<Route>],
        encodings: &Encodings,
    ) -> Result<Vec<ScoredTriple>, Error> {
        let all: Vec<&Route> = routes.iter().flatten().collect();
        let (local, mut statements) = match self.described {
            Some(described) => {
                let [local, paths] = self.graphs.local.run(local_inputs(&all), encodings)?;
                (
                    local,
                    self.score_described(described, routes, paths, encodings)?,
                )
            }
            None => {
                let [local] = self.graphs.local.run(local_inputs(&all), encodings)?;
                (local, Vec::new())
            }
        };
        if local.shape != [all.len(), self.relations] {
            return Err(Error::Inference(
                "the graphs score other relations than the manifest lists".into(),
            ));
        }
        let (mut promising, mut rest) = (Vec::new(), &local.values[..]);
        for routes in routes {
            let local;
            (local, rest) = rest.split_at(routes.len() * self.relations);
            if local.iter().any(|&score| score >= self.gate) {
                promising.push((PairGraph::new(routes, encodings), local));
            }
        }
        for (graphs, locals) in batches(promising) {
            let [combined, treated] = self.graphs.global.run(global_inputs(&graphs), encodings)?;
            let size = locals[0].len();
            let outputs = combined
                .values
                .chunks(size)
                .zip(treated.values.chunks(UNITS * size));
            for ((graph, local), (combined, treated)) in graphs.iter().zip(locals).zip(outputs) {
                let scores = Scores {
                    graph,
                    relations: self.relations,
                    local,
                    combined,
                    treated,
                };
                statements.extend(
                    (0..self.relations)
                        .filter_map(|relation| self.statement(&scores, relation, encodings)),
                );
            }
        }
        Ok(statements)
    }

    fn statement(
        &self,
        scores: &Scores,
        relation: usize,
        encodings: &Encodings,
    ) -> Option<ScoredTriple> {
        let best = |scores: &[f32]| {
            scores
                .iter()
                .skip(relation)
                .step_by(self.relations)
                .fold(f32::MIN, |a, &b| a.max(b))
        };
        // Equation 17 ends with the maximum over paths.
        let score = best(scores.combined);
        let Route { head, tail, .. } = scores.graph.routes[0];
        (score > LOWEST_SCORE).then(|| {
            let paths = (0..scores.graph.routes.len()).map(|path| scores.of(path, relation));
            ScoredTriple {
                triple: Triple {
                    head: head.entity,
                    tail: tail.entity,
                    relation: RelationId::new(relation),
                },
                score,
                best_local: scores.local.iter().copied().fold(f32::MIN, f32::max),
                evidence: citations(self.window_index, encodings, paths.collect()),
            }
        })
    }
}

/// The graphs' outputs for one pair.
struct Scores<'a> {
    graph: &'a PairGraph<'a>,
    relations: usize,
    local: &'a [f32],
    combined: &'a [f32],
    treated: &'a [f32],
}

impl Scores<'_> {
    fn of(&self, path: usize, relation: usize) -> PathScores<'_> {
        let at = path * self.relations + relation;
        let without = |unit: usize| self.treated[unit * self.local.len() + at];
        let bridges = self.graph.bridges[path]
            .iter()
            .zip(3..)
            .map(|(&bridge, unit)| (bridge, without(unit)));
        PathScores {
            route: &self.graph.routes[path],
            combined: self.combined[at],
            local: self.local[at],
            without_unit: (0..3).map(without).fold(f32::MAX, f32::min),
            without_bridge: bridges.min_by(|a, b| a.1.total_cmp(&b.1)),
        }
    }
}
