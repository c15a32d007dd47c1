//! Finds a request's route, admits it, and finishes its response.

use super::admission::Work;
use super::exchange::{Received, Request, Response, add_header, cancellation, text};
use super::refusal::{Answer, Refusal};
use super::{App, graph_store, guard, operations, page, protocol};
use hyper::StatusCode;
use hyper::body::{Body, Incoming};
use hyper::header::{ALLOW, CONNECTION, RETRY_AFTER, WWW_AUTHENTICATE};
use std::sync::Arc;
use std::time::Instant;

/// Each has the checks of those before it, and one more.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Access {
    Open,
    /// Another site may link to the page. The token is asked for there, so that a browser prompts once.
    Token,
    OwnSite,
}

#[derive(Clone, Copy)]
struct Route {
    path: &'static str,
    methods: &'static str,
    access: Access,
    /// The slot that a request needs. With none, it is answered even while the server is busy.
    work: fn(&Request) -> Option<Work>,
    answer: fn(&App, &Request) -> Answer,
}

const READ: &str = "GET, HEAD";
const ASK: &str = "GET, HEAD, POST";
const EDIT: &str = "GET, HEAD, POST, PUT, DELETE";

impl Route {
    fn of(request: &Request) -> Option<Self> {
        use Access::{Open, OwnSite, Token};
        let route = |path, methods, access, work, answer| Self {
            path,
            methods,
            access,
            work,
            answer,
        };
        let light: fn(&Request) -> _ = |_| None;
        let read = |_: &Request| Some(Work::Read);
        let sparql = |request: &Request| Some(protocol::work(request));
        let graphs = |request: &Request| Some(graph_store::work(request));
        let files = page::paths().map(|path| route(path, READ, Token, light, page::answer));
        let routes = [
            route("/query", ASK, OwnSite, read, protocol::query),
            route("/update", ASK, OwnSite, sparql, protocol::update),
            route("/sparql", ASK, OwnSite, sparql, protocol::either),
            route("/store", EDIT, OwnSite, graphs, graph_store::answer),
            route("/backup", "GET", OwnSite, read, operations::backup),
            route("/metrics", READ, OwnSite, light, operations::metrics),
            route("/health", READ, Open, read, operations::health),
        ];
        let mut all = routes.into_iter().chain(files);
        all.find(|route| route.path == request.uri().path())
    }
}

pub async fn handle(app: &Arc<App>, request: hyper::Request<Incoming>) -> Response {
    let started = Instant::now();
    let (head, body) = request.into_parts();
    let request = Request::from_parts(head, Received::default());
    let route = Route::of(&request);
    let mut unread = Some(body).filter(|body| !body.is_end_stream());
    let answer = answer(app, request, &mut unread, route).await;
    let mut response = answer.unwrap_or_else(|refusal| refuse(&refusal, route));
    if unread.is_some() {
        add_header(&mut response, CONNECTION, "close");
    }
    guard::protect(&mut response);
    let path = route.map_or("other", |route| route.path);
    app.metrics
        .count_request(path, response.status(), started.elapsed());
    response
}

/// The body is taken from `unread` when all of it has come.
async fn answer(
    app: &Arc<App>,
    mut request: Request,
    unread: &mut Option<Incoming>,
    route: Option<Route>,
) -> Answer {
    let route = check(app, &request, route)?;
    if let Some(body) = unread.as_mut().filter(|_| !request.method().is_safe()) {
        request.body_mut().upload = app.uploads.receive(body).await?;
        *unread = None;
    }
    let (work, cancellation) = ((route.work)(&request), cancellation(&request).clone());
    let shared = app.clone();
    let answer = move || (route.answer)(&shared, &request);
    match work {
        Some(work) => app.admission.run(work, cancellation, answer).await,
        None => tokio::task::spawn_blocking(answer).await?,
    }
}

/// All that can be refused from the headers alone.
fn check(app: &App, request: &Request, route: Option<Route>) -> Answer<Route> {
    app.guard.check_host(request)?;
    let route = route.ok_or_else(not_found)?;
    let mut methods = route.methods.split(", ");
    if !methods.any(|method| method == request.method()) {
        let message = format!("{} takes {}", route.path, route.methods);
        return Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, message));
    }
    if route.access >= Access::OwnSite {
        guard::check_site(request)?;
    }
    if route.access >= Access::Token {
        app.guard.check_token(request)?;
    }
    Ok(route)
}

pub fn not_found() -> Refusal {
    let message = "nothing is here; SPARQL is at /sparql";
    Refusal::new(StatusCode::NOT_FOUND, message)
}

fn refuse(refusal: &Refusal, route: Option<Route>) -> Response {
    let mut response = text(refusal.status, &refusal.message);
    let hint = match refusal.status {
        StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, "Basic realm=\"relweave\"")),
        _ if refusal.is_temporary => Some((RETRY_AFTER, "1")),
        StatusCode::METHOD_NOT_ALLOWED => route.map(|route| (ALLOW, route.methods)),
        _ => None,
    };
    if let Some((name, value)) = hint {
        add_header(&mut response, name, value);
    }
    response
}
