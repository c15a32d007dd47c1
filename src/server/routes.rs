//! Finds a request's route, admits it, and finishes its response.

use super::exchange::{Request, Response, add_header, text};
use super::refusal::{Answer, Refusal};
use super::{App, graph_store, guard, operations, page, protocol};
use oxhttp::model::header::{ALLOW, CONNECTION, RETRY_AFTER, WWW_AUTHENTICATE};
use oxhttp::model::{Body, HeaderValue, Method, StatusCode};
use std::time::Instant;

/// The body of a refused request is read to its end, to keep the connection, up to this size.
const MOST_DRAINED: u64 = 1 << 20;

/// Each has the checks of those before it, and one more.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Access {
    Open,
    /// Another site may link to the page. The token is asked for there, so that a browser prompts once.
    Token,
    OwnSite,
    /// Refused while the server is busy.
    Work,
}

#[derive(Clone, Copy)]
struct Route {
    path: &'static str,
    methods: &'static str,
    access: Access,
    answer: fn(&App, &mut Request) -> Answer,
}

const READ: &str = "GET, HEAD";
const ASK: &str = "GET, HEAD, POST";
const EDIT: &str = "GET, HEAD, POST, PUT, DELETE";

impl Route {
    fn of(request: &Request) -> Option<Self> {
        let route = |path, methods, access, answer: fn(&App, &mut Request) -> Answer| Self {
            path,
            methods,
            access,
            answer,
        };
        let routes = [
            route("/query", ASK, Access::Work, protocol::query),
            route("/update", ASK, Access::Work, protocol::update),
            route("/sparql", ASK, Access::Work, protocol::either),
            route("/store", EDIT, Access::Work, graph_store::answer),
            route("/backup", "GET", Access::Work, operations::backup),
            route("/metrics", READ, Access::OwnSite, operations::metrics),
            route("/health", READ, Access::Open, operations::health),
        ];
        let files = page::paths().map(|path| route(path, READ, Access::Token, page::answer));
        let mut all = routes.into_iter().chain(files);
        all.find(|route| route.path == request.uri().path())
    }
}

pub fn handle(app: &App, request: &mut Request) -> Response {
    let started = Instant::now();
    let route = Route::of(request);
    let mut response = answer(app, request, route).unwrap_or_else(|refusal| {
        close_if_long(request);
        refuse(&refusal, route)
    });
    guard::protect(&mut response);
    if request.method() == Method::HEAD {
        *response.body_mut() = Body::empty();
    }
    let path = route.map_or("other", |route| route.path);
    app.metrics
        .count_request(path, response.status(), started.elapsed());
    response
}

fn answer(app: &App, request: &mut Request, route: Option<Route>) -> Answer {
    app.guard.check_host(request)?;
    let route = route.ok_or_else(not_found)?;
    let mut methods = route.methods.split(", ");
    if !methods.any(|method| method == request.method()) {
        let message = format!("{} takes {}", route.path, route.methods);
        return Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, message));
    }
    let place = app.admission.enter()?;
    if route.access >= Access::OwnSite {
        guard::check_site(request)?;
    }
    if route.access >= Access::Token {
        app.guard.check_token(request)?;
    }
    if route.access >= Access::Work {
        place.check_load()?;
    }
    (route.answer)(app, request)
}

pub fn not_found() -> Refusal {
    let message = "nothing is here; SPARQL is at /sparql";
    Refusal::new(StatusCode::NOT_FOUND, message)
}

fn refuse(refusal: &Refusal, route: Option<Route>) -> Response {
    let mut response = text(refusal.status, &refusal.message);
    let hint = match refusal.status {
        StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, "Basic realm=\"relweave\"")),
        StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, "1")),
        StatusCode::METHOD_NOT_ALLOWED => route.map(|route| (ALLOW, route.methods)),
        _ => None,
    };
    if let Some((name, value)) = hint {
        add_header(&mut response, name, value);
    }
    response
}

/// oxhttp reads what is left of a body before it answers, unless the body is taken away.
fn close_if_long(request: &mut Request) {
    let length = request.body().len();
    if length.is_none_or(|length| length > MOST_DRAINED) {
        *request.body_mut() = Body::empty();
        let headers = request.headers_mut();
        headers.insert(CONNECTION, HeaderValue::from_static("close"));
    }
}
