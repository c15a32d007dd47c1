//! Content negotiation: chooses the format of a response by the `Accept` header.

use super::error::{HttpError, HttpResult};
use super::message::Request;
use headers_accept::Accept;
use hyper::StatusCode;
use hyper::header::ACCEPT;
use mediatype::MediaType;
use oxigraph::io::{JsonLdProfileSet, RdfFormat};
use oxigraph::sparql::results::QueryResultsFormat;

/// Formats by media type, the preferred first.
type Offers<T> = &'static [(&'static str, T)];

const JSON_LD: RdfFormat = RdfFormat::JsonLd {
    profile: JsonLdProfileSet::empty(),
};

pub const TABLES: Offers<QueryResultsFormat> = &[
    ("application/sparql-results+json", QueryResultsFormat::Json),
    ("application/sparql-results+xml", QueryResultsFormat::Xml),
    ("text/csv", QueryResultsFormat::Csv),
    ("text/tab-separated-values", QueryResultsFormat::Tsv),
    ("application/json", QueryResultsFormat::Json),
    ("application/xml", QueryResultsFormat::Xml),
];
pub const GRAPHS: Offers<RdfFormat> = &[
    ("text/turtle", RdfFormat::Turtle),
    ("application/n-triples", RdfFormat::NTriples),
    ("application/rdf+xml", RdfFormat::RdfXml),
    ("application/ld+json", JSON_LD),
    ("text/n3", RdfFormat::N3),
    ("application/n-quads", RdfFormat::NQuads),
    ("application/trig", RdfFormat::TriG),
];
pub const DATASETS: Offers<RdfFormat> = &[
    ("application/n-quads", RdfFormat::NQuads),
    ("application/trig", RdfFormat::TriG),
    ("application/ld+json", JSON_LD),
];

/// A header's media ranges, each with its weight and no other parameter. `Accept` would match
/// `text/turtle; charset=utf-8` only to an offer with that parameter, and all responses are UTF-8.
fn ranges(header: &str) -> Vec<String> {
    // Quoted parameter values may hold commas, so they are removed first.
    let unquoted: String = header.replace("\\\"", "").split('"').step_by(2).collect();
    let plain = |range: &str| {
        let mut parts = range.split(';').map(str::trim);
        // Java's HTTP client sends a bare "*", which is no media type, and weights such as ".2".
        let media_type = parts.next().filter(|name| name.contains('/'))?;
        let weight = parts.find_map(|part| {
            part.strip_prefix(['q', 'Q'])?
                .strip_prefix('=')?
                .parse()
                .ok()
        });
        Some(format!("{media_type};q={:.3}", weight.unwrap_or(1_f32)))
    };
    unquoted.split(',').filter_map(plain).collect()
}

/// The media types that a client accepts. Without an `Accept` header, it accepts all.
pub struct AcceptedFormats(Option<Accept>);

impl AcceptedFormats {
    pub fn of(request: &Request) -> HttpResult<Self> {
        let headers = request.headers().get_all(ACCEPT).iter();
        let ranges: Vec<String> = headers
            .flat_map(|header| ranges(&String::from_utf8_lossy(header.as_bytes())))
            .collect();
        let accept = (!ranges.is_empty()).then(|| ranges.join(",").parse());
        accept
            .transpose()
            .map(Self)
            .map_err(|_| HttpError::bad_request("the Accept header is malformed"))
    }

    pub fn choose<T: Copy>(&self, offers: Offers<T>) -> HttpResult<T> {
        let names: Vec<&str> = offers.iter().map(|&(name, _)| name).collect();
        let types: Vec<MediaType> = names.iter().copied().flat_map(MediaType::parse).collect();
        let chosen = match &self.0 {
            Some(accept) => accept.negotiate(&types),
            None => types.first(),
        };
        match types.iter().position(|offer| Some(offer) == chosen) {
            Some(index) => Ok(offers[index].1),
            None => Err(HttpError::new(
                StatusCode::NOT_ACCEPTABLE,
                format!("this answer comes as {}", names.join(", ")),
            )),
        }
    }
}
