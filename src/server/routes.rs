//! Finds a request's route, checks the request, runs its handler, and completes the response.

use super::admission::Work;
use super::error::{HttpError, HttpResult};
use super::message::{Payload, Request, Response, add_header, text};
use super::{App, access, admin, graph_store, page, protocol, status};
use hyper::StatusCode;
use hyper::body::{Body, Incoming};
use hyper::header::{ALLOW, CONNECTION, RETRY_AFTER, WWW_AUTHENTICATE};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;
use tracing::field::Empty;
use tracing::{Instrument, info_span};

/// What is checked beside the `Host` header. Each level includes the checks of those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Protection {
    Open,
    /// The token. This is the review page's level: other sites may link to it, and a browser that
    /// prompts for the token there does not prompt again for the page's queries.
    Token,
    /// The request must not come from another site's page.
    SameOrigin,
}

#[derive(Clone, Copy)]
struct Route {
    path: &'static str,
    /// As the `Allow` header lists them.
    methods: &'static str,
    protection: Protection,
    /// Whether a request reads or writes the store. One that does neither bypasses admission control.
    work: fn(&Request) -> Option<Work>,
    handler: fn(&App, &Request) -> HttpResult,
}

/// What logs and metrics call a path or method that the server does not have. They never take
/// the client's spelling, which could be any text.
const OTHER: &str = "other";

static NEXT_REQUEST_ID: AtomicU64 = AtomicU64::new(1);

impl Route {
    fn of(request: &Request) -> Option<Self> {
        use Protection::{Open, SameOrigin, Token};
        const GET: &str = "GET, HEAD";
        const POST: &str = "GET, HEAD, POST";
        const ALL: &str = "GET, HEAD, POST, PUT, DELETE";
        let route = |path, methods, protection, work, handler| Self {
            path,
            methods,
            protection,
            work,
            handler,
        };
        let no_work: fn(&Request) -> _ = |_| None;
        let read = |_: &Request| Some(Work::Read);
        let sparql = |request: &Request| Some(protocol::work(request));
        let graphs = |request: &Request| Some(graph_store::work(request));
        let files = page::paths().map(|path| route(path, GET, Token, no_work, page::handle));
        let routes = [
            route("/query", POST, SameOrigin, read, protocol::query),
            route("/update", POST, SameOrigin, sparql, protocol::update),
            route("/sparql", POST, SameOrigin, sparql, protocol::either),
            route("/store", ALL, SameOrigin, graphs, graph_store::handle),
            route("/backup", "GET", SameOrigin, read, admin::backup),
            route("/metrics", GET, SameOrigin, no_work, admin::metrics),
            route("/health", GET, Open, read, admin::health),
        ];
        let mut all = routes.into_iter().chain(files);
        all.find(|route| route.path == request.uri().path())
    }

    /// The request's method, if this route takes it.
    fn allowed_method(&self, request: &Request) -> Option<&'static str> {
        let mut methods = self.methods.split(", ");
        methods.find(|&method| method == request.method())
    }
}

pub async fn handle(app: &Arc<App>, request: hyper::Request<Incoming>) -> Response {
    let started = Instant::now();
    let (head, body) = request.into_parts();
    let request = Request::from_parts(head, Payload::default());
    let route = Route::of(&request);
    let path = route.map_or(OTHER, |route| route.path);
    let method = route.and_then(|route| route.allowed_method(&request));
    let span = info_span!(
        "request",
        id = NEXT_REQUEST_ID.fetch_add(1, Relaxed),
        method = method.unwrap_or(OTHER),
        route = path,
        status = Empty,
    );
    let mut unread = Some(body).filter(|body| !body.is_end_stream());
    let result = respond(app, request, &mut unread, route);
    let result = result.instrument(span.clone()).await;
    let mut response = result.unwrap_or_else(|error| error_response(&error, route));
    if unread.is_some() {
        add_header(&mut response, CONNECTION, "close");
    }
    access::add_security_headers(&mut response);
    let code = response.status();
    span.record("status", code.as_u16());
    if code.is_server_error() && code != StatusCode::SERVICE_UNAVAILABLE {
        span.in_scope(|| status::request_failed(path, code));
    }
    app.metrics.count_request(path, code, started.elapsed());
    response
}

/// Sets `unread` to `None` once the whole body has been received.
async fn respond(
    app: &Arc<App>,
    mut request: Request,
    unread: &mut Option<Incoming>,
    route: Option<Route>,
) -> HttpResult {
    let route = check_headers(app, &request, route)?;
    if let Some(body) = unread.as_mut().filter(|_| !request.method().is_safe()) {
        request.body_mut().upload = app.uploads.receive(body).await?.into();
        *unread = None;
    }
    let shared = app.clone();
    let Some(work) = (route.work)(&request) else {
        return tokio::task::spawn_blocking(move || (route.handler)(&shared, &request)).await?;
    };
    if work == Work::Write
        && let Some(cause) = app.read_only.get()
    {
        let status = StatusCode::INSUFFICIENT_STORAGE;
        return Err(HttpError::new(status, admin::no_writes(cause)));
    }
    let handler = move |cancellation| {
        let mut request = request.clone();
        request.body_mut().cancellation = cancellation;
        (route.handler)(&shared, &request)
    };
    app.admission.run(work, Arc::new(handler)).await
}

/// Makes the checks that need no body, so that a refused request's body is never stored.
fn check_headers(app: &App, request: &Request, route: Option<Route>) -> HttpResult<Route> {
    app.access.check_host(request)?;
    let route = route.ok_or_else(not_found)?;
    if route.allowed_method(request).is_none() {
        let message = format!("{} takes {}", route.path, route.methods);
        return Err(HttpError::new(StatusCode::METHOD_NOT_ALLOWED, message));
    }
    if route.protection >= Protection::SameOrigin {
        access::check_origin(request)?;
    }
    if route.protection >= Protection::Token {
        app.access.check_token(request)?;
    }
    Ok(route)
}

pub fn not_found() -> HttpError {
    let message = "nothing is here; SPARQL is at /sparql";
    HttpError::new(StatusCode::NOT_FOUND, message)
}

fn error_response(error: &HttpError, route: Option<Route>) -> Response {
    let mut response = text(error.status, &error.message);
    let header = match error.status {
        StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, "Basic realm=\"relweave\"")),
        _ if error.is_temporary => Some((RETRY_AFTER, "1")),
        StatusCode::METHOD_NOT_ALLOWED => route.map(|route| (ALLOW, route.methods)),
        _ => None,
    };
    if let Some((name, value)) = header {
        add_header(&mut response, name, value);
    }
    response
}
