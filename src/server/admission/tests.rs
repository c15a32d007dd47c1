//! The handlers here stand in for queries, and end only when a test lets them.

use super::*;
use crate::server::message::empty;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

const SLOTS: usize = MIN_READ_SLOTS as usize;
const POLL: Duration = Duration::from_millis(5);

/// Controls and counts the handlers of many heavy requests.
#[derive(Default)]
struct Heavy {
    may_finish: AtomicBool,
    /// While this is set, a cancelled handler does not return, like a query with much memory to free.
    is_slow_to_stop: AtomicBool,
    starts: AtomicUsize,
}

impl Heavy {
    fn handle(&self, token: &CancellationToken) -> HttpResult {
        self.starts.fetch_add(1, SeqCst);
        while !self.may_finish.load(SeqCst) {
            if token.is_cancelled() && !self.is_slow_to_stop.load(SeqCst) {
                return Err(HttpError::unavailable("cancelled"));
            }
            std::thread::sleep(POLL);
        }
        Ok(empty(StatusCode::OK))
    }
}

struct Server {
    admission: Arc<Admission>,
    heavy: Arc<Heavy>,
}

impl Server {
    fn new() -> Self {
        Self {
            admission: Admission::new(1, Duration::from_secs(3600)).into(),
            heavy: Arc::default(),
        }
    }

    /// Starts `count` clients. Aborting one's task is its leaving. Each gives whether it was answered.
    fn send_heavy(&self, work: Work, count: usize) -> Vec<JoinHandle<bool>> {
        let send = |_| {
            let (admission, heavy) = (self.admission.clone(), self.heavy.clone());
            let handler = Arc::new(move |token| heavy.handle(&token));
            tokio::spawn(async move { admission.run(work, handler).await.is_ok() })
        };
        (0..count).map(send).collect()
    }

    /// Sends heavy reads in groups, so that none waits long enough for a 503, until all have started.
    async fn send_heavy_reads(&self, groups: usize) -> Vec<JoinHandle<bool>> {
        let mut clients = Vec::new();
        for _ in 0..groups {
            clients.extend(self.send_heavy(Work::Read, SLOTS));
            until(|| self.starts() == clients.len()).await;
        }
        clients
    }

    async fn answers_a_small_read(&self) -> bool {
        let handler = Arc::new(|_| Ok(empty(StatusCode::OK)));
        self.admission.run(Work::Read, handler).await.is_ok()
    }

    fn starts(&self) -> usize {
        self.heavy.starts.load(SeqCst)
    }
}

/// Lets the handlers end when a test fails, because the runtime waits for them.
impl Drop for Server {
    fn drop(&mut self) {
        self.heavy.may_finish.store(true, SeqCst);
    }
}

async fn until(condition: impl Fn() -> bool) {
    let polling = async {
        while !condition() {
            sleep(POLL).await;
        }
    };
    timeout(Duration::from_secs(120), polling).await.unwrap();
}

#[tokio::test]
async fn a_small_read_does_not_wait_for_the_reads_of_departed_clients_to_stop() {
    let server = Server::new();
    let clients = server.send_heavy_reads(25).await;
    until(|| server.admission.running() <= 2 * SLOTS).await;
    server.heavy.is_slow_to_stop.store(true, SeqCst);
    clients.iter().for_each(JoinHandle::abort);
    assert!(server.answers_a_small_read().await);
    assert!(server.admission.running() >= SLOTS);

    server.heavy.is_slow_to_stop.store(false, SeqCst);
    server.admission.idle().await;
    assert_eq!(server.starts(), 200, "a departed client's read restarted");
}

#[tokio::test]
async fn heavy_reads_make_way_for_a_small_one_and_are_all_answered_later() {
    let server = Server::new();
    let clients = server.send_heavy_reads(4).await;
    assert!(server.answers_a_small_read().await);
    until(|| server.admission.running() < 2 * SLOTS).await;
    server.heavy.may_finish.store(true, SeqCst);
    for client in clients {
        assert!(client.await.unwrap());
    }
    assert!(server.starts() > 4 * SLOTS);
}

#[tokio::test]
async fn no_request_starts_twice_while_no_read_waits() {
    let server = Server::new();
    let mut clients = server.send_heavy_reads(1).await;
    until(|| server.admission.long_slots.available_permits() == 0).await;
    clients.extend(server.send_heavy(Work::Read, SLOTS));
    clients.extend(server.send_heavy(Work::Write, 40));
    sleep(3 * SHORT_READ).await;
    until(|| server.admission.running() == 2 * SLOTS + WRITE_SLOTS as usize).await;
    server.heavy.may_finish.store(true, SeqCst);
    for client in clients {
        assert!(client.await.unwrap());
    }
    assert_eq!(server.starts(), 2 * SLOTS + 40);
}

#[tokio::test]
async fn reads_that_cannot_be_stopped_take_a_limited_number_of_threads() {
    let server = Server::new();
    server.heavy.is_slow_to_stop.store(true, SeqCst);
    let max_threads = server.admission.max_threads as usize;
    let _clients = server.send_heavy_reads(max_threads / SLOTS).await;
    assert!(!server.answers_a_small_read().await);
    assert_eq!(server.admission.running(), max_threads);
}
