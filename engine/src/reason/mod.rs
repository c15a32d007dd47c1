//! The reason stage: LGCR on the paths of each pair.
//!
//! Each window is encoded once. A pair that has one window as its only path is scored there and
//! then. The others wait until all windows are encoded, and only the rows that they read are kept.

pub mod encoding;
mod evidence;
pub mod graph;
mod memo;
pub mod route;
mod score;
pub mod table;

pub use encoding::Shelf;
pub use evidence::Citation;
pub use memo::Memo;

use crate::corpus::Triple;
use crate::error::Error;
use crate::plan::{Atlas, Pair, Window};
use crate::progress::{Progress, Stage};
use crate::runtime::Graphs;
use encoding::{Encoding, Encodings};
use rayon::prelude::*;
use route::Route;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use table::{Cell, Tables};

/// Scores at or below this are not kept, and count as this.
pub const LOWEST_SCORE: f32 = -4.0;
/// The pairs that go through the local graph together.
const BATCH: usize = 512;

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
    pub shelf: Option<&'a dyn Shelf>,
    pub progress: &'a dyn Progress,
}

/// What is wanted of one window.
struct Work<'a> {
    pairs: Vec<&'a Pair>,
    /// For each row of its table, whether a waiting pair reads it. Empty where none does.
    kept: Vec<AtomicBool>,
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
        if let Some(shelf) = self.shelf {
            let key = |window: &Window| memo::shelf_key(window, setup);
            shelf.keep_only(&self.atlas.windows().par_iter().map(key).collect::<Vec<_>>());
        }
        let (work, waiting) = self.divide(pairs);
        let busy = |work: &Work| !work.pairs.is_empty() || !work.kept.is_empty();
        self.progress
            .begin(Stage::Encode, work.iter().filter(|work| busy(work)).count());
        let windows = self.atlas.windows().par_iter().zip(work).with_max_len(1);
        let read = windows.map(|(window, work)| {
            if !busy(&work) {
                return Ok(Default::default());
            }
            self.progress.advance(1)?;
            self.visit(window, work, setup)
        });
        let (mut statements, encodings): (Vec<Vec<Statement>>, Vec<Encoding>) =
            read.collect::<Result<_, Error>>()?;

        self.progress.begin(Stage::Reason, waiting.len());
        let encodings = Encodings::All(
            &encodings,
            encodings.iter().map(Tables::width).max().unwrap_or(0),
        );
        let later = waiting.par_chunks(BATCH).with_max_len(1).map(|pairs| {
            self.progress.advance(pairs.len())?;
            self.score(pairs, encodings)
        });
        statements.extend(later.collect::<Result<Vec<_>, Error>>()?);
        Ok(statements.into_iter().flatten().collect())
    }

    /// The statements about the window's own pairs, and what the waiting pairs need of it.
    fn visit(
        &self,
        window: &Window,
        work: Work,
        setup: &str,
    ) -> Result<(Vec<Statement>, Encoding), Error> {
        let wanted: Vec<bool> = work.kept.into_iter().map(AtomicBool::into_inner).collect();
        let key = || memo::shelf_key(window, setup);
        let shelved = self
            .shelf
            .filter(|_| work.pairs.is_empty())
            .and_then(|shelf| shelf.get(&key()));
        if let Some(encoding) = shelved.filter(|encoding| encoding.has_kept(&wanted)) {
            return Ok((Vec::new(), encoding));
        }
        let (encoding, mut statements) = (Encoding::new(&self.graphs.window, window)?, Vec::new());
        for pairs in work.pairs.chunks(BATCH) {
            statements.extend(self.score(pairs, Encodings::One(&encoding))?);
        }
        if wanted.is_empty() {
            return Ok((statements, Encoding::default()));
        }
        let kept = encoding.keeping(&wanted);
        self.shelf.inspect(|shelf| shelf.put(&key(), &kept));
        Ok((statements, kept))
    }

    /// The work for each window, and the pairs that must wait for several.
    fn divide<'a>(&self, pairs: &[&'a Pair]) -> (Vec<Work<'a>>, Vec<&'a Pair>) {
        let windows = self.atlas.windows();
        let mut work: Vec<Work> = windows
            .iter()
            .map(|_| Work {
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
