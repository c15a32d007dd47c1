//! What all routes share: refusals, parameters, bodies and content negotiation.

use crate::results::Format;
use headers_accept::Accept;
use mediatype::MediaType;
use oxhttp::model::header::{ACCEPT, CONTENT_TYPE, HeaderName, VARY};
use oxhttp::model::{Body, HeaderValue, StatusCode};
use oxigraph::io::{JsonLdProfileSet, RdfFormat};
use oxigraph::model::NamedNode;
use oxigraph::sparql::results::QueryResultsFormat;
use oxigraph::sparql::{QueryEvaluationError, UpdateEvaluationError};
use relweave_plugin::Error;
use std::io::{self, BufWriter, Read, Seek, Write};

pub type Request = oxhttp::model::Request<Body>;
pub type Response = oxhttp::model::Response<Body>;
pub type Answer<T = Response> = Result<T, Refusal>;

/// A result of up to this many bytes stays in memory. A larger one goes to a temporary file.
const IN_MEMORY: usize = 4 << 20;

pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn bad(message: impl ToString) -> Self {
        Self(StatusCode::BAD_REQUEST, message.to_string())
    }
}

fn query_status(error: &QueryEvaluationError) -> StatusCode {
    match error {
        QueryEvaluationError::Cancelled => StatusCode::SERVICE_UNAVAILABLE,
        QueryEvaluationError::Dataset(_) | QueryEvaluationError::Unexpected(_) => {
            StatusCode::INTERNAL_SERVER_ERROR
        }
        _ => StatusCode::BAD_REQUEST,
    }
}

impl<E: Into<anyhow::Error>> From<E> for Refusal {
    fn from(error: E) -> Self {
        let error = error.into();
        let status = match (
            error.downcast_ref::<Error>(),
            error.downcast_ref::<QueryEvaluationError>(),
        ) {
            (Some(error), _) if error.is_cancelled() => StatusCode::SERVICE_UNAVAILABLE,
            (Some(Error::Query(error)), _) | (_, Some(error)) => query_status(error),
            (
                Some(Error::Update(
                    UpdateEvaluationError::Storage(_) | UpdateEvaluationError::Unexpected(_),
                )),
                _,
            ) => StatusCode::INTERNAL_SERVER_ERROR,
            (Some(Error::Syntax(_) | Error::Invalid(_) | Error::Unbound | Error::Update(_)), _) => {
                StatusCode::BAD_REQUEST
            }
            (Some(Error::TooLarge(_)), _) => StatusCode::PAYLOAD_TOO_LARGE,
            (Some(Error::QueueFull(_)), _) => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self(status, crate::message(&error))
    }
}

pub fn respond(
    status: StatusCode,
    media_type: Option<&'static str>,
    body: impl Into<Body>,
) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response
        .headers_mut()
        .extend(media_type.map(|media_type| (CONTENT_TYPE, HeaderValue::from_static(media_type))));
    response
}

pub fn text(status: StatusCode, message: &str) -> Response {
    respond(
        status,
        Some("text/plain; charset=utf-8"),
        format!("{message}\n"),
    )
}

pub fn header<'a>(request: &'a Request, name: &HeaderName) -> Option<&'a str> {
    request
        .headers()
        .get(name)
        .map(|value| value.to_str().unwrap_or("\u{fffd}"))
}

/// The media type of the request's body, without its parameters.
pub fn content_type(request: &Request) -> String {
    header(request, &CONTENT_TYPE)
        .and_then(|value| value.split(';').next())
        .unwrap_or_default()
        .trim()
        .to_ascii_lowercase()
}

/// The server's own address, as the client wrote it.
pub fn origin(request: &Request) -> String {
    format!(
        "http://{}",
        request
            .uri()
            .authority()
            .map_or("localhost", |authority| authority.as_str())
    )
}

