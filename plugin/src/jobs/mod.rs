//! Jobs that SPARQL starts. The queue is the `rw:status` of each job, so it outlives the process.

mod dispatch;
mod monitor;
mod record;
mod worker;

pub use dispatch::{dispatch, faults, followers};
pub use record::Record;
pub use worker::{Bell, Worker};

use crate::error::{Error, Result};
use crate::gate::lock;
use crate::plugin::Relweave;
use crate::run::Run;
use crate::summary::Summary;
use crate::terms::rw;
use crate::write::ledger::Ledger;
use crate::write::withdraw::Loss;
use crate::write::{Mode, withdraw_in_batches};
use monitor::Monitor;
use oxigraph::model::{NamedNode, NamedNodeRef, NamedOrBlankNode};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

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
        self.drain(&AtomicBool::new(false), &mut |ended| all.push(ended))?;
        Ok(all)
    }

    /// The number of jobs that are queued or running.
    pub fn waiting_jobs(&self) -> usize {
        let count = |status: NamedNodeRef| {
            self.store()
                .quads_for_pattern(
                    None,
                    Some(rw::STATUS),
                    Some(status.into()),
                    Some(rw::JOBS.into()),
                )
                .count()
        };
        count(rw::QUEUED) + count(rw::RUNNING)
    }

    fn drain(&self, stopping: &AtomicBool, report: &mut dyn FnMut(Ended)) -> Result<()> {
        loop {
            let (records, mut idle) = (Record::all(&self.shared.gate.snapshot()?)?, true);
            for record in records {
                if stopping.load(Relaxed) {
                    return Ok(());
                }
                if let Some(result) = self.take_turn(&record, stopping)? {
                    idle = false;
                    report(Ended {
                        job: record.0,
                        result,
                    });
                }
            }
            if idle {
                return Ok(());
            }
        }
    }

    /// None if the job is not waiting.
    fn take_turn(&self, record: &Record, stopping: &AtomicBool) -> Result<Option<Result<Summary>>> {
        let (gate, _one_at_a_time) = (&self.shared.gate, lock(&self.shared.running));
        let taken = gate.write(|transaction| {
            if !record.is_waiting(transaction)? {
                return Ok(None);
            }
            record.start(transaction)?;
            Ok(Some((
                record.job(transaction),
                record.says(transaction, rw::REQUEST, rw::UNDO)?,
                record.follows(transaction)?,
            )))
        })?;
        let Some((job, undo, follows)) = taken else {
            return Ok(None);
        };
        let result = if undo {
            record
                .name()
                .map_or_else(|| job.map(|job| job.iri()), Ok)
                .and_then(|name| self.undo(&name))
        } else {
            job.and_then(|job| {
                Monitor::watch(gate, record, stopping, |monitor| {
                    let run = Run {
                        shared: &self.shared,
                        job: &job,
                        progress: monitor,
                        token: &monitor.token,
                    };
                    let run = AssertUnwindSafe(|| {
                        if follows {
                            run.new_texts_first()
                        } else {
                            run.whole(Mode::Replace)
                        }
                    });
                    catch_unwind(run).unwrap_or(Err(Error::Panicked))
                })
            })
        };
        // After these the job is still waiting, and goes on when there is room or the process is back.
        let result = match result {
            Err(error @ Error::Storage(_)) => return Err(error),
            Err(error) if error.is_cancelled() && stopping.load(Relaxed) => return Ok(None),
            result => result,
        };
        gate.flush()?;
        gate.write(|transaction| {
            if undo {
                let again = record.says(transaction, rw::REQUEST, rw::RUN)?;
                record.replace(transaction, &[rw::REQUEST], [])?;
                if again {
                    return record.set_status(transaction, rw::QUEUED);
                }
                // Or the next write would bring the facts back.
                record.replace(transaction, &[rw::FOLLOW], [])?;
            }
            // Any other status came from a request made while it ran.
            match (
                &result,
                undo || record.says(transaction, rw::STATUS, rw::RUNNING)?,
            ) {
                (Ok(summary), true) => record
                    .set_counts(transaction, summary)
                    .and(record.set_status(transaction, rw::DONE)),
                (Err(error), true) => record.fail(transaction, error),
                (_, false) => Ok(()),
            }
        })?;
        Ok(Some(result))
    }

    fn undo(&self, job: &NamedNode) -> Result<Summary> {
        let supports = Ledger::provenance(&self.shared.gate.snapshot()?).supports_of(job)?;
        let withdrawn = withdraw_in_batches(
            &self.shared.gate,
            &supports.into_iter().map(Loss::Support).collect::<Vec<_>>(),
        )?;
        self.shared.memos.forget(job);
        Ok(Summary::undone(job.clone(), withdrawn))
    }
}
