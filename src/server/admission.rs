//! Admission control: decides when a request runs, and cancels it when its client has left.
//!
//! A request needs a *slot* to run, and there are three kinds:
//!
//! - Every read starts in a *short* slot.
//! - A read that runs for longer than [`SHORT_READ`] moves to a *long* slot. While none is free, it
//!   goes on in its short slot until a new read needs one. Then it is cancelled, and waits for a long
//!   slot to start again, without a thread and without the memory that it had.
//! - A write takes a *write* slot, and is never started twice.
//!
//! So only a few heavy queries run at once, and they cannot keep a small one from starting.
//! Receiving a request and sending a response take no slot, so a slow client delays nobody else.

use super::error::{HttpError, HttpResult};
use crate::stack::on_deep_stack;
use hyper::StatusCode;
use oxigraph::sparql::CancellationToken;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::sync::{AcquireError, OwnedSemaphorePermit, Semaphore, watch};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tracing::{Span, debug};

#[cfg(test)]
mod tests;

/// There is one short and one long slot for each core, but at least this many of each.
const MIN_READ_SLOTS: u32 = 8;
/// Writes run one at a time behind the store's lock, so more slots would only add threads.
const WRITE_SLOTS: u32 = 16;
/// Threads for each short slot: one for it, one for a long slot, and the rest for cancelled reads,
/// which need some time to free their memory.
const THREADS_PER_READ_SLOT: u32 = 6;
/// How long a read may keep its short slot while other reads wait for one.
const SHORT_READ: Duration = Duration::from_millis(100);
/// How long a request waits for a short slot, or for a thread, before it gets a 503.
const START_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a write goes on after its client has left, so that closing a browser tab loses no verdict.
const WRITE_GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// Has no side effects, so it can be cancelled and started again.
    Read,
    Write,
}

/// Computes a response, and stops early when the token is cancelled.
pub type Handler = Arc<dyn Fn(CancellationToken) -> HttpResult + Send + Sync>;

type Slot = OwnedSemaphorePermit;

pub struct Admission {
    short_slots: Arc<Semaphore>,
    long_slots: Arc<Semaphore>,
    write_slots: Arc<Semaphore>,
    /// One permit for each handler that is running, whether or not it has been cancelled.
    threads: Arc<Semaphore>,
    max_threads: u32,
    /// The number of reads that are waiting for a short slot.
    waiting_reads: watch::Sender<usize>,
    /// How long a request waits for a long slot or a write slot before it gets a 503.
    queue_timeout: Duration,
    shutdown: tokio_util::sync::CancellationToken,
}

impl Admission {
    pub fn new(cores: u32, queue_timeout: Duration) -> Self {
        let semaphore = |permits: u32| Arc::new(Semaphore::new(permits as usize));
        let read_slots = cores.max(MIN_READ_SLOTS);
        let max_threads = WRITE_SLOTS + THREADS_PER_READ_SLOT * read_slots;
        Self {
            short_slots: semaphore(read_slots),
            long_slots: semaphore(read_slots),
            write_slots: semaphore(WRITE_SLOTS),
            threads: semaphore(max_threads),
            max_threads,
            waiting_reads: watch::Sender::new(0),
            queue_timeout,
            shutdown: Default::default(),
        }
    }

    /// Runs `handler` on a thread once a slot is free. Dropping this future, which hyper does as soon
    /// as the client has left, takes a waiting request out of the queue and cancels a running one.
    pub async fn run(&self, work: Work, handler: Handler) -> HttpResult {
        let slot = match work {
            Work::Read => return self.read(handler).await,
            Work::Write => self.write_slots.clone().acquire_owned(),
        };
        self.run_in_slot(slot, work, handler).await
    }

    async fn read(&self, handler: Handler) -> HttpResult {
        // This future holds the short slot, and the thread does not. So the slot is free as soon as
        // the read is cancelled, however long the thread takes to stop.
        let short_slot = self.acquire_short_slot().await?;
        let mut attempt = self.start(Work::Read, handler.clone()).await?;
        if let Ok(result) = timeout(SHORT_READ, self.finish(&mut attempt)).await {
            return result;
        }
        let mut long_slot = pin!(self.long_slots.clone().acquire_owned());
        tokio::select! {
            biased;
            result = self.finish(&mut attempt) => return result,
            slot = &mut long_slot => {
                debug!("the read goes on in a long slot");
                attempt.hold(slot?);
                drop(short_slot);
                return self.finish(&mut attempt).await;
            }
            () = self.short_slot_needed() => {}
        }
        attempt.cancellation.cancel();
        drop(short_slot);
        // It may have finished before it noticed the cancellation.
        if let Ok(response) = self.finish(&mut attempt).await {
            return Ok(response);
        }
        debug!("the read made way for a new one, and waits for a long slot to start again");
        self.run_in_slot(long_slot, Work::Read, handler).await
    }

