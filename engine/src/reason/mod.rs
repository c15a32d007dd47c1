//! The reason stage: LGCR on the paths of each pair.
//!
//! Each window is encoded once. A pair that has one window as its only path is scored there and
//! then. The others wait until all windows are encoded, and only the rows that they read are kept.

mod depot;
pub mod encoding;
mod evidence;
pub mod graph;
pub mod joint;
mod memo;
pub mod route;
mod score;
pub mod table;

pub use encoding::Shelf;
pub use evidence::Citation;
pub use memo::Memo;

use crate::corpus::{Triple, WindowId};
use crate::error::Error;
use crate::plan::{Atlas, Pair, Window};
use crate::progress::{Progress, Stage};
use crate::runtime::Graphs;
use depot::Depot;
use encoding::{Encoding, Encodings};
use rayon::prelude::*;
use route::Route;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use table::Cell;

/// Scores at or below this are not kept, and count as this.
pub const LOWEST_SCORE: f32 = -4.0;
/// The pairs that go through the local graph together.
const BATCH: usize = 512;
const JOINT_BATCH: usize = 8;

/// What LGCR read in the text: a triple with its score, which is a logit, and its evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    pub triple: Triple,
    pub score: f32,
    /// The pair's best local score for any relation, which the gate is compared with.
    pub best_local: f32,
    pub evidence: Vec<Citation>,
}

pub(crate) struct Reasoner<'a> {
    pub atlas: &'a Atlas,
    pub graphs: &'a Graphs,
    pub relations: usize,
    pub gate: f32,
    pub vector_budget: usize,
    /// For a joint model, the tokens that it reads at once.
    pub joint: Option<usize>,
    pub shelf: Option<&'a dyn Shelf>,
    pub progress: &'a dyn Progress,
}

/// What is wanted of one window.
struct Work<'a> {
    window: WindowId,
    pairs: Vec<&'a Pair>,
    /// For each row of its table, whether a waiting pair reads it. Empty where none does.
    kept: Vec<AtomicBool>,
}

impl Work<'_> {
    fn wanted(&self) -> Vec<bool> {
        self.kept.iter().map(|row| row.load(Relaxed)).collect()
    }
}

