//! Decides when a request is worked on, and stops the work when its client has left.
//!
//! Only work takes a slot. Receiving a request and sending an answer take none, so a slow client
//! holds up nobody else.

use super::refusal::{Answer, Refusal};
use crate::on_deep_stack;
use hyper::StatusCode;
use oxigraph::sparql::CancellationToken;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};

/// The requests that are worked on at once.
const SLOTS: u32 = 64;
/// Writes wait for each other at the store's lock, so they may fill only this many slots.
const WRITE_SLOTS: usize = 16;
/// How long a request waits for a slot before it gets a 503.
const SLOT_WAIT: Duration = Duration::from_secs(5);
/// How long a write goes on without its client, so that closing a tab loses no verdict.
const WRITE_GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Read,
    Write,
}

pub struct Admission {
    slots: Arc<Semaphore>,
    write_slots: Arc<Semaphore>,
    /// How long a write waits for the writes before it.
    write_wait: Duration,
    stop: tokio_util::sync::CancellationToken,
}

impl Admission {
    pub fn new(write_wait: Duration) -> Self {
        Self {
            slots: Semaphore::new(SLOTS as usize).into(),
            write_slots: Semaphore::new(WRITE_SLOTS).into(),
            write_wait,
            stop: Default::default(),
        }
    }

    /// Runs `answer` on a thread when a slot is free. `cancellation` is set when the server stops,
    /// or when this future is dropped, which hyper does as soon as the client has left.
    pub async fn run(
        &self,
        work: Work,
        cancellation: CancellationToken,
        answer: impl FnOnce() -> Answer + Send + 'static,
    ) -> Answer {
        let write_slot = match work {
            Work::Read => None,
            Work::Write => Some(self.take(&self.write_slots, self.write_wait).await?),
        };
        let slot = self.take(&self.slots, SLOT_WAIT).await?;
        let _departure = CancelOnDrop(work, cancellation.clone());
        let mut thread = tokio::task::spawn_blocking(move || {
            let _held = (slot, write_slot);
            on_deep_stack(answer)?
        });
        if let Some(answer) = self.stop.run_until_cancelled(&mut thread).await {
            return answer?;
        }
        cancellation.cancel();
        thread.await?.map_err(|refusal| match refusal.status {
            StatusCode::SERVICE_UNAVAILABLE => stopping(),
            _ => refusal,
        })
    }

    async fn take(&self, slots: &Arc<Semaphore>, wait: Duration) -> Answer<OwnedSemaphorePermit> {
        let slot = timeout(wait, slots.clone().acquire_owned());
        match self.stop.run_until_cancelled(slot).await {
            Some(Ok(slot)) => Ok(slot?),
            Some(Err(_)) => Err(Refusal::busy()),
            None => Err(stopping()),
        }
    }

    /// Cancels all work, and refuses the requests that wait.
    pub fn cancel_all(&self) {
        self.stop.cancel();
    }

    /// Returns when nothing is being worked on.
    pub async fn idle(&self) {
        _ = self.slots.acquire_many(SLOTS).await;
    }
}

fn stopping() -> Refusal {
    Refusal::for_now("the server is stopping")
}

struct CancelOnDrop(Work, CancellationToken);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        let cancellation = self.1.clone();
        match self.0 {
            Work::Read => cancellation.cancel(),
            Work::Write => drop(tokio::spawn(async move {
                sleep(WRITE_GRACE).await;
                cancellation.cancel();
            })),
        }
    }
}
