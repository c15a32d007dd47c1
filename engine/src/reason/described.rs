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
/// A score falls by this many times the logarithm of its share in a softmax with its rivals.
const RIVALRY: f32 = 2.0;
/// Other relations lower a score by no more than this, because several may hold for one pair.
const MOST_RIVAL_PENALTY: f32 = 3.0;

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
    /// For each relation, what is added to its scores so that 0 is a confidence of one half.
    pub levels: Vec<f32>,
    /// For each relation, the others whose descriptions are unlike its own.
    pub rivals: Vec<Vec<usize>>,
    /// These put the scores on the scale of LGCR's.
    pub scale: f32,
    pub shift: f32,
}

impl DescribedScorer {
    pub fn relations(&self) -> usize {
        self.levels.len()
    }

    /// A row for each route, with a score for each relation by itself. `paths` are the routes' path vectors.
    fn plain_scores(
        &self,
        graphs: &Graphs,
        routes: &[&Route],
        paths: Array<f32>,
        encodings: &Encodings,
    ) -> Result<Vec<f32>, Error> {
        let inputs = meaning_inputs(routes, paths, self.vectors.clone());
        let [Array { mut values, .. }] = graphs.meaning()?.run(inputs, encodings)?;
        for (score, level) in values.iter_mut().zip(self.levels.iter().cycle()) {
            *score += level;
        }
        Ok(values)
    }

    /// The same for routes that the local graph has not run on yet.
    fn plain_scores_of(
        &self,
        graphs: &Graphs,
        routes: &[Route],
        encodings: &Encodings,
    ) -> Result<Vec<f32>, Error> {
        if routes.is_empty() {
            return Ok(Vec::new());
        }
        let routes: Vec<&Route> = routes.iter().collect();
        let [_, paths] = graphs.local.run(local_inputs(&routes), encodings)?;
        self.plain_scores(graphs, &routes, paths, encodings)
    }

    fn on_lgcr_scale(&self, plain: f32) -> f32 {
        self.scale * plain + self.shift
    }

    /// A relation's score on a path, lowered where a rival or the reversed pair fits the path as well or
    /// better. `row` and `reversed` have the plain scores of all relations.
    fn contested(&self, relation: usize, row: &[f32], reversed: Option<&[f32]>) -> f32 {
        let own = row[relation];
        let penalty = |odds: f32| RIVALRY * odds.ln_1p();
        let rivals = self.rivals[relation]
            .iter()
            .map(|&rival| (row[rival] - own).exp());
        let reversed = reversed.map_or(0.0, |row| (row[relation] - own).exp());
        self.on_lgcr_scale(own - penalty(rivals.sum()).min(MOST_RIVAL_PENALTY) - penalty(reversed))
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
        let count = scorer.relations();
        let all: Vec<&Route> = routes.iter().flatten().collect();
        let scores = self.described_scores(scorer, &all, paths, encodings)?;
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

    /// A row for each route, with a score for each relation. A score that cannot pass the gate is not exact.
    fn described_scores(
        &self,
        scorer: &DescribedScorer,
        routes: &[&Route],
        paths: Array<f32>,
        encodings: &Encodings,
    ) -> Result<Vec<f32>, Error> {
        let count = scorer.relations();
        let plain = scorer.plain_scores(self.graphs, routes, paths, encodings)?;
        let may_pass = |&plain: &f32| scorer.on_lgcr_scale(plain) >= self.gate;
        let rows = || routes.iter().zip(plain.chunks(count));
        let is_reversed =
            |(route, row): &(&&Route, &[f32])| route.is_within() && row.iter().any(may_pass);
        let reversed: Vec<Route> = rows()
            .filter(is_reversed)
            .map(|(route, _)| route.reversed())
            .collect();
        let reversed = scorer.plain_scores_of(self.graphs, &reversed, encodings)?;
        let mut reversed = reversed.chunks(count);
        let mut scores = Vec::with_capacity(plain.len());
        for (route, row) in rows() {
            let reversed = is_reversed(&(route, row))
                .then(|| reversed.next())
                .flatten();
            scores.extend((0..count).map(|relation| match may_pass(&row[relation]) {
                true => scorer.contested(relation, row, reversed),
                false => LOWEST_SCORE,
            }));
        }
        Ok(scores)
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
        let scores = scorer.plain_scores_of(self.graphs, &treated, encodings)?;
        let scores = scores
            .chunks(scorer.relations())
            .map(|row| scorer.contested(relation, row, None));
        let scores = bridges.into_iter().zip(scores);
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

#[cfg(test)]
mod tests {
    use super::*;

    /// The first two relations are alike, and the third is a rival of both.
    fn scorer() -> DescribedScorer {
        DescribedScorer {
            vectors: Array::with([3, 1], []),
            levels: vec![0.0; 3],
            rivals: vec![vec![2], vec![2], vec![0, 1]],
            scale: 1.0,
            shift: 0.0,
        }
    }

    #[test]
    fn only_an_unlike_relation_lowers_a_score_and_never_past_the_cap() {
        assert!((scorer().contested(0, &[1.0, 9.0, -30.0], None) - 1.0).abs() < 1e-4);
        assert_eq!(
            scorer().contested(0, &[1.0, -30.0, 200.0], None),
            1.0 - MOST_RIVAL_PENALTY
        );
    }

    #[test]
    fn a_symmetric_relation_loses_little_to_its_reversed_pair_and_a_backward_one_much() {
        let row = [4.0, -30.0, -30.0];
        let score = |reversed| scorer().contested(0, &row, Some(&[reversed, -30.0, -30.0]));
        assert!((score(4.0) - (4.0 - RIVALRY * 2.0_f32.ln())).abs() < 1e-4);
        assert!(score(8.0) < LOWEST_SCORE);
    }
}
