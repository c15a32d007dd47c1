//! The SPARQL 1.1 Protocol, and the service description.

use super::App;
use super::admission::Work;
use super::error::{HttpError, HttpResult};
use super::message::{Parameters, Request, address, body, cancellation, content_type, empty};
use super::negotiation::{AcceptedFormats, GRAPHS, TABLES};
use super::spool::Spool;
use crate::results::{Format, write_quads, write_results};
use hyper::{Method, StatusCode};
use oxigraph::io::{RdfFormat, RdfParser};
use oxigraph::sparql::QueryResults;
use relweave_plugin::SparqlOptions;
use std::time::Instant;

/// The protocol's names for the parts of a query request or an update request.
#[derive(PartialEq)]
struct Operation {
    parameter: &'static str,
    media_type: &'static str,
    default_graph: &'static str,
    named_graph: &'static str,
    language: &'static str,
}

const QUERY: Operation = Operation {
    parameter: "query",
    media_type: "application/sparql-query",
    default_graph: "default-graph-uri",
    named_graph: "named-graph-uri",
    language: "sd:SPARQL11Query",
};

const UPDATE: Operation = Operation {
    parameter: "update",
    media_type: "application/sparql-update",
    default_graph: "using-graph-uri",
    named_graph: "using-named-graph-uri",
    language: "sd:SPARQL11Update",
};

const FORM: &str = "application/x-www-form-urlencoded";

/// Whether a request has an update. It must miss none, because a read may be run twice. It runs on
/// an asynchronous thread, so it decodes only the start of each parameter.
pub fn work(request: &Request) -> Work {
    let has_update = |form: &[u8]| {
        form.split(|&byte| byte == b'&').any(|field| {
            // Enough for the name with every letter percent-encoded, and the equals sign.
            let start = &field[..field.len().min(3 * UPDATE.parameter.len() + 1)];
            url::form_urlencoded::parse(start).any(|(name, _)| name == UPDATE.parameter)
        })
    };
    let media_type = content_type(request);
    let query_string = request.uri().query().unwrap_or_default().as_bytes();
    let is_update = media_type == UPDATE.media_type
        || (media_type == FORM && (has_update(body(request)) || has_update(query_string)));
    if is_update { Work::Write } else { Work::Read }
}

pub fn query(app: &App, request: &Request) -> HttpResult {
    handle(app, request, &[QUERY])
}

pub fn update(app: &App, request: &Request) -> HttpResult {
    handle(app, request, &[UPDATE])
}

pub fn either(app: &App, request: &Request) -> HttpResult {
    handle(app, request, &[QUERY, UPDATE])
}

/// `offered` are the operations that the route takes.
fn handle(app: &App, request: &Request, offered: &[Operation]) -> HttpResult {
    let mut parameters = Parameters::of(request)?;
    let posted = request.method() == Method::POST;
    if posted {
        add_body(&mut parameters, request, offered)?;
    }
    let options = |operation: Operation| -> HttpResult<_> {
        Ok(SparqlOptions {
            base_iri: Some(address(request)?),
            default_graphs: parameters.iris(operation.default_graph)?,
            named_graphs: parameters.iris(operation.named_graph)?,
            cancellation: cancellation(request).clone(),
            ..app.sparql.clone()
        })
    };
    let text = |operation: Operation| -> HttpResult<_> {
        let text = parameters.one(operation.parameter)?;
        Ok(text.map(|text| text.trim_start_matches('\u{feff}')))
    };
    match (text(QUERY)?, text(UPDATE)?) {
        (Some(query), None) if offered.contains(&QUERY) => {
            let options = options(QUERY)?;
            explain_timeout(app, || results(app, request, query, &options))
        }
        (None, Some(update)) if offered.contains(&UPDATE) && posted => {
            let options = options(UPDATE)?;
            explain_timeout(app, || Ok(app.relweave.update_with(update, &options)?))?;
            Ok(empty(StatusCode::NO_CONTENT))
        }
        (None, None) if !posted => describe(app, request, offered),
        _ => Err(HttpError::bad_request(
            "give one query to /query or /sparql, or POST one update to /update or /sparql",
        )),
    }
}

fn add_body(
    parameters: &mut Parameters,
    request: &Request,
    offered: &[Operation],
) -> HttpResult<()> {
    let media_type = content_type(request);
    if media_type == FORM {
        return parameters.add_form(body(request));
    }
    let Some(operation) = offered.iter().find(|own| own.media_type == media_type) else {
        let types: Vec<&str> = offered.iter().map(|own| own.media_type).collect();
        let message = format!("send {} or a form", types.join(", "));
        return Err(HttpError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, message));
    };
    let text = str::from_utf8(body(request))
        .map_err(|_| HttpError::bad_request("the body is not UTF-8"))?;
    parameters.add(operation.parameter, text.into());
    Ok(())
}

/// Runs `work`. A timeout comes back as a plain cancellation, so this gives it a message of its own.
fn explain_timeout<T>(app: &App, work: impl FnOnce() -> HttpResult<T>) -> HttpResult<T> {
    let started = Instant::now();
    work().map_err(|error| match app.sparql.timeout {
        _ if error.status != StatusCode::SERVICE_UNAVAILABLE => error,
        Some(timeout) if started.elapsed() > timeout => HttpError::unavailable(format!(
            "the request was stopped after {} s; narrow it, start a job, or raise --timeout-s",
            timeout.as_secs()
        )),
        _ => error,
    })
}

fn results(app: &App, request: &Request, query: &str, options: &SparqlOptions) -> HttpResult {
    let accepted = AcceptedFormats::of(request)?;
    let results = app.relweave.query_with(query, options)?;
    let format = match results {
        QueryResults::Graph(_) => Format::Graph(accepted.choose(GRAPHS)?),
        _ => Format::Table(accepted.choose(TABLES)?),
    };
    Spool::fill(request, format.media_type(), |output| {
        write_results(results, format, output)
    })
}

/// The service description.
fn describe(app: &App, request: &Request, offered: &[Operation]) -> HttpResult {
    let address = address(request)?;
    let languages = Vec::from_iter(offered.iter().map(|own| own.language)).join(", ");
    let union = if app.sparql.union_default_graph {
        ", sd:UnionDefaultGraph"
    } else {
        ""
    };
    let turtle = format!(
        "PREFIX sd: <http://www.w3.org/ns/sparql-service-description#>
        PREFIX f: <http://www.w3.org/ns/formats/>
        PREFIX rw: <urn:relweave:>
        [] a sd:Service ;
          sd:endpoint {address} ;
          sd:supportedLanguage {languages} ;
          sd:feature sd:EmptyGraphs, rw:extract{union} ;
          sd:resultFormat f:SPARQL_Results_JSON, f:SPARQL_Results_XML, f:SPARQL_Results_CSV,
            f:SPARQL_Results_TSV, f:Turtle, f:N-Triples, f:RDF_XML, f:JSON-LD, f:N3, f:N-Quads,
            f:TriG ."
    );
    let quads = RdfParser::from_format(RdfFormat::Turtle).for_slice(&turtle);
    let format = AcceptedFormats::of(request)?.choose(GRAPHS)?;
    Spool::fill(request, format.media_type(), |output| {
        write_quads(quads.map(|quad| Ok(quad?)), format, output)
    })
}
