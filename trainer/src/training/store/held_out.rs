//! Finds which of a store's facts its texts could state, and holds some texts out as dev.

use crate::data::Graph;
use crate::evaluation::Evaluation;
use crate::random;
use rand::seq::SliceRandom;
use relweave_engine::corpus::{EntityId, RelationId, Triple, WindowId};
use relweave_engine::plan::{Pair, Path, WindowIndex};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;

/// Dev takes one example in this many, or in the second number while there are few.
const HELD_OUT: [usize; 2] = [10, 5];
const FEW_EXAMPLES: usize = 500;
/// A document goes to one side whole, or a long one in runs of this many windows.
const RUN: usize = 4;
/// Of the pairs that have paths on both sides, dev takes one in this many.
const SHARED: u64 = 4;

/// A store's windows, and the pairs that a job would read in them or that have a verdict.
pub struct Readable {
    pub window_index: WindowIndex,
    /// Ordered by head and tail.
    pairs: Vec<Pair>,
}

pub struct Dev {
    /// For each window.
    pub windows: Vec<bool>,
    /// Training leaves these out, in whichever window they are. So no fact is on both sides.
    pub pairs: FxHashSet<(EntityId, EntityId)>,
}

/// `pairs` and the pairs of `ends`, each once and in order.
pub fn with_pairs(
    mut pairs: Vec<Pair>,
    window_index: &WindowIndex,
    ends: impl Iterator<Item = (EntityId, EntityId)>,
) -> Vec<Pair> {
    pairs.extend(ends.map(|(head, tail)| Pair {
        head,
        tail,
        paths: window_index.retrieve(head, tail),
    }));
    pairs.sort_by_key(|pair| (pair.head, pair.tail));
    pairs.dedup_by_key(|pair| (pair.head, pair.tail));
    pairs
}

impl Readable {
    pub fn new(window_index: WindowIndex, graph: &Graph) -> Self {
        let reviewed = graph.verdicts().map(|triple| (triple.head, triple.tail));
        let pairs = with_pairs(window_index.chosen_pairs(), &window_index, reviewed);
        Self {
            window_index,
            pairs,
        }
    }

    pub fn paths(&self, head: EntityId, tail: EntityId) -> &[Path] {
        let found = self
            .pairs
            .binary_search_by_key(&(head, tail), |pair| (pair.head, pair.tail));
        found.map_or(&[], |index| &self.pairs[index].paths)
    }

    /// Those of `triples` that have a path.
    pub fn among(&self, triples: impl Iterator<Item = Triple>) -> impl Iterator<Item = Triple> {
        triples.filter(|triple| !self.paths(triple.head, triple.tail).is_empty())
    }

    pub fn everything(&self) -> Dev {
        Dev {
            windows: vec![true; self.window_index.windows().len()],
            pairs: self
                .pairs
                .iter()
                .map(|pair| (pair.head, pair.tail))
                .collect(),
        }
    }

    /// For each window, whether it is dev's.
    fn dev_windows(&self, examples: &[Triple], most_windows: usize, seed: u64) -> Vec<bool> {
        let ids: Vec<WindowId> = (0..self.window_index.windows().len())
            .map(WindowId::new)
            .collect();
        let documents = ids.chunk_by(|&a, &b| {
            self.window_index.window(a).document == self.window_index.window(b).document
        });
        let mut runs: Vec<&[WindowId]> =
            documents.flat_map(|windows| windows.chunks(RUN)).collect();
        runs.shuffle(&mut random::stream(seed, "dev"));
        let mut shares = vec![0.0; ids.len()];
        for paths in examples
            .iter()
            .map(|example| self.paths(example.head, example.tail))
        {
            paths
                .iter()
                .for_each(|path| shares[path.head.index()] += 1.0 / paths.len() as f32);
        }
        let mut wanted =
            examples.len() as f32 / HELD_OUT[usize::from(examples.len() < FEW_EXAMPLES)] as f32;
        let mut windows = vec![false; ids.len()];
        let mut taken = 0;
        while wanted > 0.0
            && taken < most_windows
            && let Some(run) = runs.pop()
        {
            // In a large store with few examples, runs that have none would fill dev.
            if 2 * taken >= most_windows && run.iter().all(|window| shares[window.index()] == 0.0) {
                continue;
            }
            for window in run {
                windows[window.index()] = true;
                wanted -= shares[window.index()];
                taken += 1;
            }
        }
        windows
    }

    pub fn hold_out(&self, examples: &[Triple], most_windows: usize, seed: u64) -> Dev {
        let windows = self.dev_windows(examples, most_windows, seed);
        let is_dev = |pair: &&Pair| {
            let on = |side: bool| {
                pair.paths.iter().any(|path| {
                    windows[path.head.index()] == side && windows[path.tail.index()] == side
                })
            };
            on(true)
                && (!on(false)
                    || FxBuildHasher
                        .hash_one((pair.head.min(pair.tail), pair.head.max(pair.tail)))
                        .is_multiple_of(SHARED))
        };
        Dev {
            pairs: self
                .pairs
                .iter()
                .filter(is_dev)
                .map(|pair| (pair.head, pair.tail))
                .collect(),
            windows,
        }
    }

    /// Of the `surveyed` relations, every answer that the graph lacks counts as wrong. Of the others,
    /// only those with a verdict count.
    pub fn evaluation(
        &self,
        name: &str,
        graph: &Arc<Graph>,
        dev: &Dev,
        surveyed: BTreeSet<RelationId>,
    ) -> Evaluation {
        let windows = self
            .window_index
            .windows()
            .iter()
            .zip(&dev.windows)
            .filter(|(_, is_dev)| **is_dev);
        let window_index = WindowIndex::new(
            windows.map(|(window, _)| window.clone()).collect(),
            &graph.corpus().entities,
        );
        let own = graph.clone();
        let pairs = dev.pairs.clone();
        let judges = move |triple: Triple| {
            let has_verdict = own.accepted.contains(&triple) || own.rejected.contains(&triple);
            pairs.contains(&(triple.head, triple.tail))
                && own.admits(triple)
                && (has_verdict || surveyed.contains(&triple.relation))
        };
        let gold = self
            .among(graph.facts())
            .filter(|&fact| judges(fact))
            .collect();
        Evaluation {
            judges: Box::new(judges),
            ..Evaluation::new(name, window_index, gold)
        }
    }
}
