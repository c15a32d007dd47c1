//! Scores paths for described relations, by comparing their meaning vectors with the relations' vectors.

use super::encoding::{Encoding, Encodings};
use super::evidence::{PathScores, citations};
use super::route::{Route, local_inputs, meaning_input};
use super::{LOWEST_SCORE, Reasoner, ScoredTriple};
use crate::corpus::{RelationId, Triple, WindowId};
use crate::error::Error;
use crate::network::{Array, Input, Port};
use crate::plan::{Bridge, Pair, Path, WindowIndex};
use crate::runtime::Graphs;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// A meaning vector is compared with a relation's vector as this many times their cosine.
pub const COSINE_SCALE: f32 = 20.0;

/// What one path says about its pair, in the space of the relations' vectors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Meaning {
    /// Of length 1.
    pub vector: Vec<f32>,
    /// Added to the path's score for every relation. It is low where the path states none.
    pub offset: f32,
}

impl Meaning {
    pub fn score(&self, relation: &[f32]) -> f32 {
        COSINE_SCALE * dot(&self.vector, relation) + self.offset
    }
}

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The described relations of a job, as the meaning graph takes them.
#[derive(Debug)]
pub(crate) struct DescribedScorer {
    /// A row for each relation.
    pub vectors: Array<f32>,
    /// For each relation, the scale and the shift that put its scores on the scale of LGCR's.
    pub calibrations: Vec<[f32; 2]>,
    /// Added to the score of a path through two windows.
    pub across: f32,
}

impl DescribedScorer {
    /// A row for each route, with a score for each relation. `paths` are the routes' path vectors.
    fn scores(
        &self,
        graphs: &Graphs,
        routes: &[&Route],
        paths: Array<f32>,
        encodings: &Encodings,
    ) -> Result<Vec<f32>, Error> {
        let inputs = meaning_inputs(routes, paths, self.vectors.clone());
        let [Array { mut values, .. }] = graphs.meaning()?.run(inputs, encodings)?;
        for (row, route) in values.chunks_mut(self.calibrations.len()).zip(routes) {
            let across = if route.is_within() { 0.0 } else { self.across };
            for (score, [scale, shift]) in row.iter_mut().zip(&self.calibrations) {
                *score = scale * *score + shift + across;
            }
        }
        Ok(values)
    }
}

fn meaning_inputs(
    routes: &[&Route],
    paths: Array<f32>,
    relations: Array<f32>,
) -> Vec<(Port, Input)> {
    vec![
        meaning_input(routes),
        (Port::Path, Input::Values(paths)),
        (Port::Relations, Input::Values(relations)),
    ]
}

impl Reasoner<'_> {
    /// The triples of described relations that pass the gate. `routes` has those of each pair.
    pub(super) fn score_described(
        &self,
        scorer: &DescribedScorer,
        routes: &[Vec<Route>],
        paths: Array<f32>,
        encodings: &Encodings,
    ) -> Result<Vec<ScoredTriple>, Error> {
        let count = scorer.calibrations.len();
        let all: Vec<&Route> = routes.iter().flatten().collect();
        let scores = scorer.scores(self.graphs, &all, paths, encodings)?;
        let (mut triples, mut rest) = (Vec::new(), &scores[..]);
        for routes in routes {
            let own;
            (own, rest) = rest.split_at(routes.len() * count);
            for relation in 0..count {
                let of_paths = own.iter().copied().skip(relation).step_by(count);
                let score = of_paths.clone().fold(f32::MIN, f32::max);
                if score < self.gate || score <= LOWEST_SCORE {
                    continue;
                }
                // Only the best path and those that state the relation can be cited.
                let citable = routes.iter().zip(of_paths);
                let citable = citable.filter(|&(_, own)| own == score || own > 0.0);
                let paths = citable.map(|(route, score)| {
                    Ok(PathScores {
                        route,
                        combined: score,
                        local: score,
                        without_unit: LOWEST_SCORE,
                        without_bridge: self.key_bridge(scorer, route, relation, encodings)?,
                    })
                });
                let paths = paths.collect::<Result<_, Error>>()?;
                triples.push(ScoredTriple {
                    triple: Triple {
                        head: routes[0].head.entity,
                        tail: routes[0].tail.entity,
                        relation: RelationId::new(self.relations + relation),
                    },
                    score,
                    best_local: score,
                    evidence: citations(self.window_index, encodings, paths),
                });
            }
        }
        Ok(triples)
    }

    /// For a route through two windows, the bridge whose removal lowers the score most, and the score without it.
    fn key_bridge(
        &self,
        scorer: &DescribedScorer,
        route: &Route,
        relation: usize,
        encodings: &Encodings,
    ) -> Result<Option<(Bridge, f32)>, Error> {
        if route.is_within() || route.bridges.is_empty() {
            return Ok(None);
        }
        let bridges = route.strongest_bridges(encodings);
        let without = |bridge: &Bridge| {
            let mut route = route.clone();
            route.bridges.retain(|other| other.entity != bridge.entity);
            route
        };
        let treated: Vec<Route> = bridges.iter().map(without).collect();
        let treated: Vec<&Route> = treated.iter().collect();
        let [_, paths] = self.graphs.local.run(local_inputs(&treated), encodings)?;
        let scores = scorer.scores(self.graphs, &treated, paths, encodings)?;
        let scores = scores.into_iter().skip(relation);
        let scores = bridges
            .into_iter()
            .zip(scores.step_by(scorer.calibrations.len()));
        Ok(scores.min_by(|a, b| a.1.total_cmp(&b.1)))
    }
}

/// For each pair, its meaning on each of its paths. Those must lie within one window each.
pub(crate) fn meanings(
    graphs: &Graphs,
    window_index: &WindowIndex,
    pairs: &[Pair],
) -> Result<Vec<Vec<Meaning>>, Error> {
    let mut visits: Vec<(WindowId, usize)> = (pairs.iter().enumerate())
        .flat_map(|(index, pair)| pair.paths.iter().map(move |path| (path.head, index)))
        .collect();
    visits.sort_unstable();
    let read = |visits: &[(WindowId, usize)]| {
        let window = visits[0].0;
        let encoded = Encoding::batch(&graphs.window, &[window_index.window(window)])?;
        let encodings = Encodings::new([window].into_iter().zip(&encoded));
        // Each pair runs alone, so that its meaning does not depend on which others are asked for.
        let meaning = |&(_, index): &(WindowId, usize)| {
            let pair = Pair {
                paths: vec![Path::within(window)],
                ..pairs[index]
            };
            let routes = Route::all(window_index, &pair);
            let routes: Vec<&Route> = routes.iter().collect();
            let [_, paths] = graphs.local.run(local_inputs(&routes), &encodings)?;
            let origin = Array::with([1, paths.values.len()], []);
            let inputs = meaning_inputs(&routes, paths, origin);
            let [offset, vector] = graphs.meaning()?.run(inputs, &encodings)?;
            let (offset, vector) = (offset.values[0], vector.values);
            Ok((index, Meaning { vector, offset }))
        };
        visits
            .iter()
            .map(meaning)
            .collect::<Result<Vec<_>, Error>>()
    };
    let found = visits.par_chunk_by(|a, b| a.0 == b.0).map(read);
    let mut meanings = vec![Vec::new(); pairs.len()];
    for (index, meaning) in found
        .collect::<Result<Vec<_>, Error>>()?
        .into_iter()
        .flatten()
    {
        meanings[index].push(meaning);
    }
    Ok(meanings)
}
