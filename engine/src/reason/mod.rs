//! The reason stage: LGCR on the paths of each pair.
//!
//! Each window is encoded once. A pair that has one window as its only path is scored there and
//! then. The others wait until all windows are encoded, and only the rows that they read are kept.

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
pub mod table;

pub use encoding::EncodingCache;
pub use evidence::Citation;
pub use row_request::RowRequest;
pub use score::GatedPair;
pub use score_cache::ScoreCache;
pub use spool::EncodingSpool;

use crate::corpus::{Triple, WindowId};
use crate::error::Error;
use crate::model::sha256;
use crate::plan::{Pair, Setting, Window, WindowIndex};
use crate::progress::{Progress, Stage};
use crate::runtime::Graphs;
use described::DescribedScorer;
use encoding::{Encoding, Encodings};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};
use std::hash::BuildHasher;

/// Scores at or below this are not kept, and count as this.
pub const LOWEST_SCORE: f32 = -4.0;
/// The pairs that go through the local graph together.
const BATCH: usize = 512;
const JOINT_BATCH: usize = 8;

/// What LGCR read in the text: a triple with its score, which is a logit, and its evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScoredTriple {
    pub triple: Triple,
    pub score: f32,
    /// The pair's best local score for any relation, which the gate is compared with.
    pub best_local: f32,
    pub evidence: Vec<Citation>,
}

impl ScoredTriple {
    /// Only a path through two windows has a bridge to cite.
    pub fn setting(&self) -> Setting {
        match self
            .evidence
            .iter()
            .any(|citation| citation.bridge.is_some())
        {
            true => Setting::Across,
            false => Setting::Within,
        }
    }
}

/// Runs LGCR on the pairs of one window index.
pub struct Reasoner<'a> {
    pub window_index: &'a WindowIndex,
    pub graphs: &'a Graphs,
    /// How many relations the model has columns for. The described ones are numbered after them.
    pub relations: usize,
    pub(crate) described: Option<&'a DescribedScorer>,
    pub gate: f32,
    /// Stands for the model and how it is run.
    pub setup: String,
    pub vector_budget: usize,
    /// For a joint model, the tokens that it reads at once.
    pub joint: Option<usize>,
    pub encoding_cache: Option<&'a dyn EncodingCache>,
    pub progress: &'a dyn Progress,
}

/// What is wanted of one window.
struct Work<'a> {
    window: WindowId,
    pairs: Vec<&'a Pair>,
    order: Option<&'a RowRequest>,
}

/// An order in which pairs with the same paths are together.
pub(crate) fn by_paths(pairs: &[Pair]) -> Vec<&Pair> {
    let mut pairs: Vec<&Pair> = pairs.iter().collect();
    pairs.par_sort_by_cached_key(|pair| (pair.paths[0], FxBuildHasher.hash_one(&pair.paths)));
    pairs
}

impl Reasoner<'_> {
    /// The statements about `pairs`, ordered by triple, and the score cache for the next run.
    pub fn statements(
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
        let (mut statements, spool) = self.encode(&alone, &rows)?;
        statements.extend(self.score_waiting(&waiting, &spool)?);
        statements.par_extend(
            groups
                .par_iter()
                .flat_map_iter(|group| group.recall(score_cache)),
        );
        statements.par_sort_unstable_by_key(|statement| statement.triple);
        let score_cache = score_cache::remember(&groups, &statements);
        Ok((statements, score_cache))
    }

    /// The statements about `pairs`, which have one window each, and the rows of `orders`.
    #[tracing::instrument(name = "encode", skip_all, fields(pairs = pairs.len()))]
    pub fn encode(
        &self,
        pairs: &[&Pair],
        orders: &[RowRequest],
    ) -> Result<(Vec<ScoredTriple>, EncodingSpool), Error> {
        let windows = self.window_index.windows().len();
        let spool = EncodingSpool::new(windows, self.vector_budget);
        if self.joint.is_some() {
            return Ok((self.score_waiting(pairs, &spool)?, spool));
        }
        let mut work: Vec<Work> = (0..windows)
            .map(|index| Work {
                window: WindowId::new(index),
                pairs: Vec::new(),
                order: None,
            })
            .collect();
        for &pair in pairs {
            work[pair.paths[0].head.index()].pairs.push(pair);
        }
        for order in orders {
            work[order.window.index()].order = Some(order);
        }
        work.retain(|work| !work.pairs.is_empty() || work.order.is_some());
        self.progress.begin(Stage::Encode, work.len());
        let batches = self.graphs.batching.divide(&mut work, |work| {
            self.window_index.window(work.window).tokens.len()
        });
        let read = batches.into_par_iter().with_max_len(1).map(|batch| {
            self.progress.advance(batch.len())?;
            self.visit(batch, &spool)
        });
        let statements = read.collect::<Result<Vec<_>, Error>>()?;
        Ok((statements.into_iter().flatten().collect(), spool))
    }

    /// A joint model has nothing in the spool, and encodes each path now.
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

    /// The statements about the windows' own pairs. What the waiting pairs need goes to the spool.
    fn visit(&self, batch: &[Work], spool: &EncodingSpool) -> Result<Vec<ScoredTriple>, Error> {
        let window = |work: &Work| self.window_index.window(work.window);
        let key = |work: &Work| score_cache::cache_key(window(work), &self.setup);
        let shelved = |work: &Work| {
            let order = work.order.filter(|_| work.pairs.is_empty())?;
            let encoding = self.encoding_cache?.get(&key(work))?;
            encoding.has_kept(&order.rows).then_some(encoding)
        };
        let mut fresh = Vec::new();
        for work in batch {
            match shelved(work) {
                Some(encoding) => spool.put(work.window, encoding)?,
                None => fresh.push(work),
            }
        }
        let windows: Vec<&Window> = fresh.iter().map(|work| window(work)).collect();
        let encode = |windows: &[&Window]| Encoding::batch(&self.graphs.window, windows);
        let encoded = self
            .graphs
            .batching
            .run(&windows, |window| window.tokens.len(), encode)?;
        let encodings = Encodings::new(fresh.iter().map(|work| work.window).zip(&encoded));
        let pairs: Vec<&Pair> = fresh.iter().flat_map(|work| &work.pairs).copied().collect();
        let mut statements = Vec::new();
        for pairs in pairs.chunks(BATCH) {
            statements.extend(self.score(pairs, &encodings)?);
        }
        for (work, encoding) in fresh.iter().zip(&encoded) {
            if let Some(order) = work.order {
                let kept = encoding.keeping(&order.rows);
                self.encoding_cache
                    .inspect(|encoding_cache| encoding_cache.put(&key(work), &kept));
                spool.put(work.window, kept)?;
            }
        }
        Ok(statements)
    }
}
