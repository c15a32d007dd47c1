//! Accepts connections, serves HTTP/1 on them with hyper, and closes those that are idle.

use super::{App, routes};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncWriteExt, copy, sink};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};
use tokio_io_timeout::{TimeoutReader, TimeoutWriter};
use tokio_util::sync::CancellationToken;

/// With the usual limit of 1,024 open files, this leaves half of them for the store.
const MAX_CONNECTIONS: u32 = 512;
/// How long a client may take to send a request's headers, or to read more of a response.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
/// A new connection has this long to send its request before it can be closed to make room.
const NEW_CONNECTION_GRACE: Duration = Duration::from_millis(500);
/// The pause before another try at accepting a connection.
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
/// [`linger`] reads for at most this long, and stops when the client pauses for [`LINGER_PAUSE`].
const LINGER: Duration = Duration::from_secs(5);
const LINGER_PAUSE: Duration = Duration::from_millis(250);

pub struct Connections {
    /// One permit for each open connection.
    permits: Arc<Semaphore>,
    /// Tells the open connections that another one is waiting for room.
    crowded: Notify,
    closing: CancellationToken,
}

impl Connections {
    pub fn new() -> Self {
        Self {
            permits: Semaphore::new(MAX_CONNECTIONS as usize).into(),
            crowded: Notify::new(),
            closing: CancellationToken::new(),
        }
    }

    /// Accepts no more connections, and closes each as soon as it has no request to answer.
    pub fn close(&self) {
        self.closing.cancel();
    }

    /// Returns when no connection is open.
    pub async fn closed(&self) {
        _ = self.permits.acquire_many(MAX_CONNECTIONS).await;
    }

    /// Waits until one more connection may be open, and meanwhile asks the others to close.
    async fn make_room(&self) -> OwnedSemaphorePermit {
        loop {
            if let Ok(Ok(permit)) =
                timeout(ACCEPT_RETRY, self.permits.clone().acquire_owned()).await
            {
                return permit;
            }
            self.crowded.notify_waiters();
        }
    }

    /// Returns when a connection should take no further request, because the server is stopping or
    /// another connection needs its place.
    async fn should_close(&self) {
        let crowded = async {
            sleep(NEW_CONNECTION_GRACE).await;
            self.crowded.notified().await;
        };
        self.closing.run_until_cancelled(crowded).await;
    }
}

pub async fn accept(app: Arc<App>, listener: TcpListener) {
    let connections = &app.connections;
    let accepting = async {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    let permit = connections.make_room().await;
                    tokio::spawn(serve(app.clone(), stream, permit));
                }
                // Most likely the process has run out of file descriptors.
                Err(_) => {
                    connections.crowded.notify_waiters();
                    sleep(ACCEPT_RETRY).await;
                }
            }
        }
    };
    connections.closing.run_until_cancelled(accepting).await;
}

/// Serves one connection. Errors, such as a timeout or a reset, are ignored: they only end it.
async fn serve(app: Arc<App>, mut stream: TcpStream, _permit: OwnedSemaphorePermit) {
    _ = stream.set_nodelay(true);
    {
        let mut io = TimeoutWriter::new(&mut stream);
        io.set_timeout(Some(IDLE_TIMEOUT));
        let service = service_fn(|request| async {
            Ok::<_, Infallible>(routes::handle(&app, request).await)
        });
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(IDLE_TIMEOUT)
                .serve_connection(TokioIo::new(Box::pin(io)), service)
        );
        tokio::select! {
            biased;
            _ = &mut connection => {}
            () = app.connections.should_close() => {
                connection.as_mut().graceful_shutdown();
                _ = connection.await;
            }
        }
    }
    linger(stream).await;
}

/// Closing a socket with unread bytes resets it, and a client that is still sending a refused body
/// would never see why it was refused. So the rest is read and dropped (RFC 9112, section 9.6).
async fn linger(mut stream: TcpStream) {
    _ = stream.shutdown().await;
    let mut rest = TimeoutReader::new(stream);
    rest.set_timeout(Some(LINGER_PAUSE));
    _ = timeout(LINGER, copy(&mut pin!(rest), &mut sink())).await;
}
