//! Admits a request, and hands it to its route.

use super::exchange::{Answer, Refusal, Request, Response, Spooled, respond, text};
use super::guard::Guard;
use super::metrics::{self, Metrics};
use super::protocol::Operation;
use super::{Options, graph_store, page, protocol};
use oxhttp::model::header::{
    ALLOW, CONNECTION, RETRY_AFTER, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS,
};
use oxhttp::model::{Body, HeaderValue, Method, StatusCode};
use oxigraph::model::Quad;
use oxigraph::sparql::CancellationToken;
use relweave_plugin::Relweave;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// The requests that are worked on at once. Further ones get a 503.
const MOST_REQUESTS: usize = 64;
/// How long requests may go on once the server is told to stop.
const GRACE: Duration = Duration::from_secs(10);
/// The body of a refused request is read to its end, to keep the connection, up to this size.
const MOST_DRAINED: u64 = 1 << 20;

const ROUTES: [(&str, &str); 7] = [
    ("/query", "GET, HEAD, POST"),
    ("/update", "GET, HEAD, POST"),
    ("/sparql", "GET, HEAD, POST"),
    ("/store", "GET, HEAD, POST, PUT, DELETE"),
    ("/backup", "GET"),
    ("/health", "GET, HEAD"),
    ("/metrics", "GET, HEAD"),
];

pub struct App {
    pub relweave: Relweave,
    pub metrics: Metrics,
    pub most_body_bytes: u64,
    pub union_default_graph: bool,
    guard: Guard,
    location: Option<PathBuf>,
    timeout: Duration,
    working: AtomicUsize,
    closed: AtomicBool,
}

/// One of the [`MOST_REQUESTS`] places.
struct Turn<'a>(&'a AtomicUsize);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

impl App {
    pub fn new(relweave: Relweave, guard: Guard, metrics: Metrics, options: &Options) -> Self {
        Self {
            relweave,
            metrics,
            most_body_bytes: u64::from(options.max_body_mib) << 20,
            union_default_graph: options.union_default_graph,
            guard,
            location: options.location.clone(),
            timeout: Duration::from_secs(options.timeout_s.into()),
            working: 0.into(),
            closed: false.into(),
        }
    }

    /// Refuses new requests, and waits for those that are being worked on.
    pub fn close(&self) {
        self.closed.store(true, SeqCst);
        let since = Instant::now();
        loop {
            let busy = self.working.load(SeqCst) > 0;
            // The last pause lets the last answers reach their sockets.
            std::thread::sleep(Duration::from_millis(50));
            if !busy || since.elapsed() > GRACE {
                return;
            }
        }
    }

