//! Counts the requests that are being worked on, and lets them end when the server stops.

use super::refusal::{Answer, Refusal};
use oxigraph::sparql::CancellationToken;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// The requests that are worked on at once. Further ones get a 503.
const MOST_REQUESTS: usize = 64;
/// How long requests may go on once the server is told to stop.
const GRACE: Duration = Duration::from_secs(10);
/// How long they have to say that they were cancelled.
const LAST_WORD: Duration = Duration::from_secs(1);
pub const STOPPING: &str = "the server is stopping";

#[derive(Default)]
pub struct Admission {
    /// Cancelled when the grace is over.
    pub cancellation: CancellationToken,
    working: AtomicUsize,
    closed: AtomicBool,
}

/// A request counts until this is dropped.
pub struct Place<'a> {
    working: &'a AtomicUsize,
    others: usize,
}

impl Place<'_> {
    pub fn check_load(&self) -> Answer<()> {
        if self.others < MOST_REQUESTS {
            Ok(())
        } else {
            Err(Refusal::unavailable("the server is busy; try again"))
        }
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.working.fetch_sub(1, SeqCst);
    }
}

impl Admission {
    pub fn enter(&self) -> Answer<Place<'_>> {
        let place = Place {
            working: &self.working,
            others: self.working.fetch_add(1, SeqCst),
        };
        if self.closed.load(SeqCst) {
            return Err(Refusal::unavailable(STOPPING));
        }
        Ok(place)
    }

    /// Refuses new requests, waits for those that are being worked on, and then cancels them.
    pub fn close(&self) {
        self.closed.store(true, SeqCst);
        self.wait(GRACE);
        self.cancellation.cancel();
        self.wait(LAST_WORD);
    }

    fn wait(&self, longest: Duration) {
        let since = Instant::now();
        loop {
            let busy = self.working.load(SeqCst) > 0;
            // The last pause lets the last answers reach their sockets.
            std::thread::sleep(Duration::from_millis(25));
            if !busy || since.elapsed() > longest {
                return;
            }
        }
    }
}
