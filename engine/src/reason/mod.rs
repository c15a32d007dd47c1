//! The reason stage: scores the paths of each pair with LGCR (Wu et al. 2023). The entry point is
//! [`Reasoner`].
//!
//! Each window is encoded once, into a table of vectors. A pair whose only path is one window is
//! scored at once. The other pairs are *waiting*: they are scored after all windows are encoded,
//! and until then only the table rows that they need are kept, in an [`EncodingSpool`].
//!
//! Every path gets a *local* score for each relation. A pair whose best local score reaches the
//! *gate* is scored again on its *global* graph, which joins all of its paths.

pub mod described;
pub mod encoding;
mod evidence;
pub mod graph;
pub mod joint;
pub mod route;
mod row_request;
mod score;
mod score_cache;
mod spool;

pub use crate::scored_triple::{Citation, LOWEST_SCORE, ScoredTriple};
pub use encoding::EncodingCache;
pub use row_request::RowRequest;
pub use score::GatedPair;
pub use score_cache::ScoreCache;
pub use spool::EncodingSpool;

use crate::corpus::WindowId;
use crate::error::Error;
use crate::model::sha256;
use crate::plan::{Pair, Window, WindowIndex};
use crate::progress::{Progress, Stage};
use crate::runtime::Graphs;
use described::DescribedScorer;
use encoding::{Encoding, Encodings};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;

/// How many pairs go through the local graph together.
const BATCH: usize = 512;
const JOINT_BATCH: usize = 8;

/// Runs LGCR on the pairs of one window index.
pub struct Reasoner<'a> {
    pub window_index: &'a WindowIndex,
    pub graphs: &'a Graphs,
    /// How many relations the model was trained with. Described relations are numbered after them.
    pub relations: usize,
    pub(crate) described: Option<&'a DescribedScorer>,
    pub gate: f32,
    /// Identifies the release, the model, the gate and the device. It is part of every cache key.
    pub setup: String,
    pub vector_budget: usize,
    /// For a joint model, the most tokens that it reads at once.
    pub joint: Option<usize>,
    pub encoding_cache: Option<&'a dyn EncodingCache>,
    pub progress: &'a dyn Progress,
}

/// The work on one window: the pairs to score in it, and the rows to keep for waiting pairs.
struct WindowTask<'a> {
    window: WindowId,
    pairs: Vec<&'a Pair>,
    row_request: Option<&'a RowRequest>,
}

/// Sorts the pairs so that those with the same paths are next to each other.
pub(crate) fn by_paths(pairs: &[Pair]) -> Vec<&Pair> {
    let mut pairs: Vec<&Pair> = pairs.iter().collect();
    pairs.par_sort_by_cached_key(|pair| (pair.paths[0], FxBuildHasher.hash_one(&pair.paths)));
    pairs
}