pub fn body(request: &mut Request, most_bytes: u64) -> Answer<Vec<u8>> {
    let too_large = || {
        Refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!(
                "a body may have up to {} MiB; send it in parts, or raise --max-body-mib",
                most_bytes >> 20
            ),
        )
    };
    if request
        .body()
        .len()
        .is_some_and(|length| length > most_bytes)
    {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    request
        .body_mut()
        .take(most_bytes + 1)
        .read_to_end(&mut bytes)
        .map_err(Refusal::bad)?;
    if bytes.len() as u64 > most_bytes {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

#[derive(Default)]
pub struct Parameters(pub Vec<(String, String)>);

impl Parameters {
    pub fn of(request: &Request) -> Answer<Self> {
        let mut parameters = Self::default();
        parameters.add(request.uri().query().unwrap_or_default().as_bytes())?;
        Ok(parameters)
    }

    pub fn add(&mut self, encoded: &[u8]) -> Answer<()> {
        // The form decoder would put a replacement character where it cannot read one.
        percent_encoding::percent_decode(encoded)
            .decode_utf8()
            .map_err(|_| Refusal::bad("the parameters are not UTF-8"))?;
        self.0
            .extend(url::form_urlencoded::parse(encoded).into_owned());
        Ok(())
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(move |(own, _)| own == name)
            .map(|(_, value)| &**value)
    }

    pub fn one(&self, name: &str) -> Answer<Option<&str>> {
        match self.all(name).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [value] => Ok(Some(value)),
            _ => Err(Refusal::bad(format!("give one {name}, not several"))),
        }
    }

    pub fn iris(&self, name: &str) -> Answer<Vec<NamedNode>> {
        self.all(name)
            .map(|value| {
                NamedNode::new(value)
                    .map_err(|error| Refusal::bad(format!("{name} is not an IRI: {error}")))
            })
            .collect()
    }
}

const JSON_LD: RdfFormat = RdfFormat::JsonLd {
    profile: JsonLdProfileSet::empty(),
};

/// Formats by media type, the preferred first.
pub const TABLES: &[(&str, Format)] = &[
    (
        "application/sparql-results+json",
        Format::Table(QueryResultsFormat::Json),
    ),
    (
        "application/sparql-results+xml",
        Format::Table(QueryResultsFormat::Xml),
    ),
    ("text/csv", Format::Table(QueryResultsFormat::Csv)),
    (
        "text/tab-separated-values",
        Format::Table(QueryResultsFormat::Tsv),
    ),
    ("application/json", Format::Table(QueryResultsFormat::Json)),
    ("application/xml", Format::Table(QueryResultsFormat::Xml)),
];
pub const GRAPHS: &[(&str, RdfFormat)] = &[
    ("text/turtle", RdfFormat::Turtle),
    ("application/n-triples", RdfFormat::NTriples),
    ("application/rdf+xml", RdfFormat::RdfXml),
    ("application/ld+json", JSON_LD),
    ("text/n3", RdfFormat::N3),
    ("application/n-quads", RdfFormat::NQuads),
    ("application/trig", RdfFormat::TriG),
];
pub const DATASETS: &[(&str, RdfFormat)] = &[
    ("application/n-quads", RdfFormat::NQuads),
    ("application/trig", RdfFormat::TriG),
    ("application/ld+json", JSON_LD),
];

pub fn negotiate<T: Copy>(accept: Option<&str>, offers: &[(&str, T)]) -> Answer<T> {
    // Java's HTTP client sends a bare "*", which is no media type.
    let ranges: Vec<&str> = accept
        .unwrap_or_default()
        .split(',')
        .filter(|range| range.contains('/'))
        .collect();
    if ranges.is_empty() {
        return Ok(offers[0].1);
    }
    let accept: Accept = ranges
        .join(",")
        .parse()
        .map_err(|_| Refusal::bad("the Accept header is malformed"))?;
    let types: Vec<MediaType> = offers
        .iter()
        .filter_map(|(name, _)| MediaType::parse(name).ok())
        .collect();
    let chosen = accept
        .negotiate(&types)
        .and_then(|chosen| types.iter().position(|offer| offer == chosen));
    let names = || {
        offers
            .iter()
            .map(|(name, _)| *name)
            .collect::<Vec<_>>()
            .join(", ")
    };
    chosen.map(|index| offers[index].1).ok_or_else(|| {
        Refusal(
            StatusCode::NOT_ACCEPTABLE,
            format!("this answer comes as {}", names()),
        )
    })
}

pub fn accept(request: &Request) -> Option<String> {
    header(request, &ACCEPT).map(String::from)
}

/// A finished answer. It is written whole before the status is sent, so a failure half way is
/// reported as one, and never as a short result.
pub struct Spooled {
    media_type: &'static str,
    content: tempfile::SpooledTempFile,
}

impl Spooled {
    pub fn new(
        media_type: &'static str,
        write: impl FnOnce(&mut BufWriter<tempfile::SpooledTempFile>) -> anyhow::Result<()>,
    ) -> Answer<Self> {
        let mut output = BufWriter::new(tempfile::spooled_tempfile(IN_MEMORY));
        write(&mut output)?;
        output.flush()?;
        let mut content = output
            .into_inner()
            .map_err(io::IntoInnerError::into_error)?;
        content.rewind()?;
        Ok(Self {
            media_type,
            content,
        })
    }

    pub fn into_response(self) -> Response {
        let body = match self.content.into_inner() {
            tempfile::SpooledData::InMemory(bytes) => bytes.into_inner().into(),
            tempfile::SpooledData::OnDisk(file) => Body::from_read(file),
        };
        let mut response = respond(StatusCode::OK, Some(self.media_type), body);
        response
            .headers_mut()
            .insert(VARY, HeaderValue::from_static("Accept"));
        response
    }
}