    pub fn handle(&self, request: &mut Request) -> Response {
        let (started, route) = (
            Instant::now(),
            ROUTES
                .into_iter()
                .chain(page::paths().map(|path| (path, "GET, HEAD")))
                .find(|(path, _)| *path == request.uri().path()),
        );
        let mut response = self
            .answer(request, route)
            .unwrap_or_else(|Refusal(status, message)| text(status, &message));
        let extra = match response.status() {
            StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, "Basic realm=\"relweave\"")),
            StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, "1")),
            StatusCode::METHOD_NOT_ALLOWED => route.map(|(_, methods)| (ALLOW, methods)),
            _ => None,
        };
        let headers = extra
            .into_iter()
            .chain([(X_CONTENT_TYPE_OPTIONS, "nosniff")]);
        response
            .headers_mut()
            .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
        if request.method() == Method::HEAD {
            *response.body_mut() = Body::empty();
        }
        // oxhttp reads what is left of a body before it answers, unless the body is taken away.
        if !response.status().is_success()
            && request
                .body()
                .len()
                .is_none_or(|length| length > MOST_DRAINED)
        {
            *request.body_mut() = Body::empty();
            request
                .headers_mut()
                .insert(CONNECTION, HeaderValue::from_static("close"));
        }
        self.metrics.count_request(
            route.map_or("other", |(path, _)| path),
            response.status(),
            started.elapsed(),
        );
        response
    }

    fn answer(&self, request: &mut Request, route: Option<(&str, &str)>) -> Answer {
        self.guard.check_host(request)?;
        let (path, methods) = route.ok_or_else(|| {
            Refusal(
                StatusCode::NOT_FOUND,
                "nothing is here; SPARQL is at /sparql".into(),
            )
        })?;
        if !methods.split(", ").any(|method| method == request.method()) {
            return Err(Refusal(
                StatusCode::METHOD_NOT_ALLOWED,
                format!("{path} takes {methods}"),
            ));
        }
        let (others, _turn) = (self.working.fetch_add(1, SeqCst), Turn(&self.working));
        match path {
            _ if self.closed.load(SeqCst) => {
                return Err(Refusal(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "the server is stopping".into(),
                ));
            }
            "/health" => return self.health(),
            // Another site may link to the page. Its token is asked for now, so that a browser prompts once.
            _ if let Some(file) = page::file(path) => {
                return self.guard.check_token(request).map(|()| file);
            }
            _ => Guard::check_site(request).and_then(|()| self.guard.check_token(request))?,
        }
        match path {
            "/metrics" => Ok(respond(
                StatusCode::OK,
                Some(metrics::MEDIA_TYPE),
                self.metrics.to_text(self.relweave.waiting_jobs())?,
            )),
            _ if others >= MOST_REQUESTS => Err(Refusal(
                StatusCode::SERVICE_UNAVAILABLE,
                "the server is busy; try again".into(),
            )),
            "/query" => protocol::answer(self, request, &[Operation::Query]),
            "/update" => protocol::answer(self, request, &[Operation::Update]),
            "/sparql" => protocol::answer(self, request, &[Operation::Query, Operation::Update]),
            "/store" => graph_store::answer(self, request),
            _ => self.backup(),
        }
    }

    /// Runs SPARQL on a deep stack, and cancels it when its time is up.
    pub fn in_time<T: Send>(
        &self,
        work: impl FnOnce(&CancellationToken) -> Answer<T> + Send,
    ) -> Answer<T> {
        let token = &CancellationToken::new();
        let answer = std::thread::scope(|scope| {
            let (_working, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                (ended.recv_timeout(self.timeout) == Err(RecvTimeoutError::Timeout))
                    .then(|| token.cancel())
            });
            crate::on_deep_stack(|| work(token))
        })?;
        answer.map_err(|refusal| match token.is_cancelled() {
            true => Refusal(StatusCode::SERVICE_UNAVAILABLE, format!("the request was stopped after {} s; narrow it, start a job, or raise --timeout-s", self.timeout.as_secs())),
            false => refusal,
        })
    }

    /// After a failed write to its log, as on a full disk, RocksDB refuses every write, even an empty one.
    fn health(&self) -> Answer {
        let probe = self
            .location
            .as_ref()
            .map(|_| self.relweave.store().extend(Vec::<Quad>::new()));
        match probe {
            Some(Err(error)) => Err(Refusal(
                StatusCode::SERVICE_UNAVAILABLE,
                format!(
                    "the store takes no writes: {error}. Put that right, and restart the server"
                ),
            )),
            _ => Ok(text(StatusCode::OK, "ok")),
        }
    }

    /// A snapshot of the store's files, as a zip archive.
    fn backup(&self) -> Answer {
        let location = self
            .location
            .as_ref()
            .ok_or_else(|| Refusal::bad("this store is in memory; get /store for its quads"))?;
        // Beside the store, a snapshot is made of hard links.
        let scratch = tempfile::tempdir_in(location)?;
        let snapshot = scratch.path().join("snapshot");
        self.relweave.store().backup(&snapshot)?;
        let archive = Spooled::new("application/zip", |output| {
            let mut archive = zip::ZipWriter::new(output);
            let stored = zip::write::SimpleFileOptions::default()
                .compression_method(zip::CompressionMethod::Stored)
                .large_file(true);
            for entry in std::fs::read_dir(&snapshot)? {
                let entry = entry?;
                archive.start_file(entry.file_name().to_string_lossy(), stored)?;
                std::io::copy(&mut std::fs::File::open(entry.path())?, &mut archive)?;
            }
            archive.finish()?;
            Ok(())
        });
        archive.map(Spooled::into_response)
    }
}