    /// Waits for a long slot or a write slot, and runs `handler` in it.
    async fn run_in_slot(
        &self,
        slot: impl Future<Output = Result<Slot, AcquireError>>,
        work: Work,
        handler: Handler,
    ) -> HttpResult {
        let slot = self.wait_for(slot, self.queue_timeout).await?;
        let mut attempt = self.start(work, handler).await?;
        attempt.hold(slot);
        self.finish(&mut attempt).await
    }

    async fn acquire_short_slot(&self) -> HttpResult<Slot> {
        if let Ok(slot) = self.short_slots.clone().try_acquire_owned() {
            return Ok(slot);
        }
        let _waiting = WaitingRead::new(&self.waiting_reads);
        let slot = self.short_slots.clone().acquire_owned();
        self.wait_for(slot, START_TIMEOUT).await
    }

    /// Returns when a read is waiting for a short slot.
    async fn short_slot_needed(&self) {
        let mut waiting_reads = self.waiting_reads.subscribe();
        _ = waiting_reads.wait_for(|&count| count > 0).await;
    }

    /// Fails with a 503 after `longest`, or when the server shuts down.
    async fn wait_for(
        &self,
        permit: impl Future<Output = Result<OwnedSemaphorePermit, AcquireError>>,
        longest: Duration,
    ) -> HttpResult<OwnedSemaphorePermit> {
        let permit = timeout(longest, permit);
        match self.shutdown.run_until_cancelled(permit).await {
            Some(Ok(permit)) => Ok(permit?),
            Some(Err(_)) => Err(HttpError::busy()),
            None => Err(shutting_down()),
        }
    }

    async fn start(&self, work: Work, handler: Handler) -> HttpResult<Attempt> {
        let permit = self.threads.clone().acquire_owned();
        let permit = self.wait_for(permit, START_TIMEOUT).await?;
        let (cancellation, slot) = (CancellationToken::new(), Arc::new(OnceLock::new()));
        let (token, held, span) = (
            cancellation.clone(),
            (permit, slot.clone()),
            Span::current(),
        );
        let thread = tokio::task::spawn_blocking(move || {
            let _held = held;
            on_deep_stack(|| span.in_scope(|| handler(token)))?
        });
        Ok(Attempt {
            work,
            cancellation,
            slot,
            thread,
        })
    }

    /// Waits for the handler's result, and cancels the handler if the server shuts down first.
    async fn finish(&self, attempt: &mut Attempt) -> HttpResult {
        if let Some(result) = self.shutdown.run_until_cancelled(&mut attempt.thread).await {
            return result?;
        }
        attempt.cancellation.cancel();
        let result = (&mut attempt.thread).await?;
        result.map_err(|error| match error.status {
            StatusCode::SERVICE_UNAVAILABLE => shutting_down(),
            _ => error,
        })
    }

    /// Cancels the requests that are running, and refuses those that are waiting.
    pub fn cancel_all(&self) {
        self.shutdown.cancel();
    }

    /// The number of handlers that are running, with those that are cancelled but have not stopped yet.
    pub fn running(&self) -> usize {
        self.max_threads as usize - self.threads.available_permits()
    }

    /// Returns when no handler is running.
    pub async fn idle(&self) {
        _ = self.threads.acquire_many(self.max_threads).await;
    }
}

fn shutting_down() -> HttpError {
    HttpError::retry_later("the server is stopping")
}

/// One run of a handler. Dropping it cancels the run.
struct Attempt {
    work: Work,
    cancellation: CancellationToken,
    /// A long slot or a write slot. The thread shares it, so it stays taken until the thread has
    /// ended: the next heavy query starts only after this one has freed its memory.
    slot: Arc<OnceLock<Slot>>,
    thread: JoinHandle<HttpResult>,
}

impl Attempt {
    fn hold(&self, slot: Slot) {
        _ = self.slot.set(slot);
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        let cancellation = self.cancellation.clone();
        match self.work {
            Work::Read => cancellation.cancel(),
            Work::Write => drop(tokio::spawn(async move {
                sleep(WRITE_GRACE).await;
                cancellation.cancel();
            })),
        }
    }
}

/// Counts one read as waiting, until it is dropped.
struct WaitingRead<'a>(&'a watch::Sender<usize>);

impl<'a> WaitingRead<'a> {
    fn new(count: &'a watch::Sender<usize>) -> Self {
        count.send_modify(|count| *count += 1);
        Self(count)
    }
}

impl Drop for WaitingRead<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}
