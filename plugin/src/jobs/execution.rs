//! Takes one queued job through a run or an undo, and notes in its record how that ended.

use super::monitor::Monitor;
use super::record::Record;
use crate::error::{Error, Result};
use crate::graph::graph_reader::GraphReader;
use crate::job::Job;
use crate::run::Run;
use crate::shared::Shared;
use crate::summary::Summary;
use crate::terms::rw;
use crate::watchdog::{Bounds, Watchdog, Work};
use crate::write::withdraw::Retraction;
use crate::write::{Mode, withdraw_in_batches};

use oxigraph::sparql::CancellationToken;
use oxigraph::store::Transaction;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub struct Execution<'a> {
    pub shared: &'a Shared,
    pub record: &'a Record,
    pub stopping: &'a CancellationToken,
}

/// What the record asks for. A wrong option fails this job only, so its error is carried along.
enum Task {
    Run { job: Result<Job>, follows: bool },
    Undo(Result<Job>),
}

impl Execution<'_> {
    /// Returns None if the job was not waiting, or if the process is stopping and the job stays
    /// queued.
    pub fn carry_out(&self) -> Result<Option<Result<Summary>>> {
        let _one_at_a_time = self.shared.running.lock();
        let store_writer = &self.shared.store_writer;
        let Some(task) = store_writer.write(|transaction| self.start(transaction))? else {
            return Ok(None);
        };
        let is_undo = matches!(task, Task::Undo(_));
        let work = AssertUnwindSafe(|| match task {
            Task::Run { job, follows } => self.run(&self.shared.with_name(&job?)?, follows),
            Task::Undo(job) => self.undo(&self.shared.with_name(&job?)?),
        });
        let result = match catch_unwind(work).unwrap_or(Err(Error::Panicked)) {
            // After these two errors the job stays in the queue. It runs again when the store can
            // be written, or when the process has restarted.
            Err(error @ Error::Storage(_)) => return Err(error),
            Err(error) if error.is_cancelled() && self.stopping.is_cancelled() => return Ok(None),
            result => result,
        };
        store_writer.flush()?;
        store_writer.write(|transaction| self.end(transaction, is_undo, &result))?;
        Ok(Some(result))
    }

    fn start(&self, transaction: &mut Transaction) -> Result<Option<Task>> {
        let record = self.record;
        if !record.is_waiting(transaction)? {
            return Ok(None);
        }
        record.start(transaction)?;
        Ok(Some(if record.says(transaction, rw::REQUEST, rw::UNDO)? {
            // A named job can be undone whatever its options are.
            Task::Undo(match record.name() {
                None => record.job(transaction),
                name => Ok(Job {
                    name,
                    ..Job::default()
                }),
            })
        } else {
            Task::Run {
                job: record.job(transaction),
                follows: record.follows(transaction)?,
            }
        }))
    }

    /// Runs under a limit on memory. Without one, a job that is too large would kill the process,
    /// and would do so again at each restart.
    fn run(&self, job: &Job, follows: bool) -> Result<Summary> {
        let watchdog = Watchdog::start(Bounds::of(Work::Job, self.stopping));
        let monitor = Monitor::new(&self.shared.store_writer, self.record, &watchdog);
        let run = Run {
            shared: self.shared,
            job,
            progress: &monitor,
            token: watchdog.token(),
        };
        let result = monitor.during(|| {
            if follows {
                run.new_texts_first()
            } else {
                run.whole(Mode::Replace)
            }
        });
        result.map_err(|error| watchdog.explain(error))
    }

    #[tracing::instrument(skip_all, fields(job = %job.iri()))]
    fn undo(&self, job: &Job) -> Result<Summary> {
        let (store_writer, job) = (&self.shared.store_writer, job.iri());
        let supports = GraphReader::provenance(&store_writer.snapshot()?).supports_of(&job)?;
        let retractions: Vec<_> = supports.into_iter().map(Retraction::Support).collect();
        let withdrawn = withdraw_in_batches(store_writer, &retractions)?;
        self.shared.caches.forget(&job);
        Ok(Summary::undone(job, withdrawn))
    }

    fn end(
        &self,
        transaction: &mut Transaction,
        is_undo: bool,
        result: &Result<Summary>,
    ) -> Result<()> {
        let record = self.record;
        if record.status(transaction)?.is_none() {
            // It was deleted while it ran.
            return Ok(());
        }
        if is_undo {
            let again = record.says(transaction, rw::REQUEST, rw::RUN)?;
            record.replace(transaction, &[rw::REQUEST], [])?;
            if again {
                return record.set_status(transaction, rw::QUEUED);
            }
            // An undone job stops following, or the next write would bring its facts back.
            record.replace(transaction, &[rw::FOLLOW], [])?;
        } else if !record.says(transaction, rw::STATUS, rw::RUNNING)? {
            // A request made during the run has set another status, which must stay.
            return Ok(());
        }
        match result {
            Ok(summary) => record.finish(transaction, summary),
            Err(error) => record.fail(transaction, error),
        }
    }
}
