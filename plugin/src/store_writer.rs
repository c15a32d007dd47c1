//! The one way to write to the store. Oxigraph's transactions on disk do not conflict with each
//! other, so two that read and then write could lose an update if they ran at once.

use crate::error::{Error, Result};
use crate::format;
use oxigraph::model::Quad;
use oxigraph::store::{Store, Transaction};
use parking_lot::{Mutex, RwLock};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// From this many quads the bulk loader is faster than a transaction. Its commit is as atomic:
/// it hands all its files to RocksDB's `IngestExternalFiles` in one call.
const BULK: usize = 10_000;

pub struct StoreWriter {
    store: Store,
    turn: RwLock<()>,
    /// Counts the changes to what jobs read.
    generation: AtomicU64,
    /// Counts those that were more than verdicts.
    corpus_generation: AtomicU64,
    flushes_asked: AtomicU64,
    flushes_served: Mutex<u64>,
}

impl StoreWriter {
    pub fn new(store: Store) -> Self {
        Self {
            store,
            turn: RwLock::default(),
            generation: 0.into(),
            corpus_generation: 0.into(),
            flushes_asked: 0.into(),
            flushes_served: Mutex::default(),
        }
    }

    /// For reading.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// A state that does not change. In memory it holds up writers, so drop it before writing.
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
        let _alone = self.turn.write();
        let mut transaction = self.store.start_transaction()?;
        let was_marked = format::is_marked(&transaction)?;
        let result = change(&mut transaction);
        // Afterwards, because a change may bring a newer format's graphs, or drop them.
        format::check(&transaction)?;
        let result = result?;
        format::keep_mark(&mut transaction, was_marked)?;
        transaction.commit()?;
        for counter in counters {
            counter.fetch_add(1, SeqCst);
        }
        Ok(result)
    }

    /// Additions read nothing, so they run side by side while the input is at `generation`.
    /// Otherwise, or with none, they take a turn alone, and `recheck` runs before they commit.
    pub fn add(
        &self,
        quads: Vec<Quad>,
        generation: Option<u64>,
        recheck: impl FnOnce(&mut Transaction) -> Result<()>,
    ) -> Result<()> {
        let shared = self.turn.read();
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

    /// Puts all commits so far on the disk; a commit alone does not. Callers that wait share one flush.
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
