//! Runs queued jobs, on the caller's thread or in the background.

use crate::error::{Error, Result};
use crate::jobs::Ended;
use crate::limits::SPARQL_STACK_BYTES;
use crate::plugin::Relweave;
use crate::terms::rw;
use oxigraph::model::NamedNodeRef;
use oxigraph::sparql::CancellationToken;
use oxigraph::store::StorageError;
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// After a failure of the store, such as a full disk, the queue is tried again this often.
const RETRY: Duration = Duration::from_secs(5);
/// The longest that an idle worker sleeps without a signal.
const IDLE: Duration = Duration::from_secs(3600);

/// The thread that runs queued jobs. Dropping it interrupts the running job, which stays in the
/// queue, and waits for the thread to end.
#[must_use = "the worker stops when this is dropped"]
pub struct Worker {
    relweave: Relweave,
    stopping: CancellationToken,
    thread: Option<JoinHandle<()>>,
}

impl Relweave {
    /// Runs the queued jobs, and those that a crash interrupted, until none is left. A job that
    /// fails has the cause in its record and in its [`Ended`]. This function itself fails only if
    /// the store does.
    pub fn run_jobs(&self) -> Result<Vec<Ended>> {
        let mut all = Vec::new();
        self.shared
            .drain(&CancellationToken::new(), &mut |ended| all.push(ended))?;
        Ok(all)
    }

    /// The number of jobs that are queued or running.
    pub fn waiting_jobs(&self) -> usize {
        let count = |status: NamedNodeRef| {
            let status = Some(status.into());
            self.store()
                .quads_for_pattern(None, Some(rw::STATUS), status, Some(rw::JOBS.into()))
                .count()
        };
        count(rw::QUEUED) + count(rw::RUNNING)
    }

    /// Calls [`Self::catch_up`], and then runs jobs as they are queued. `report` is called with
    /// each fault that `catch_up` found, each job that ends, and each failure of the store.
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
            let pause = match self.shared.drain(stopping, &mut |ended| report(Ok(ended))) {
                Ok(()) => IDLE,
                Err(error) => {
                    report(Err(error));
                    RETRY
                }
            };
            self.shared.wakeup.wait(pause);
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stopping.cancel();
        self.relweave.shared.wakeup.signal();
        _ = self.thread.take().map(JoinHandle::join);
    }
}
