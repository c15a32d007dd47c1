//! Stops a piece of work when it is cancelled, its time is up or memory runs short.

use crate::error::Error;
use oxigraph::sparql::{CancellationToken, QueryEvaluationError};
use relweave_engine::Progress;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

const TICK: Duration = Duration::from_millis(20);
/// How long stopped work has to reach a checkpoint before Oxigraph's reads fail.
const CHECKPOINT_WAIT: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub enum Work {
    Sparql,
    Job,
}

pub struct Bounds {
    pub work: Work,
    /// Only read, so one token can serve many pieces of work.
    pub cancellation: CancellationToken,
    pub timeout: Option<Duration>,
    pub most_bytes: Option<u64>,
}

impl Bounds {
    /// Bounded by the machine's memory alone.
    pub fn of(work: Work, cancellation: &CancellationToken) -> Self {
        Self {
            work,
            cancellation: cancellation.clone(),
            timeout: None,
            most_bytes: None,
        }
    }

    /// Growth is that of the whole process, so queries that run at once share one allowance.
    /// SPARQL may take half of what was free, because its tables grow by doubling.
    fn complaint(&self, grown: u64, free: u64) -> Option<String> {
        let (percent, what, remedy) = match self.work {
            Work::Sparql => (50, "the SPARQL", "narrow it"),
            Work::Job => (90, "the job", "split it with rw:documents"),
        };
        let most = ((grown + free) / 100 * percent).min(self.most_bytes.unwrap_or(u64::MAX));
        (grown > most).then(|| {
            format!(
                "{what} needs more than the {} MiB of memory that it may have; {remedy}",
                most >> 20
            )
        })
    }
}

/// Clones watch the same work. Its thread ends when the last is dropped.
#[derive(Clone)]
pub struct Watch {
    verdict: Arc<Verdict>,
    cancellation: CancellationToken,
    _working: Sender<()>,
}

#[derive(Default)]
struct Verdict {
    stopped: CancellationToken,
    overdue: CancellationToken,
    complaint: OnceLock<String>,
}

impl Verdict {
    fn complain(&self, complaint: String) {
        _ = self.complaint.set(complaint);
        self.stopped.cancel();
    }
}

impl Watch {
    pub fn start(bounds: Bounds) -> Self {
        let (working, ended) = mpsc::channel();
        let watch = Self {
            verdict: Arc::default(),
            cancellation: bounds.cancellation.clone(),
            _working: working,
        };
        let verdict = watch.verdict.clone();
        let thread = thread::Builder::new().name("relweave-watch".into());
        let watching = move || {
            patrol(&bounds, &verdict, &ended);
            if ended.recv_timeout(CHECKPOINT_WAIT) == Err(RecvTimeoutError::Timeout) {
                verdict.overdue.cancel();
            }
        };
        if let Err(error) = thread.spawn(watching) {
            let complaint = format!("no thread can be started: {error}");
            watch.verdict.complain(complaint);
        }
        watch
    }

    /// Cancelled when the work is to stop, for whatever reason.
    pub fn token(&self) -> &CancellationToken {
        &self.verdict.stopped
    }

    /// Cancelled when stopped work has not ended soon. It is the token for Oxigraph, which then
    /// turns each row that it reads into an error. Those pass checkpoints by, and joins, groups and
    /// sorts go on collecting them to the end of a scan, so this is only the last resort.
    pub fn overdue_token(&self) -> &CancellationToken {
        &self.verdict.overdue
    }

    /// The reason to stop, if there is one. A lack of memory is [`Error::TooLarge`] in a box,
    /// because a query's rows can carry only Oxigraph's errors.
    pub fn check(&self) -> Result<(), QueryEvaluationError> {
        if !self.token().is_cancelled() && !self.cancellation.is_cancelled() {
            return Ok(());
        }
        Err(match self.verdict.complaint.get() {
            Some(complaint) => {
                QueryEvaluationError::Dataset(Error::TooLarge(complaint.clone()).into())
            }
            None => QueryEvaluationError::Cancelled,
        })
    }

    /// Work that has been stopped knows only that it was cancelled. This says why.
    pub fn explain(&self, error: Error) -> Error {
        match self.verdict.complaint.get() {
            // The limit may have been passed while a change was committing.
            Some(_) if matches!(error, Error::OutcomeUnknown(_)) => error,
            Some(complaint) => Error::TooLarge(complaint.clone()),
            None => error,
        }
    }
}

impl Progress for Watch {
    fn advance(&self, _steps: usize) -> Result<(), relweave_engine::Error> {
        self.check().map_err(|_| relweave_engine::Error::Cancelled)
    }
}

fn patrol(bounds: &Bounds, verdict: &Verdict, ended: &Receiver<()>) {
    let started = Instant::now();
    // Most queries end before the first tick, and never pay for a look at the memory.
    let mut system = None;
    let mut least_used = u64::MAX;
    while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        let late = bounds.timeout.is_some_and(|most| started.elapsed() > most);
        if late || bounds.cancellation.is_cancelled() {
            return verdict.stopped.cancel();
        }
        if let Some(Memory { used, free }) = Memory::read(system.get_or_insert_with(System::new)) {
            least_used = least_used.min(used);
            if let Some(complaint) = bounds.complaint(used - least_used, free) {
                return verdict.complain(complaint);
            }
        }
    }
}

struct Memory {
    /// By this process.
    used: u64,
    /// On the machine or, if that is less, in the container.
    free: u64,
}

impl Memory {
    fn read(system: &mut System) -> Option<Self> {
        let own = sysinfo::get_current_pid().ok()?;
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[own]),
            false,
            ProcessRefreshKind::nothing().without_tasks().with_memory(),
        );
        let process = system.process(own)?;
        // A container's own figure for free memory counts cached files as used.
        let in_container = process
            .cgroup_limits()
            .or_else(|| system.cgroup_limits())
            .map_or(u64::MAX, |group| {
                group.total_memory.saturating_sub(group.rss)
            });
        (system.total_memory() > 0).then(|| Self {
            used: process.memory(),
            free: system.available_memory().min(in_container),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIB: u64 = 1 << 30;

    #[test]
    fn sparql_may_take_half_of_the_free_memory_and_a_job_nine_tenths() {
        let fits = |work, grown, free| {
            let bounds = Bounds::of(work, &CancellationToken::new());
            bounds.complaint(grown * GIB, free * GIB).is_none()
        };
        assert!(fits(Work::Sparql, 9, 11) && !fits(Work::Sparql, 11, 9));
        assert!(fits(Work::Job, 17, 3) && !fits(Work::Job, 19, 1));
        assert!(fits(Work::Sparql, 0, 0));
    }

    #[test]
    fn the_memory_can_be_read() {
        let memory = Memory::read(&mut System::new()).unwrap();
        assert!(memory.used > 0 && memory.free > 0);
    }
}
