//! Reads the parts of a request, and builds a response.

use super::refusal::{Answer, Refusal};
use oxhttp::model::header::{CONTENT_TYPE, HeaderName};
use oxhttp::model::{Body, HeaderValue, StatusCode};
use oxigraph::model::NamedNode;
use std::io::Read;

pub type Request = oxhttp::model::Request<Body>;
pub type Response = oxhttp::model::Response<Body>;

pub fn empty(status: StatusCode) -> Response {
    let mut response = Response::new(Body::empty());
    *response.status_mut() = status;
    response
}

pub fn content(media_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    add_header(&mut response, CONTENT_TYPE, media_type);
    response
}

pub fn text(status: StatusCode, message: &str) -> Response {
    let mut response = content("text/plain; charset=utf-8", format!("{message}\n"));
    *response.status_mut() = status;
    response
}

/// A value that the response has already is kept.
pub fn add_header(response: &mut Response, name: HeaderName, value: &'static str) {
    let entry = response.headers_mut().entry(name);
    entry.or_insert(HeaderValue::from_static(value));
}

/// A value that is not text reads as one that matches nothing, and not as absent.
pub fn header<'a>(request: &'a Request, name: &HeaderName) -> Option<&'a str> {
    let value = request.headers().get(name)?;
    Some(value.to_str().unwrap_or("\u{fffd}"))
}

/// The media type of the request's body, without its parameters.
pub fn content_type(request: &Request) -> String {
    header(request, &CONTENT_TYPE)
        .and_then(|value| value.split(';').next())
        .unwrap_or_default()
        .trim()
        .to_ascii_lowercase()
}

/// The server's host and port, as the client wrote them.
pub fn authority(request: &Request) -> &str {
    let authority = request.uri().authority();
    authority.map_or("localhost", |authority| authority.as_str())
}

/// The address that was asked for, without its parameters.
pub fn address(request: &Request) -> Answer<NamedNode> {
    let address = format!("http://{}{}", authority(request), request.uri().path());
    NamedNode::new(address).map_err(Refusal::bad)
}

pub fn body(request: &mut Request, most_bytes: u64) -> Answer<Vec<u8>> {
    let check = |length: u64| {
        if length <= most_bytes {
            return Ok(());
        }
        let message = format!(
            "a body may have up to {} MiB; send it in parts, or raise --max-body-mib",
            most_bytes >> 20
        );
        Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message))
    };
    check(request.body().len().unwrap_or(0))?;
    let mut bytes = Vec::new();
    let mut reader = request.body_mut().take(most_bytes + 1);
    reader.read_to_end(&mut bytes).map_err(Refusal::bad)?;
    check(bytes.len() as u64)?;
    Ok(bytes)
}

#[derive(Default)]
pub struct Parameters(Vec<(String, String)>);

impl Parameters {
    pub fn of(request: &Request) -> Answer<Self> {
        let mut parameters = Self::default();
        parameters.add_form(request.uri().query().unwrap_or_default().as_bytes())?;
        Ok(parameters)
    }

    pub fn add(&mut self, name: &str, value: String) {
        self.0.push((name.into(), value));
    }

    pub fn add_form(&mut self, encoded: &[u8]) -> Answer<()> {
        // The form decoder would put a replacement character where it cannot read one.
        percent_encoding::percent_decode(encoded)
            .decode_utf8()
            .map_err(|_| Refusal::bad("the parameters are not UTF-8"))?;
        self.0
            .extend(url::form_urlencoded::parse(encoded).into_owned());
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.0.len()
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
        let malformed = |error| Refusal::bad(format!("{name} is not an IRI: {error}"));
        self.all(name)
            .map(|value| NamedNode::new(value).map_err(malformed))
            .collect()
    }
}
