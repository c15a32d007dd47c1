//! A watchdog stops a query, an update or a job when it is cancelled, its time is up or memory runs short.
//! The watchdog has a thread that sets a token, and the work checks that token as it goes.

use crate::error::Error;
use oxigraph::sparql::{CancellationToken, QueryEvaluationError};
use relweave_engine::Progress;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

/// How often the time and the memory are checked.
const TICK: Duration = Duration::from_millis(20);
/// How long stopped work has to reach a checkpoint before Oxigraph's reads fail.
const CHECKPOINT_WAIT: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub enum Work {
    Sparql,
    Job,
}

/// What a piece of work may use.
pub struct Bounds {
    pub work: Work,
    /// The caller's token. The watchdog never cancels it, so many pieces of work can share one.
    pub cancellation: CancellationToken,
    pub timeout: Option<Duration>,
    /// The most that the process may grow by.
    pub most_bytes: Option<u64>,
}

impl Bounds {
    /// No timeout, and no memory limit but the machine's.
    pub fn of(work: Work, cancellation: &CancellationToken) -> Self {
        Self {
            work,
            cancellation: cancellation.clone(),
            timeout: None,
            most_bytes: None,
        }
    }

    /// The error message, if the process has grown by too many bytes. The whole process is measured, so
    /// queries that run at once share one limit. SPARQL may take only half of the memory that was free,
    /// because its tables grow by doubling.
    fn check_memory(&self, grown: u64, free: u64) -> Option<String> {
        let (percent, what, remedy) = match self.work {
            Work::Sparql => (50, "the SPARQL", "narrow it"),
            Work::Job => (90, "the job", "split it with rw:documents"),
        };
        let limit = ((grown + free) / 100 * percent).min(self.most_bytes.unwrap_or(u64::MAX));
        (grown > limit).then(|| {
            format!(
                "{what} needs more than the {} MiB of memory that it may have; {remedy}",
                limit >> 20
            )
        })
    }
}

/// Clones watch the same work. The watchdog's thread ends when the last clone is dropped.
#[derive(Clone)]
pub struct Watchdog {
    state: Arc<StopState>,
    cancellation: CancellationToken,
    /// Nothing is sent. The thread sees the channel close.
    _working: Sender<()>,
}

#[derive(Default)]
struct StopState {
    stopped: CancellationToken,
    overdue: CancellationToken,
    /// The error message, if the work was stopped for lack of memory or threads.
    message: OnceLock<String>,
}

impl StopState {
    fn stop_with(&self, message: String) {
        _ = self.message.set(message);
        self.stopped.cancel();
    }
}

impl Watchdog {
    pub fn start(bounds: Bounds) -> Self {
        let (working, ended) = mpsc::channel();
        let watchdog = Self {
            state: Arc::default(),
            cancellation: bounds.cancellation.clone(),
            _working: working,
        };
        let state = watchdog.state.clone();
        let thread = thread::Builder::new().name("watchdog".into());
        let watching = move || {
            monitor(&bounds, &state, &ended);
            if ended.recv_timeout(CHECKPOINT_WAIT) == Err(RecvTimeoutError::Timeout) {
                state.overdue.cancel();
            }
        };
        if let Err(error) = thread.spawn(watching) {
            let message = format!("no thread can be started: {error}");
            watchdog.state.stop_with(message);
        }
        watchdog
    }

    /// Cancelled when the work is to stop, for whatever reason.
    pub fn token(&self) -> &CancellationToken {
        &self.state.stopped
    }

    /// The token for Oxigraph, which is cancelled only if stopped work is still running after
    /// [`CHECKPOINT_WAIT`]. It is a last resort: Oxigraph then turns each row that it reads into an error.
    /// Errors bypass checkpoints, and joins, groups and sorts collect them to the end of a scan.
    pub fn overdue_token(&self) -> &CancellationToken {
        &self.state.overdue
    }

    /// Fails if the work is to stop. A lack of memory is a boxed [`Error::TooLarge`],
    /// because a query's rows can carry only Oxigraph's errors.
    pub fn check(&self) -> Result<(), QueryEvaluationError> {
        if !self.token().is_cancelled() && !self.cancellation.is_cancelled() {
            return Ok(());
        }
        Err(match self.state.message.get() {
            Some(message) => QueryEvaluationError::Dataset(Error::TooLarge(message.clone()).into()),
            None => QueryEvaluationError::Cancelled,
        })
    }

    /// Replaces the error of stopped work, which says only that it was cancelled, with the real cause.
    pub fn explain(&self, error: Error) -> Error {
        match self.state.message.get() {
            // The limit may have been passed while a change was committing.
            Some(_) if matches!(error, Error::OutcomeUnknown(_)) => error,
            Some(message) => Error::TooLarge(message.clone()),
            None => error,
        }
    }
}

impl Progress for Watchdog {
    fn advance(&self, _steps: usize) -> Result<(), relweave_engine::Error> {
        self.check().map_err(|_| relweave_engine::Error::Cancelled)
    }
}

/// Returns when the work has ended, or has been told to stop.
fn monitor(bounds: &Bounds, state: &StopState, ended: &Receiver<()>) {
    let started = Instant::now();
    // Most queries end before the first tick, and never pay for measuring the memory.
    let mut system = None;
    let mut least_used = u64::MAX;
    while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        let late = bounds
            .timeout
            .is_some_and(|timeout| started.elapsed() > timeout);
        if late || bounds.cancellation.is_cancelled() {
            return state.stopped.cancel();
        }
        if let Some(Memory { used, free }) = Memory::read(system.get_or_insert_with(System::new)) {
            least_used = least_used.min(used);
            if let Some(message) = bounds.check_memory(used - least_used, free) {
                return state.stop_with(message);
            }
        }
    }
}

struct Memory {
    /// The resident memory of this process, in bytes.
    used: u64,
    /// The bytes that are free on the machine or, if that is less, in the container.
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
            bounds.check_memory(grown * GIB, free * GIB).is_none()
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
