//! The SPARQL 1.1 Protocol, and the service description.

use super::exchange::{
    Answer, GRAPHS, Parameters, Refusal, Request, Spooled, TABLES, accept, body, content_type,
    negotiate, origin, respond,
};
use super::routes::App;
use crate::results::{Format, write_quads, write_results};
use oxhttp::model::{Body, Method, StatusCode};
use oxigraph::io::{RdfFormat, RdfParser};
use oxigraph::model::NamedNode;
use oxigraph::sparql::QueryResults;
use relweave_plugin::SparqlOptions;

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Query,
    Update,
}

impl Operation {
    /// Its parameter, its media type, and the parameters for its default and named graphs.
    fn names(self) -> [&'static str; 4] {
        match self {
            Self::Query => [
                "query",
                "application/sparql-query",
                "default-graph-uri",
                "named-graph-uri",
            ],
            Self::Update => [
                "update",
                "application/sparql-update",
                "using-graph-uri",
                "using-named-graph-uri",
            ],
        }
    }
}

fn parameters(app: &App, request: &mut Request, offered: &[Operation]) -> Answer<Parameters> {
    let mut parameters = Parameters::of(request)?;
    if request.method() == Method::POST {
        let media_type = content_type(request);
        if let Some([name, ..]) = offered
            .iter()
            .map(|operation| operation.names())
            .find(|names| names[1] == media_type)
        {
            let text = String::from_utf8(body(request, app.most_body_bytes)?)
                .map_err(|_| Refusal::bad("the body is not UTF-8"))?;
            parameters.0.push((name.into(), text));
        } else if media_type == "application/x-www-form-urlencoded" {
            parameters.add(&body(request, app.most_body_bytes)?)?;
        } else {
            let types: Vec<&str> = offered
                .iter()
                .map(|operation| operation.names()[1])
                .collect();
            return Err(Refusal(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                format!("send {} or a form", types.join(", ")),
            ));
        }
    }
    Ok(parameters)
}

pub fn answer(app: &App, request: &mut Request, offered: &[Operation]) -> Answer {
    let (parameters, accept) = (parameters(app, request, offered)?, accept(request));
    let address = NamedNode::new(origin(request) + request.uri().path()).map_err(Refusal::bad)?;
    let posted = request.method() == Method::POST;
    let (operation, text) = match (parameters.one("query")?, parameters.one("update")?) {
        (Some(query), None) if offered.contains(&Operation::Query) => (Operation::Query, query),
        (None, Some(update)) if offered.contains(&Operation::Update) && posted => {
            (Operation::Update, update)
        }
        (None, None) if !posted => return describe(app, &address, offered, accept.as_deref()),
        _ => {
            return Err(Refusal::bad(
                "give one query to /query or /sparql, or POST one update to /update or /sparql",
            ));
        }
    };
    let [.., default, named] = operation.names();
    let (default_graphs, named_graphs) = (parameters.iris(default)?, parameters.iris(named)?);
    let text = text.trim_start_matches('\u{feff}');
    let results = app.in_time(|token| {
        let union_default_graph = app.union_default_graph;
        let options = SparqlOptions {
            base_iri: Some(address),
            union_default_graph,
            default_graphs,
            named_graphs,
            cancellation: token.clone(),
        };
        match operation {
            Operation::Query => query(app, text, &options, accept.as_deref()).map(Some),
            Operation::Update => Ok(app.relweave.update_with(text, &options).map(|()| None)?),
        }
    })?;
    Ok(results.map_or_else(
        || respond(StatusCode::NO_CONTENT, None, Body::empty()),
        Spooled::into_response,
    ))
}

fn query(app: &App, text: &str, options: &SparqlOptions, accept: Option<&str>) -> Answer<Spooled> {
    let results = app.relweave.query_with(text, options)?;
    let format = match results {
        QueryResults::Graph(_) => Format::Graph(negotiate(accept, GRAPHS)?),
        _ => negotiate(accept, TABLES)?,
    };
    Spooled::new(format.media_type(), |output| {
        write_results(results, format, output)
    })
}

fn describe(app: &App, address: &NamedNode, offered: &[Operation], accept: Option<&str>) -> Answer {
    let languages = offered.iter().map(|operation| match operation {
        Operation::Query => "sd:SPARQL11Query",
        Operation::Update => "sd:SPARQL11Update",
    });
    let union = if app.union_default_graph {
        ", sd:UnionDefaultGraph"
    } else {
        ""
    };
    let turtle = format!(
        "{}\n[] a sd:Service ; sd:endpoint {address} ; sd:supportedLanguage {} ; sd:feature sd:EmptyGraphs, rw:extract{union} ;
         sd:resultFormat f:SPARQL_Results_JSON, f:SPARQL_Results_XML, f:SPARQL_Results_CSV, f:SPARQL_Results_TSV,
           f:Turtle, f:N-Triples, f:RDF_XML, f:JSON-LD, f:N3, f:N-Quads, f:TriG .",
        "PREFIX sd: <http://www.w3.org/ns/sparql-service-description#> PREFIX f: <http://www.w3.org/ns/formats/> PREFIX rw: <urn:relweave:>",
        languages.collect::<Vec<_>>().join(", "),
    );
    let (format, quads) = (
        negotiate(accept, GRAPHS)?,
        RdfParser::from_format(RdfFormat::Turtle).for_slice(&turtle),
    );
    Ok(Spooled::new(format.media_type(), |output| {
        write_quads(quads.map(|quad| Ok(quad?)), format, output)
    })?
    .into_response())
}
