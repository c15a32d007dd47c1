//! Encodes a set of pairs once, and scores it with the engine under each condition of an experiment.

use super::masking::Masking;
use crate::evaluation::Evaluation;
use crate::metrics::{Answer, Predictions};
use anyhow::{Context, Result};
use rayon::prelude::*;
use relweave_engine::corpus::{RelationId, Triple};
use relweave_engine::plan::{Pair, Path, WindowIndex};
use relweave_engine::reason::Reasoner;
use relweave_engine::reason::encoding::{Encoding, Encodings};
use relweave_engine::reason::route::Route;
use relweave_engine::{Engine, Request, sigmoid};
use std::collections::BTreeSet;
use std::sync::Arc;

const BATCH: usize = 128;

/// Pairs with their encoded windows and their true triples.
pub struct EncodedPairs<'a> {
    /// The model that encodes, scores locally and gates, whichever global graph is tried.
    engine: &'a Engine,
    window_index: Arc<WindowIndex>,
    encodings: Vec<Encoding>,
    /// Each pair, with the irrelevant paths that may be added to it.
    pairs: Vec<(Pair, Vec<Path>)>,
    gold: BTreeSet<Triple>,
}

/// How the pairs are scored.
#[derive(Clone, Copy, Default)]
pub struct Condition<'a> {
    /// The model whose global graph is used. With `None`, the local scores are final.
    pub global: Option<&'a Engine>,
    /// How many irrelevant paths are added to each pair.
    pub added_paths: usize,
    pub masking: Option<Masking>,
}

fn reasoner<'a>(engine: &'a Engine, window_index: &'a WindowIndex) -> Result<Reasoner<'a>> {
    engine
        .reasoner(window_index, &Request::default(), &())
        .context("the model has only rules")
}

impl<'a> EncodedPairs<'a> {
    pub fn new(
        engine: &'a Engine,
        window_index: Arc<WindowIndex>,
        pairs: Vec<(Pair, Vec<Path>)>,
        gold: BTreeSet<Triple>,
    ) -> Result<Self> {
        let graph = &reasoner(engine, &window_index)?.graphs.window;
        let encodings = window_index
            .windows()
            .par_iter()
            .map(|window| Encoding::batch(graph, &[window]));
        Ok(Self {
            engine,
            encodings: encodings.collect::<Result<Vec<_>, _>>()?.concat(),
            window_index,
            pairs,
            gold,
        })
    }

    /// The pairs that an evaluation reads, with no irrelevant paths.
    pub fn of(engine: &'a Engine, evaluation: &Evaluation) -> Result<Self> {
        let pairs = evaluation.questions.as_ref().map_or_else(
            || evaluation.window_index.chosen_pairs(),
            |questions| evaluation.window_index.asked_pairs(questions, false),
        );
        Self::new(
            engine,
            evaluation.window_index.clone(),
            pairs.into_iter().map(|pair| (pair, Vec::new())).collect(),
            evaluation.gold.clone(),
        )
    }

    /// The relation of each true triple.
    pub fn gold_relations(&self) -> impl Iterator<Item = RelationId> {
        self.gold.iter().map(|fact| fact.relation)
    }

    pub fn predictions(&self, condition: Condition) -> Result<Predictions> {
        let gold = self.gold_relations().collect();
        Ok(Predictions::new(
            String::new(),
            0.5,
            self.answers(condition)?,
            gold,
        ))
    }

    pub fn answers(&self, condition: Condition) -> Result<Vec<Answer>> {
        let batches = self.pairs.par_chunks(BATCH);
        let scored = batches.map(|pairs| self.score(pairs, condition));
        let scored = scored.collect::<Result<Vec<_>>>()?;
        let answer = |(triple, score): (Triple, f32)| Answer {
            confidence: sigmoid(score),
            relation: triple.relation,
            right: self.gold.contains(&triple),
        };
        Ok(scored.into_iter().flatten().map(answer).collect())
    }

    fn score(
        &self,
        pairs: &[(Pair, Vec<Path>)],
        condition: Condition,
    ) -> Result<Vec<(Triple, f32)>> {
        let routes = pairs.iter().map(|(pair, irrelevant)| {
            let added = irrelevant.iter().take(condition.added_paths);
            let paths = pair.paths.iter().chain(added).copied().collect();
            Route::all(&self.window_index, &Pair { paths, ..*pair })
        });
        let encodings = Encodings::all(&self.encodings);
        let local = reasoner(self.engine, &self.window_index)?;
        let routes: Vec<Vec<Route>> = routes.collect();
        let scores = local.score_locally(&Vec::from_iter(routes.iter().flatten()), &encodings)?;
        let mut gated = local.pass_gate(routes, &scores);
        if let Some(masking) = condition.masking {
            for pair in &mut gated {
                masking.apply(pair, &local, &encodings)?;
            }
        }
        let Some(global) = condition.global else {
            let triples = gated.iter().flat_map(|pair| pair.triples(&pair.local));
            return Ok(triples.collect());
        };
        let scored = reasoner(global, &self.window_index)?.score_globally(&gated, &encodings)?;
        let triples = scored.iter().map(|scored| (scored.triple, scored.score));
        Ok(triples.collect())
    }
}
