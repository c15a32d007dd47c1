//! Keeps the store's linked documents in memory between uses of `rw:extract`.

use crate::prepared::Prepared;
use crate::store_writer::StoreWriter;
use oxigraph::model::NamedNode;
use parking_lot::Mutex;
use std::sync::Arc;

/// What must be unchanged for the cache to answer. Mentions and paths do not depend on verdicts, so
/// a person who gives one verdict after another does not cause the documents to be read again for
/// each.
#[derive(Clone, Copy)]
pub enum Dependency {
    /// The user's graphs.
    Corpus,
    /// The user's graphs and the verdicts.
    Verdicts,
}

/// The [`StoreWriter`]'s two counters of changes, at one moment.
#[derive(Clone, Copy)]
pub struct Generations {
    corpus: u64,
    all: u64,
}

impl Generations {
    pub fn of(store_writer: &StoreWriter) -> Self {
        Self {
            corpus: store_writer.corpus_generation(),
            all: store_writer.generation(),
        }
    }
}

type Slot = Mutex<Option<(Generations, Arc<Prepared>)>>;

/// Has two entries: the documents of the whole store, and those of the last dataset that a request
/// named.
#[derive(Default)]
pub struct CorpusCache([Slot; 2]);

impl CorpusCache {
    fn slot(&self, graphs: &[NamedNode]) -> &Slot {
        &self.0[usize::from(!graphs.is_empty())]
    }

    pub fn get(
        &self,
        graphs: &[NamedNode],
        now: Generations,
        dependency: Dependency,
    ) -> Option<Arc<Prepared>> {
        let (then, prepared) = self.slot(graphs).lock().clone()?;
        let fresh = match dependency {
            Dependency::Corpus => then.corpus == now.corpus,
            Dependency::Verdicts => then.all == now.all,
        };
        (fresh && prepared.input.context.graphs == graphs).then_some(prepared)
    }

    /// Call it after a write, so that no deleted text stays in memory.
    pub fn clear(&self) {
        self.0.iter().for_each(|slot| *slot.lock() = None);
    }

    /// `generations` must be from before the store was read.
    pub fn put(&self, generations: Generations, prepared: Arc<Prepared>) {
        let slot = self.slot(&prepared.input.context.graphs);
        *slot.lock() = Some((generations, prepared));
    }
}
