//! The state that runs, queued jobs and SPARQL requests work on.

use crate::caches::Caches;
use crate::caches::corpus::CorpusCache;
use crate::described::VectorCache;
use crate::models::Models;
use crate::store_writer::StoreWriter;
use parking_lot::{Condvar, Mutex};
use std::time::Duration;

/// The state that the clones of a `Relweave` share.
pub struct Shared {
    pub store_writer: StoreWriter,
    pub models: Models,
    pub caches: Caches,
    /// Held for the length of a run, so that jobs run one at a time.
    pub running: Mutex<()>,
    pub wakeup: Wakeup,
    pub sole_writer: bool,
    pub corpus_cache: CorpusCache,
    pub vector_cache: VectorCache,
}

/// Wakes the worker after a write. A signal that comes while it is busy is kept for its next wait.
#[derive(Default)]
pub struct Wakeup {
    is_signalled: Mutex<bool>,
    waiters: Condvar,
}

impl Wakeup {
    pub fn signal(&self) {
        *self.is_signalled.lock() = true;
        self.waiters.notify_all();
    }

    pub fn wait(&self, longest: Duration) {
        let mut is_signalled = self.is_signalled.lock();
        self.waiters
            .wait_while_for(&mut is_signalled, |is_signalled| !*is_signalled, longest);
        *is_signalled = false;
    }
}
