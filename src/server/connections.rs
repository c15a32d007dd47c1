//! Accepts connections, has hyper speak HTTP/1 on them, and closes those that are idle.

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

/// Open connections. With a usual limit of 1,024 open files, this leaves half for the store.
const MOST_CONNECTIONS: u32 = 512;
/// How long a client may take to send a request's headers, or to read more of an answer.
pub const IDLE: Duration = Duration::from_secs(30);
/// A new connection has this long to send its request before it can be closed to make room.
const NEW: Duration = Duration::from_millis(500);
/// The pause before another try at accepting a connection.
const RETRY: Duration = Duration::from_millis(100);
/// A closed connection is read for at most this long, and until it pauses for [`LINGER_PAUSE`].
const LINGER: Duration = Duration::from_secs(5);
const LINGER_PAUSE: Duration = Duration::from_millis(250);

pub struct Connections {
    room: Arc<Semaphore>,
    /// Tells the open connections that another one is waiting for room.
    crowded: Notify,
    closing: CancellationToken,
}

impl Connections {
    pub fn new() -> Self {
        Self {
            room: Semaphore::new(MOST_CONNECTIONS as usize).into(),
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
        _ = self.room.acquire_many(MOST_CONNECTIONS).await;
    }

    async fn make_room(&self) -> OwnedSemaphorePermit {
        loop {
            if let Ok(Ok(room)) = timeout(RETRY, self.room.clone().acquire_owned()).await {
                return room;
            }
            self.crowded.notify_waiters();
        }
    }

    /// Returns when a connection should take no further request.
    async fn unwanted(&self) {
        let crowded = async {
            sleep(NEW).await;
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
                    let room = connections.make_room().await;
                    tokio::spawn(serve(app.clone(), stream, room));
                }
                // Most likely the process has run out of files.
                Err(_) => {
                    connections.crowded.notify_waiters();
                    sleep(RETRY).await;
                }
            }
        }
    };
    connections.closing.run_until_cancelled(accepting).await;
}

/// An error here is the client's own, such as a timeout or a reset, and ends only its connection.
async fn serve(app: Arc<App>, mut stream: TcpStream, _room: OwnedSemaphorePermit) {
    _ = stream.set_nodelay(true);
    {
        let mut io = TimeoutWriter::new(&mut stream);
        io.set_timeout(Some(IDLE));
        let service = service_fn(|request| async {
            Ok::<_, Infallible>(routes::handle(&app, request).await)
        });
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(IDLE)
                .serve_connection(TokioIo::new(Box::pin(io)), service)
        );
        tokio::select! {
            biased;
            _ = &mut connection => {}
            () = app.connections.unwanted() => {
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
