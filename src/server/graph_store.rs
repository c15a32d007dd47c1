//! The SPARQL 1.1 Graph Store Protocol. Without `graph` or `default`, the target is the whole dataset.

use super::exchange::{
    Answer, DATASETS, GRAPHS, Parameters, Refusal, Request, Spooled, accept, body, content_type,
    negotiate, origin, respond,
};
use super::routes::App;
use crate::files::decoded;
use crate::results::{write_graph, write_quads};
use oxhttp::model::header::LOCATION;
use oxhttp::model::{Body, HeaderValue, Method, StatusCode};
use oxigraph::io::{RdfFormat, RdfParser};
use oxigraph::model::{BlankNode, GraphName, NamedNode, Quad};

fn target(request: &Request) -> Answer<Option<GraphName>> {
    let parameters = Parameters::of(request)?;
    match (
        &parameters.iris("graph")?[..],
        parameters.one("default")?,
        parameters.0.len(),
    ) {
        ([], None, 0) => Ok(None),
        ([], Some(_), 1) => Ok(Some(GraphName::DefaultGraph)),
        ([graph], None, 1) => Ok(Some(graph.clone().into())),
        _ => Err(Refusal::bad(
            "give ?graph=IRI or ?default, and nothing else",
        )),
    }
}

pub fn answer(app: &App, request: &mut Request) -> Answer {
    let (store, graph, method) = (
        app.relweave.store(),
        target(request)?,
        request.method().clone(),
    );
    let exists = match &graph {
        Some(GraphName::NamedNode(name)) => store.contains_named_graph(name)?,
        _ => true,
    };
    match (method, graph) {
        (Method::GET | Method::HEAD | Method::DELETE, Some(graph)) if !exists => Err(Refusal(
            StatusCode::NOT_FOUND,
            format!("the store has no graph {graph}"),
        )),
        (Method::GET | Method::HEAD, graph) => {
            let format = negotiate(
                accept(request).as_deref(),
                if graph.is_some() { GRAPHS } else { DATASETS },
            )?;
            let spooled = Spooled::new(format.media_type(), |output| match &graph {
                Some(graph) => write_graph(store, graph, format, output),
                None => write_quads(store.iter().map(|quad| Ok(quad?)), format, output),
            });
            spooled.map(Spooled::into_response)
        }
        (Method::DELETE, Some(graph)) => {
            app.relweave.write(|transaction| match &graph {
                GraphName::NamedNode(name) => Ok(transaction.remove_named_graph(name)?),
                _ => Ok(transaction.clear_graph(&graph)?),
            })?;
            Ok(respond(StatusCode::NO_CONTENT, None, Body::empty()))
        }
        (Method::DELETE | Method::PUT, None) => Err(Refusal::bad(
            "give ?graph=IRI or ?default; to empty the whole store, send the update DROP ALL",
        )),
        (method, graph) => add(app, request, graph, exists, method == Method::PUT),
    }
}

fn add(
    app: &App,
    request: &mut Request,
    graph: Option<GraphName>,
    exists: bool,
    replace: bool,
) -> Answer {
    let media_type = content_type(request);
    let format = RdfFormat::from_media_type(&media_type).ok_or_else(|| {
        Refusal(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            format!("{media_type:?} is no RDF format; send text/turtle, for example"),
        )
    })?;
    // Triples that are posted to the store itself get a new graph.
    let minted = (graph.is_none() && !format.supports_datasets()).then(|| {
        NamedNode::new_unchecked(format!(
            "urn:relweave-graph:{}",
            BlankNode::default().as_str()
        ))
    });
    let graph = graph.or(minted.clone().map(Into::into));
    let mut parser = RdfParser::from_format(format)
        .rename_blank_nodes()
        .with_base_iri(origin(request) + "/store")
        .map_err(Refusal::bad)?;
    if let Some(graph) = &graph {
        parser = parser
            .without_named_graphs()
            .with_default_graph(graph.clone());
    }
    let bytes = body(request, app.most_body_bytes)?;
    let quads: Vec<Quad> = crate::on_deep_stack(|| {
        parser
            .for_reader(decoded(&bytes[..]))
            .collect::<Result<_, _>>()
    })?
    .map_err(Refusal::bad)?;
    app.relweave.write(|transaction| {
        if let Some(graph) = graph.as_ref().filter(|_| replace) {
            transaction.clear_graph(graph)?;
        }
        if let Some(GraphName::NamedNode(name)) = &graph {
            transaction.insert_named_graph(name);
        }
        transaction.extend(&quads);
        Ok(())
    })?;
    let mut response = respond(
        if exists && minted.is_none() {
            StatusCode::NO_CONTENT
        } else {
            StatusCode::CREATED
        },
        None,
        Body::empty(),
    );
    if let Some(graph) = minted {
        response.headers_mut().insert(
            LOCATION,
            HeaderValue::try_from(format!(
                "{}/store?graph={}",
                origin(request),
                graph.as_str()
            ))?,
        );
    }
    Ok(response)
}
