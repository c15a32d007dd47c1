//! The queue of jobs that SPARQL starts. Its whole state is in `rw:jobs`, so it outlives the
//! process.
//!
//! A job's *record* is its node in that graph. A *following* job (`rw:follow true`) is queued again
//! by every write. `dispatch` queues jobs, `execution` takes one through a run, and `worker` does
//! that in the background.

mod dispatch;
mod execution;
mod monitor;
mod options;
mod record;
mod worker;

pub use dispatch::{Followers, dispatch, faults, waiting_with_other_model};
pub use record::Record;
pub use worker::{Wakeup, Worker};

use crate::caches::CacheOwner;
use crate::error::{Error, Result};
use crate::graph::graph_reader::GraphReader;
use crate::plugin::Relweave;
use crate::summary::Summary;
use crate::terms::rw;
use crate::write::job_matcher::jobs_like;
use crate::write::ownership::{release_unused_graphs, unused_graphs};
use execution::Execution;
use oxigraph::model::{NamedNodeRef, NamedOrBlankNode};
use oxigraph::sparql::CancellationToken;

/// How a job from the queue ended.
pub struct Ended {
    pub job: NamedOrBlankNode,
    pub result: Result<Summary>,
}

impl Relweave {
    /// Runs the queued jobs, and those that a crash interrupted, until none is left. A job that
    /// fails has the cause in its record and in its [`Ended`]. This function itself fails only if
    /// the store does.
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

    /// Runs jobs until the queue is empty or `stopping` is cancelled.
    fn drain(&self, stopping: &CancellationToken, report: &mut dyn FnMut(Ended)) -> Result<()> {
        loop {
            let records = Record::all(&self.shared.store_writer.snapshot()?)?;
            let mut idle = true;
            for record in records.iter().take_while(|_| !stopping.is_cancelled()) {
                let execution = Execution {
                    shared: &self.shared,
                    record,
                    stopping,
                };
                if let Some(result) = execution.carry_out()? {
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

    /// Deletes the caches, and releases the output graphs, of the jobs that have no record any more.
    fn forget_deleted_jobs(&self) -> Result<()> {
        // A run that does not come from the queue has both before it has a record.
        let _no_run = self.shared.running.lock();
        let snapshot = self.shared.store_writer.snapshot()?;
        let mut owners = Vec::new();
        for record in Record::all(&snapshot)? {
            let jobs = match (record.name(), record.job(&snapshot)) {
                (Some(name), _) => vec![name],
                // Which of these an unnamed job is depends on its model, which may not be loaded.
                (None, Ok(job)) => {
                    let alike = jobs_like(GraphReader::provenance(&snapshot), &job.iri())?;
                    [alike, vec![job.iri()]].concat()
                }
                (None, Err(Error::Invalid(_))) => Vec::new(),
                (None, Err(error)) => return Err(error),
            };
            let has_encoding_cache = !record.values(&snapshot, rw::PAIRS)?.is_empty();
            owners.extend(jobs.into_iter().map(|job| CacheOwner {
                job,
                has_encoding_cache,
            }));
        }
        let has_unused_graphs = !unused_graphs(&snapshot)?.is_empty();
        drop(snapshot);
        if has_unused_graphs {
            self.shared.store_writer.write(release_unused_graphs)?;
        }
        self.shared.caches.keep_only(&owners);
        Ok(())
    }
}
