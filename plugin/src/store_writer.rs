//! The one way to write to the store. Oxigraph's transactions on disk do not conflict with each
//! other, so two that read and then write could lose an update if they ran at once.

use crate::error::{Error, Result};
use crate::format;
use oxigraph::model::Quad;
use oxigraph::store::{Store, Transaction};
use parking_lot::{Mutex, RwLock};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// From this many quads the bulk loader is faster than a transaction. Its commit is atomic too: it
/// hands all its files to RocksDB's `IngestExternalFiles` in one call.
const BULK: usize = 10_000;

pub struct StoreWriter {
    store: Store,
    /// The write lock. Transactions hold it alone, and plain additions share it.
    lock: RwLock<()>,
    /// Counts the commits that changed what jobs read: the user's graphs or the verdicts.
    generation: AtomicU64,
    /// Counts the commits that changed the user's graphs.
    corpus_generation: AtomicU64,
    /// The number of calls of [`Self::flush`], and how many of them a finished flush has covered.
    flushes_asked: AtomicU64,
    flushes_served: Mutex<u64>,
}

impl StoreWriter {
    pub fn new(store: Store) -> Self {
        Self {
            store,
            lock: RwLock::default(),
            generation: 0.into(),
            corpus_generation: 0.into(),
            flushes_asked: 0.into(),
            flushes_served: Mutex::default(),
        }
    }

    /// The store, for reading only.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// A view of the store that later commits do not change. On a store in memory it blocks
    /// writers, so drop it before writing.
    pub fn snapshot(&self) -> Result<Transaction<'_>> {
        let snapshot = self.store.start_transaction()?;
        format::check(&snapshot)?;
        Ok(snapshot)
    }

    pub fn generation(&self) -> u64 {
        self.generation.load(SeqCst)
    }

    pub fn corpus_generation(&self) -> u64 {
        self.corpus_generation.load(SeqCst)
    }

    /// Commits all of `change`, or none of it if it fails.
    pub fn write<T>(&self, change: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
        self.commit(change, &[])
    }

    /// As [`Self::write`], for a change to what jobs read.
    pub fn write_input<T>(&self, change: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
        self.commit(change, &[&self.generation, &self.corpus_generation])
    }

    /// As [`Self::write_input`], for a change to verdicts alone.
    pub fn write_review<T>(&self, change: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
        self.commit(change, &[&self.generation])
    }

    fn commit<T>(
        &self,
        change: impl FnOnce(&mut Transaction) -> Result<T>,
        counters: &[&AtomicU64],
    ) -> Result<T> {
        let _alone = self.lock.write();
        let mut transaction = self.store.start_transaction()?;
        let was_marked = format::is_marked(&transaction)?;
        let result = change(&mut transaction);
        // The format is checked after the change, which may load a newer format's graphs or drop
        // them.
        format::check(&transaction)?;
        let result = result?;
        format::keep_mark(&mut transaction, was_marked)?;
        transaction.commit()?;
        for counter in counters {
            counter.fetch_add(1, SeqCst);
        }
        Ok(result)
    }

    /// Inserts quads that were worked out from the input at `generation`. While the input is
    /// unchanged, several such insertions run at once. If it has changed, or no generation is
    /// given, the quads go in a transaction, and `recheck` can correct them before it commits.
    pub fn add(
        &self,
        quads: Vec<Quad>,
        generation: Option<u64>,
        recheck: impl FnOnce(&mut Transaction) -> Result<()>,
    ) -> Result<()> {
        let shared = self.lock.read();
        if Some(self.generation()) == generation {
            if quads.len() < BULK {
                return Ok(self.store.extend(quads)?);
            }
            let mut loader = self.store.bulk_loader().with_num_threads(1);
            loader.load_quads(quads)?;
            return Ok(loader.commit()?);
        }
        drop(shared);
        self.write(|transaction| {
            transaction.extend(&quads);
            recheck(transaction)
        })
    }

    /// Puts all commits so far on the disk, which a commit alone does not. Callers that wait at the
    /// same time share one flush.
    pub fn flush(&self) -> Result<()> {
        let ticket = self.flushes_asked.fetch_add(1, SeqCst) + 1;
        let mut served = self.flushes_served.lock();
        if *served < ticket {
            let asked = self.flushes_asked.load(SeqCst);
            self.store.flush().map_err(Error::OutcomeUnknown)?;
            *served = asked;
        }
        Ok(())
    }
}
