//! Chooses the format of an answer by the `Accept` header.

use super::exchange::{Request, header};
use super::refusal::{Answer, Refusal};
use headers_accept::Accept;
use mediatype::MediaType;
use oxhttp::model::StatusCode;
use oxhttp::model::header::ACCEPT;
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

/// What a client takes. With none, it takes anything.
pub struct Wishes(Option<Accept>);

impl Wishes {
    pub fn of(request: &Request) -> Answer<Self> {
        // Java's HTTP client sends a bare "*", which is no media type.
        let ranges: Vec<&str> = header(request, &ACCEPT)
            .unwrap_or_default()
            .split(',')
            .filter(|range| range.contains('/'))
            .collect();
        let accept = (!ranges.is_empty()).then(|| ranges.join(",").parse());
        accept
            .transpose()
            .map(Self)
            .map_err(|_| Refusal::bad("the Accept header is malformed"))
    }

    pub fn choose<T: Copy>(&self, offers: Offers<T>) -> Answer<T> {
        let names: Vec<&str> = offers.iter().map(|&(name, _)| name).collect();
        let types: Vec<MediaType> = names.iter().copied().flat_map(MediaType::parse).collect();
        let chosen = match &self.0 {
            Some(accept) => accept.negotiate(&types),
            None => types.first(),
        };
        match types.iter().position(|offer| Some(offer) == chosen) {
            Some(index) => Ok(offers[index].1),
            None => Err(Refusal::new(
                StatusCode::NOT_ACCEPTABLE,
                format!("this answer comes as {}", names.join(", ")),
            )),
        }
    }
}
