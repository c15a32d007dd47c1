//! Scores a batch of pairs: every path locally, and the promising pairs on their global graph.

use super::encoding::{Encoding, Encodings};
use super::evidence::{PathScores, citations};
use super::graph::{PairGraph, batches, global_inputs};
use super::route::{Route, local_inputs};
use super::{LOWEST_SCORE, Reasoner, ScoredTriple};
use crate::corpus::{RelationId, Triple, WindowId};
use crate::error::Error;
use crate::network::{Array, UNITS};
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
        self.score_routes(routes, encodings)
    }

    /// Scores pairs with a joint model, which encodes each path separately.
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
        self.score_routes(routes, &Encodings::all(&encodings))
    }

    fn score_routes(
        &self,
        routes: Vec<Vec<Route>>,
        encodings: &Encodings,
    ) -> Result<Vec<ScoredTriple>, Error> {
        let all: Vec<&Route> = routes.iter().flatten().collect();
        let (local, mut scored) = match self.described {
            Some(described) => {
                let [local, paths] = self.graphs.local.run(local_inputs(&all), encodings)?;
                let scored = self.score_described(described, &routes, paths, encodings)?;
                (self.checked(local, all.len())?, scored)
            }
            None => (self.score_locally(&all, encodings)?, Vec::new()),
        };
        scored.extend(self.score_globally(&self.pass_gate(routes, &local), encodings)?);
        Ok(scored)
    }

    /// The local graph's score for each route and relation.
    pub fn score_locally(
        &self,
        routes: &[&Route],
        encodings: &Encodings,
    ) -> Result<Vec<f32>, Error> {
        let [local] = self.graphs.local.run(local_inputs(routes), encodings)?;
        self.checked(local, routes.len())
    }

    /// The local graph's scores, if they have the shape that the manifest implies.
    fn checked(&self, local: Array<f32>, routes: usize) -> Result<Vec<f32>, Error> {
        if local.shape != [routes, self.relations] {
            return Err(Error::Inference(
                "the graphs score other relations than the manifest lists".into(),
            ));
        }
        Ok(local.values)
    }

    /// Given the routes of each pair and their local scores, keeps the pairs that have a score at or
    /// above the gate.
    pub fn pass_gate(&self, pairs: Vec<Vec<Route>>, scores: &[f32]) -> Vec<GatedPair> {
        let (mut passed, mut rest) = (Vec::new(), scores);
        for routes in pairs {
            let local;
            (local, rest) = rest.split_at(routes.len() * self.relations);
            if local.iter().any(|&score| score >= self.gate) {
                let local = local.to_vec();
                passed.push(GatedPair { routes, local });
            }
        }
        passed
    }

    /// Scores each pair on its global graph, and cites the evidence for each triple that is kept.
    pub fn score_globally(
        &self,
        pairs: &[GatedPair],
        encodings: &Encodings,
    ) -> Result<Vec<ScoredTriple>, Error> {
        let graphs = pairs
            .iter()
            .map(|pair| (PairGraph::new(&pair.routes, encodings), pair));
        let mut scored = Vec::new();
        for (graphs, pairs) in batches(graphs.collect()) {
            let [combined, treated] = self.graphs.global.run(global_inputs(&graphs), encodings)?;
            let size = pairs[0].local.len();
            let outputs = combined
                .values
                .chunks(size)
                .zip(treated.values.chunks(UNITS * size));
            for ((graph, pair), (combined, treated)) in graphs.iter().zip(pairs).zip(outputs) {
                let scores = Scores {
                    graph,
                    relations: self.relations,
                    local: &pair.local,
                    combined,
                    treated,
                };
                scored.extend(pair.triples(combined).map(|(triple, score)| {
                    let paths =
                        (0..pair.routes.len()).map(|path| scores.of(path, triple.relation.index()));
                    ScoredTriple {
                        triple,
                        score,
                        best_local: pair.local.iter().copied().fold(f32::MIN, f32::max),
                        evidence: citations(self.window_index, encodings, paths.collect()),
                    }
                }));
            }
        }
        Ok(scored)
    }
}

/// A pair that has passed the gate.
pub struct GatedPair {
    pub routes: Vec<Route>,
    /// The local score for each route and relation.
    pub local: Vec<f32>,
}

impl GatedPair {
    /// Given a score for each route and relation, the triples whose score is above [`LOWEST_SCORE`].
    /// A triple's score is the maximum over the routes, as equation 17 ends.
    pub fn triples(&self, scores: &[f32]) -> impl Iterator<Item = (Triple, f32)> {
        let relations = scores.len() / self.routes.len();
        let Route { head, tail, .. } = self.routes[0];
        (0..relations).filter_map(move |relation| {
            let of_routes = scores.iter().skip(relation).step_by(relations);
            let score = of_routes.copied().fold(f32::MIN, f32::max);
            let triple = Triple {
                head: head.entity,
                tail: tail.entity,
                relation: RelationId::new(relation),
            };
            (score > LOWEST_SCORE).then_some((triple, score))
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
