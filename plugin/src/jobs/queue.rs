//! Takes jobs from the queue until it is empty.

use super::execution::Execution;
use super::record::Record;
use crate::caches::CacheOwner;
use crate::error::{Error, Result};
use crate::graph::graph_reader::GraphReader;
use crate::shared::Shared;
use crate::summary::Summary;
use crate::terms::rw;
use crate::write::job_matcher::jobs_like;
use crate::write::ownership::{release_unused_graphs, unused_graphs};
use oxigraph::model::NamedOrBlankNode;
use oxigraph::sparql::CancellationToken;

/// How a job from the queue ended.
pub struct Ended {
    pub job: NamedOrBlankNode,
    pub result: Result<Summary>,
}

impl Shared {
    /// Runs jobs until the queue is empty or `stopping` is cancelled.
    pub fn drain(&self, stopping: &CancellationToken, report: &mut dyn FnMut(Ended)) -> Result<()> {
        loop {
            let records = Record::all(&self.store_writer.snapshot()?)?;
            let mut idle = true;
            for record in records.iter().take_while(|_| !stopping.is_cancelled()) {
                let execution = Execution {
                    shared: self,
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
        let _no_run = self.running.lock();
        let snapshot = self.store_writer.snapshot()?;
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
            self.store_writer.write(release_unused_graphs)?;
        }
        self.caches.keep_only(&owners);
        Ok(())
    }
}
