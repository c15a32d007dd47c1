//! Runs queued jobs in the background.

use super::Ended;
use crate::error::Result;
use crate::gate::lock;
use crate::limits::SPARQL_STACK_BYTES;
use crate::plugin::Relweave;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// After a failure of the store, such as a full disk, the queue is tried again this often.
const RETRY: Duration = Duration::from_secs(5);

/// Wakes the worker.
#[derive(Default)]
pub struct Bell {
    rung: Mutex<bool>,
    listeners: Condvar,
}

impl Bell {
    pub fn ring(&self) {
        *lock(&self.rung) = true;
        self.listeners.notify_all();
    }

    fn wait(&self, longest: Duration) {
        if let Ok((mut rung, _)) =
            self.listeners
                .wait_timeout_while(lock(&self.rung), longest, |rung| !*rung)
        {
            *rung = false;
        }
    }
}

/// Dropping it interrupts the running job, which stays in the queue, and waits for the thread.
#[must_use = "the worker stops when this is dropped"]
pub struct Worker {
    relweave: Relweave,
    stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Relweave {
    /// Catches up with the store, then runs jobs as they are queued. `report` hears of each job
    /// that ends, of each failure of the store, and at the start of what [`Self::catch_up`] found.
    pub fn start_worker(
        &self,
        mut report: impl FnMut(Result<Ended>) + Send + 'static,
    ) -> Result<Worker> {
        self.catch_up()?
            .into_iter()
            .for_each(|fault| report(Err(crate::Error::Invalid(fault))));
        let (relweave, stopping) = (self.clone(), Arc::new(AtomicBool::new(false)));
        let mut worker = Worker {
            relweave: self.clone(),
            stopping: stopping.clone(),
            thread: None,
        };
        let work = move || {
            while !stopping.load(Relaxed) {
                let failure = relweave
                    .drain(&stopping, &mut |ended| report(Ok(ended)))
                    .err();
                let pause = if failure.is_some() {
                    RETRY
                } else {
                    Duration::from_secs(3600)
                };
                failure.into_iter().for_each(|error| report(Err(error)));
                relweave.shared.bell.wait(pause);
            }
        };
        let thread = thread::Builder::new()
            .name("relweave-jobs".into())
            .stack_size(SPARQL_STACK_BYTES)
            .spawn(work);
        worker.thread = Some(thread.map_err(oxigraph::store::StorageError::from)?);
        Ok(worker)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stopping.store(true, Relaxed);
        self.relweave.shared.bell.ring();
        _ = self.thread.take().map(JoinHandle::join);
    }
}