impl Reasoner<'_> {
    /// The statements about `pairs`, ordered by triple, and the memo for the next run.
    pub fn statements(
        &self,
        pairs: &[Pair],
        model: &str,
        memo: &Memo,
    ) -> Result<(Vec<Statement>, Memo), Error> {
        let mut pairs: Vec<&Pair> = pairs.iter().collect();
        pairs.par_sort_by_cached_key(|pair| (pair.paths[0], FxBuildHasher.hash_one(&pair.paths)));
        let setup = format!(
            "{} {model} {} {}",
            env!("CARGO_PKG_VERSION"),
            self.gate,
            self.graphs.on_cuda()
        );
        let groups = memo::groups(self.atlas, &pairs, &setup);
        let new = groups
            .iter()
            .filter(|group| !group.is_in(memo))
            .flat_map(|group| group.pairs);
        let mut statements = self.read(&new.copied().collect::<Vec<_>>(), &setup)?;
        statements.par_extend(groups.par_iter().flat_map_iter(|group| group.recall(memo)));
        statements.par_sort_unstable_by_key(|statement| statement.triple);
        let memo = memo::remember(&groups, &statements);
        Ok((statements, memo))
    }

    fn read(&self, pairs: &[&Pair], setup: &str) -> Result<Vec<Statement>, Error> {
        if let Some(most_tokens) = self.joint {
            self.progress.begin(Stage::Encode, pairs.len());
            return self.in_batches(pairs, JOINT_BATCH, |pairs| {
                self.score_jointly(pairs, most_tokens)
            });
        }
        if let Some(shelf) = self.shelf {
            let key = |window: &Window| memo::shelf_key(window, setup);
            shelf.keep_only(&self.atlas.windows().par_iter().map(key).collect::<Vec<_>>());
        }
        let (mut work, waiting) = self.divide(pairs);
        work.retain(|work| !work.pairs.is_empty() || !work.kept.is_empty());
        self.progress.begin(Stage::Encode, work.len());
        let depot = Depot::new(self.atlas.windows().len(), self.vector_budget);
        let batches = self.graphs.batching.divide(&mut work, |work| {
            self.atlas.window(work.window).tokens.len()
        });
        let read = batches.into_par_iter().with_max_len(1).map(|batch| {
            self.progress.advance(batch.len())?;
            self.visit(batch, setup, &depot)
        });
        let mut statements = read.collect::<Result<Vec<_>, Error>>()?;
        drop(work);

        self.progress.begin(Stage::Reason, waiting.len());
        statements.push(self.in_batches(&waiting, BATCH, |pairs| {
            let ends = pairs
                .iter()
                .flat_map(|pair| &pair.paths)
                .flat_map(|path| [path.head, path.tail]);
            let held = ends
                .collect::<FxHashSet<_>>()
                .into_iter()
                .map(|window| Ok((window, depot.get(window)?)));
            let held = held.collect::<Result<Vec<_>, Error>>()?;
            self.score(
                pairs,
                &Encodings::new(held.iter().map(|(window, encoding)| (*window, &**encoding))),
            )
        })?);
        Ok(statements.into_iter().flatten().collect())
    }

    fn in_batches(
        &self,
        pairs: &[&Pair],
        size: usize,
        score: impl Fn(&[&Pair]) -> Result<Vec<Statement>, Error> + Sync,
    ) -> Result<Vec<Statement>, Error> {
        let scored = pairs.par_chunks(size).with_max_len(1).map(|pairs| {
            self.progress.advance(pairs.len())?;
            score(pairs)
        });
        let scored = scored.collect::<Result<Vec<_>, Error>>()?;
        Ok(scored.into_iter().flatten().collect())
    }

    /// The statements about the windows' own pairs. What the waiting pairs need goes to the depot.
    fn visit(&self, batch: &[Work], setup: &str, depot: &Depot) -> Result<Vec<Statement>, Error> {
        let window = |work: &Work| self.atlas.window(work.window);
        let key = |work: &Work| memo::shelf_key(window(work), setup);
        let mut fresh = Vec::new();
        for work in batch {
            let shelved = self
                .shelf
                .filter(|_| work.pairs.is_empty())
                .and_then(|shelf| shelf.get(&key(work)));
            match shelved.filter(|encoding| encoding.has_kept(&work.wanted())) {
                Some(encoding) => depot.put(work.window, encoding)?,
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
        for (work, encoding) in fresh
            .iter()
            .zip(&encoded)
            .filter(|(work, _)| !work.kept.is_empty())
        {
            let kept = encoding.keeping(&work.wanted());
            self.shelf.inspect(|shelf| shelf.put(&key(work), &kept));
            depot.put(work.window, kept)?;
        }
        Ok(statements)
    }

    /// The work for each window, and the pairs that must wait for several.
    fn divide<'a>(&self, pairs: &[&'a Pair]) -> (Vec<Work<'a>>, Vec<&'a Pair>) {
        let windows = self.atlas.windows();
        let mut work: Vec<Work> = (0..windows.len())
            .map(|index| Work {
                window: WindowId::new(index),
                pairs: Vec::new(),
                kept: Vec::new(),
            })
            .collect();
        let mut waiting = Vec::new();
        for &pair in pairs {
            match pair.paths[..] {
                [only] if only.is_within() => work[only.head.index()].pairs.push(pair),
                _ => {
                    waiting.push(pair);
                    for window in pair
                        .paths
                        .iter()
                        .flat_map(|path| [path.head.index(), path.tail.index()])
                    {
                        work[window].kept.resize_with(
                            Cell::count(windows[window].entities.len()),
                            AtomicBool::default,
                        );
                    }
                }
            }
        }
        waiting.par_iter().for_each(|pair| {
            for row in Route::all(self.atlas, pair).iter().flat_map(Route::rows) {
                work[row.window.index()].kept[row.index as usize].store(true, Relaxed);
            }
        });
        (work, waiting)
    }
}
