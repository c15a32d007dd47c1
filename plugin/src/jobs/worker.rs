//! Runs queued jobs in the background.

use super::Ended;
use crate::error::{Error, Result};
use crate::limits::SPARQL_STACK_BYTES;
use crate::plugin::Relweave;
use oxigraph::sparql::CancellationToken;
use oxigraph::store::StorageError;
use parking_lot::{Condvar, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// After a failure of the store, such as a full disk, the queue is tried again this often.
const RETRY: Duration = Duration::from_secs(5);
/// The longest wait for the bell.
const IDLE: Duration = Duration::from_secs(3600);

/// Wakes the worker.
#[derive(Default)]
pub struct Bell {
    rung: Mutex<bool>,
    listeners: Condvar,
}

impl Bell {
    pub fn ring(&self) {
        *self.rung.lock() = true;
        self.listeners.notify_all();
    }

    fn wait(&self, longest: Duration) {
        let mut rung = self.rung.lock();
        self.listeners
            .wait_while_for(&mut rung, |rung| !*rung, longest);
        *rung = false;
    }
}

/// Dropping it interrupts the running job, which stays in the queue, and waits for the thread.
#[must_use = "the worker stops when this is dropped"]
pub struct Worker {
    relweave: Relweave,
    stopping: CancellationToken,
    thread: Option<JoinHandle<()>>,
}

impl Relweave {
    /// Catches up with the store, then runs jobs as they are queued. `report` hears of each job
    /// that ends, of each failure of the store, and at the start of what [`Self::catch_up`] found.
    pub fn start_worker(
        &self,
        mut report: impl FnMut(Result<Ended>) + Send + 'static,
    ) -> Result<Worker> {
        self.merge_outputs()?;
        for fault in self.catch_up()? {
            report(Err(Error::Invalid(fault)));
        }
        let stopping = CancellationToken::new();
        let work = {
            let relweave = self.clone();
            let stopping = stopping.clone();
            move || relweave.work(&stopping, report)
        };
        let thread = thread::Builder::new()
            .name("relweave-jobs".into())
            .stack_size(SPARQL_STACK_BYTES)
            .spawn(work)
            .map_err(StorageError::from)?;
        Ok(Worker {
            relweave: self.clone(),
            stopping,
            thread: Some(thread),
        })
    }

    fn work(&self, stopping: &CancellationToken, mut report: impl FnMut(Result<Ended>)) {
        while !stopping.is_cancelled() {
            let pause = match self.drain(stopping, &mut |ended| report(Ok(ended))) {
                Ok(()) => IDLE,
                Err(error) => {
                    report(Err(error));
                    RETRY
                }
            };
            self.shared.bell.wait(pause);
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stopping.cancel();
        self.relweave.shared.bell.ring();
        _ = self.thread.take().map(JoinHandle::join);
    }
}
