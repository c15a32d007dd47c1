//! Jobs that SPARQL starts. The queue is the `rw:status` of each job, so it outlives the process.
//!
//! `dispatch` queues a job, `turn` takes it through one run, and `worker` does so in the background.

mod dispatch;
mod monitor;
mod options;
mod record;
mod turn;
mod worker;

pub use dispatch::{dispatch, faults, followers};
pub use record::Record;
pub use worker::{Bell, Worker};

use crate::caches::Owner;
use crate::error::{Error, Result};
use crate::plugin::Relweave;
use crate::summary::Summary;
use crate::terms::rw;
use oxigraph::model::{NamedNodeRef, NamedOrBlankNode};
use oxigraph::sparql::CancellationToken;
use turn::Turn;

/// How a job from the queue ended.
pub struct Ended {
    pub job: NamedOrBlankNode,
    pub result: Result<Summary>,
}

impl Relweave {
    /// Runs the queued jobs, and those that a crash interrupted, until none is left.
    /// A job that fails has its cause in its record and in its result; the error here is the store's.
    pub fn run_jobs(&self) -> Result<Vec<Ended>> {
        let mut all = Vec::new();
        self.drain(&CancellationToken::new(), &mut |ended| all.push(ended))?;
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

    fn drain(&self, stopping: &CancellationToken, report: &mut dyn FnMut(Ended)) -> Result<()> {
        loop {
            let records = Record::all(&self.shared.store_writer.snapshot()?)?;
            let mut idle = true;
            for record in records.iter().take_while(|_| !stopping.is_cancelled()) {
                let turn = Turn {
                    shared: &self.shared,
                    record,
                    stopping,
                };
                if let Some(result) = turn.take()? {
                    idle = false;
                    let job = record.0.clone();
                    report(Ended { job, result });
                }
            }
            if idle {
                return self.forget_deleted_jobs();
            }
        }
    }

    fn forget_deleted_jobs(&self) -> Result<()> {
        // A run that does not come from the queue has a score cache before it has a record.
        let _no_run = self.shared.running.lock();
        let snapshot = self.shared.store_writer.snapshot()?;
        let mut owners = Vec::new();
        for record in Record::all(&snapshot)? {
            match record.iri(&snapshot) {
                Ok(job) => owners.push(Owner {
                    job,
                    has_encoding_cache: !record.values(&snapshot, rw::PAIRS)?.is_empty(),
                }),
                Err(Error::Invalid(_)) => {}
                Err(error) => return Err(error),
            }
        }
        drop(snapshot);
        self.shared.caches.keep_only(&owners);
        Ok(())
    }
}