impl Reasoner<'_> {
    /// The scored triples of `pairs`, ordered by triple, and the score cache for the next run.
    pub fn score_pairs(
        &self,
        pairs: &[Pair],
        score_cache: &ScoreCache,
    ) -> Result<(Vec<ScoredTriple>, ScoreCache), Error> {
        let pairs = by_paths(pairs);
        let described = sha256(format!("{:?}", self.described).as_bytes());
        let setup = format!("{} {described}", self.setup);
        let groups = score_cache::groups(self.window_index, &pairs, &setup);
        let new = groups
            .iter()
            .filter(|group| !group.is_in(score_cache))
            .flat_map(|group| group.pairs);
        let (alone, waiting): (Vec<&Pair>, Vec<&Pair>) =
            new.partition(|pair| pair.sole_window().is_some());
        if let Some(encoding_cache) = self.encoding_cache {
            let key = |window: &Window| score_cache::cache_key(window, &self.setup);
            encoding_cache.keep_only(
                &self
                    .window_index
                    .windows()
                    .par_iter()
                    .map(key)
                    .collect::<Vec<_>>(),
            );
        }
        let rows = RowRequest::all(self.window_index, &waiting);
        let (mut scored_triples, spool) = self.encode(&alone, &rows)?;
        scored_triples.extend(self.score_waiting(&waiting, &spool)?);
        scored_triples.par_extend(
            groups
                .par_iter()
                .flat_map_iter(|group| group.cached_triples(score_cache)),
        );
        scored_triples.par_sort_unstable_by_key(|scored_triple| scored_triple.triple);
        let score_cache = score_cache::build(&groups, &scored_triples);
        Ok((scored_triples, score_cache))
    }

    /// Encodes the windows. Returns the scored triples of `pairs`, which have one window each, and
    /// a spool with the rows of `row_requests`.
    #[tracing::instrument(name = "encode", skip_all, fields(pairs = pairs.len()))]
    pub fn encode(
        &self,
        pairs: &[&Pair],
        row_requests: &[RowRequest],
    ) -> Result<(Vec<ScoredTriple>, EncodingSpool), Error> {
        let windows = self.window_index.windows().len();
        let spool = EncodingSpool::new(windows, self.vector_budget);
        if self.joint.is_some() {
            return Ok((self.score_waiting(pairs, &spool)?, spool));
        }
        let mut work: Vec<WindowTask> = (0..windows)
            .map(|index| WindowTask {
                window: WindowId::new(index),
                pairs: Vec::new(),
                row_request: None,
            })
            .collect();
        for &pair in pairs {
            work[pair.paths[0].head.index()].pairs.push(pair);
        }
        for row_request in row_requests {
            work[row_request.window.index()].row_request = Some(row_request);
        }
        work.retain(|work| !work.pairs.is_empty() || work.row_request.is_some());
        self.progress.begin(Stage::Encode, work.len());
        let batches = self.graphs.batching.divide(&mut work, |work| {
            self.window_index.window(work.window).tokens.len()
        });
        let read = batches.into_par_iter().with_max_len(1).map(|batch| {
            self.progress.advance(batch.len())?;
            self.encode_batch(batch, &spool)
        });
        let scored_triples = read.collect::<Result<Vec<_>, Error>>()?;
        Ok((scored_triples.into_iter().flatten().collect(), spool))
    }

    /// Scores waiting pairs from the rows in the spool. A joint model has no rows there, and
    /// encodes each path now.
    #[tracing::instrument(name = "reason", skip_all, fields(pairs = pairs.len()))]
    pub fn score_waiting(
        &self,
        pairs: &[&Pair],
        spool: &EncodingSpool,
    ) -> Result<Vec<ScoredTriple>, Error> {
        if let Some(most_tokens) = self.joint {
            self.progress.begin(Stage::Encode, pairs.len());
            return self.in_batches(pairs, JOINT_BATCH, |pairs| {
                self.score_jointly(pairs, most_tokens)
            });
        }
        self.progress.begin(Stage::Reason, pairs.len());
        self.in_batches(pairs, BATCH, |pairs| {
            let windows: FxHashSet<_> = pairs.iter().flat_map(|pair| pair.windows()).collect();
            let held = windows
                .into_iter()
                .filter_map(|window| Some(spool.get(window)?.map(|encoding| (window, encoding))));
            let held = held.collect::<Result<Vec<_>, Error>>()?;
            self.score(
                pairs,
                &Encodings::new(held.iter().map(|(window, encoding)| (*window, &**encoding))),
            )
        })
    }

    fn in_batches(
        &self,
        pairs: &[&Pair],
        size: usize,
        score: impl Fn(&[&Pair]) -> Result<Vec<ScoredTriple>, Error> + Sync,
    ) -> Result<Vec<ScoredTriple>, Error> {
        let scored = pairs.par_chunks(size).with_max_len(1).map(|pairs| {
            self.progress.advance(pairs.len())?;
            score(pairs)
        });
        let scored = scored.collect::<Result<Vec<_>, Error>>()?;
        Ok(scored.into_iter().flatten().collect())
    }

    /// Encodes a batch of windows and scores their own pairs. The rows that waiting pairs need go
    /// to the spool.
    fn encode_batch(
        &self,
        batch: &[WindowTask],
        spool: &EncodingSpool,
    ) -> Result<Vec<ScoredTriple>, Error> {
        let window = |work: &WindowTask| self.window_index.window(work.window);
        let key = |work: &WindowTask| score_cache::cache_key(window(work), &self.setup);
        let cached = |work: &WindowTask| {
            let row_request = work.row_request.filter(|_| work.pairs.is_empty())?;
            let encoding = self.encoding_cache?.get(&key(work))?;
            encoding.has_rows(&row_request.rows).then_some(encoding)
        };
        let mut uncached = Vec::new();
        for work in batch {
            match cached(work) {
                Some(encoding) => spool.put(work.window, encoding)?,
                None => uncached.push(work),
            }
        }
        let windows: Vec<&Window> = uncached.iter().map(|work| window(work)).collect();
        let encode = |windows: &[&Window]| Encoding::batch(&self.graphs.window, windows);
        let encoded = self
            .graphs
            .batching
            .run(&windows, |window| window.tokens.len(), encode)?;
        let encodings = Encodings::new(uncached.iter().map(|work| work.window).zip(&encoded));
        let pairs: Vec<&Pair> = uncached
            .iter()
            .flat_map(|work| &work.pairs)
            .copied()
            .collect();
        let mut scored_triples = Vec::new();
        for pairs in pairs.chunks(BATCH) {
            scored_triples.extend(self.score(pairs, &encodings)?);
        }
        for (work, encoding) in uncached.iter().zip(&encoded) {
            if let Some(row_request) = work.row_request {
                let kept = encoding.with_only_rows(&row_request.rows);
                self.encoding_cache
                    .inspect(|encoding_cache| encoding_cache.put(&key(work), &kept));
                spool.put(work.window, kept)?;
            }
        }
        Ok(scored_triples)
    }
}
