//! The SPARQL 1.1 Graph Store Protocol. Without `graph` or `default`, the target is the whole dataset.

use super::App;
use super::admission::Work;
use super::error::{HttpError, HttpResult};
use super::message::{Parameters, Request, address, body, content_type, empty};
use super::negotiation::{AcceptedFormats, DATASETS, GRAPHS};
use super::spool::Spool;
use crate::files::decoded;
use crate::reading::contexts;
use crate::results::{write_graph, write_quads};
use hyper::header::LOCATION;
use hyper::{Method, StatusCode};
use oxigraph::io::{RdfFormat, RdfParser};
use oxigraph::model::{BlankNode, GraphName, NamedNode, Quad};

pub fn work(request: &Request) -> Work {
    if request.method().is_safe() {
        Work::Read
    } else {
        Work::Write
    }
}

pub fn handle(app: &App, request: &Request) -> HttpResult {
    let graph = target(request)?;
    let exists = match &graph {
        Some(GraphName::NamedNode(name)) => app.relweave.store().contains_named_graph(name)?,
        _ => true,
    };
    match (request.method().clone(), graph) {
        (Method::GET | Method::HEAD | Method::DELETE, Some(graph)) if !exists => {
            let message = format!("the store has no graph {graph}");
            Err(HttpError::new(StatusCode::NOT_FOUND, message))
        }
        (Method::GET | Method::HEAD, graph) => get(app, request, graph.as_ref()),
        (Method::DELETE, Some(graph)) => delete(app, &graph),
        (Method::DELETE | Method::PUT, None) => Err(HttpError::bad_request(
            "give ?graph=IRI or ?default; to empty the whole store, send the update DROP ALL",
        )),
        (_, None) if !format(request)?.supports_datasets() => add_new_graph(app, request),
        (_, graph) => {
            add(app, request, graph.as_ref())?;
            Ok(empty(if exists {
                StatusCode::NO_CONTENT
            } else {
                StatusCode::CREATED
            }))
        }
    }
}

/// The graph that the URL names. `None` is the whole dataset.
fn target(request: &Request) -> HttpResult<Option<GraphName>> {
    let parameters = Parameters::of(request)?;
    let default = parameters.one("default")?;
    match (&parameters.iris("graph")?[..], default, parameters.count()) {
        ([], None, 0) => Ok(None),
        ([], Some(_), 1) => Ok(Some(GraphName::DefaultGraph)),
        ([graph], None, 1) => Ok(Some(graph.clone().into())),
        _ => Err(HttpError::bad_request(
            "give ?graph=IRI or ?default, and nothing else",
        )),
    }
}

fn get(app: &App, request: &Request, graph: Option<&GraphName>) -> HttpResult {
    let store = app.relweave.store();
    let format =
        AcceptedFormats::of(request)?.choose(if graph.is_some() { GRAPHS } else { DATASETS })?;
    Spool::fill(request, format.media_type(), |output| match graph {
        Some(graph) => write_graph(store, graph, format, output),
        None => write_quads(store.iter().map(|quad| Ok(quad?)), format, output),
    })
}

fn delete(app: &App, graph: &GraphName) -> HttpResult {
    app.relweave.write(|transaction| match graph {
        GraphName::NamedNode(name) => Ok(transaction.remove_named_graph(name)?),
        _ => Ok(transaction.clear_graph(graph)?),
    })?;
    Ok(empty(StatusCode::NO_CONTENT))
}

/// Triples that are posted to the store itself get a new graph.
fn add_new_graph(app: &App, request: &Request) -> HttpResult {
    let name = format!("urn:relweave-graph:{}", BlankNode::default().as_str());
    let location = format!("{}?graph={name}", address(request)?.as_str());
    add(app, request, Some(&NamedNode::new(name)?.into()))?;
    let mut response = empty(StatusCode::CREATED);
    response
        .headers_mut()
        .insert(LOCATION, location.try_into()?);
    Ok(response)
}

/// Adds the request's quads to the store. A PUT empties the graph first.
fn add(app: &App, request: &Request, graph: Option<&GraphName>) -> HttpResult<()> {
    let quads = parse(request, graph)?;
    Ok(app.relweave.write(|transaction| {
        if let Some(graph) = graph.filter(|_| request.method() == Method::PUT) {
            transaction.clear_graph(graph)?;
        }
        if let Some(GraphName::NamedNode(name)) = graph {
            transaction.insert_named_graph(name);
        }
        transaction.extend(&quads);
        Ok(())
    })?)
}

fn format(request: &Request) -> HttpResult<RdfFormat> {
    let media_type = content_type(request);
    RdfFormat::from_media_type(&media_type).ok_or_else(|| {
        let message = format!("{media_type:?} is no RDF format; send text/turtle, for example");
        HttpError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, message)
    })
}

fn parse(request: &Request, graph: Option<&GraphName>) -> HttpResult<Vec<Quad>> {
    let mut parser = RdfParser::from_format(format(request)?)
        .rename_blank_nodes()
        .with_base_iri(address(request)?.into_string())
        .map_err(HttpError::bad_request)?;
    if let Some(graph) = graph {
        parser = parser
            .without_named_graphs()
            .with_default_graph(graph.clone());
    }
    let quads = parser.for_reader(decoded(body(request)));
    let quads: Result<_, _> = quads.with_document_loader(contexts::load).collect();
    quads.map_err(HttpError::bad_request)
}
