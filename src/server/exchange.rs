//! Reads the parts of a request, and builds a response.

use super::refusal::{Answer, Refusal};
use super::uploads::Upload;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::StatusCode;
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HOST, HeaderName, HeaderValue};
use hyper::http::uri::Authority;
use oxigraph::model::NamedNode;
use oxigraph::sparql::CancellationToken;
use std::io;

pub type Request = hyper::Request<Received>;
pub type Response = hyper::Response<Body>;
pub type Body = UnsyncBoxBody<Bytes, io::Error>;

/// What a request has beside its headers.
#[derive(Default)]
pub struct Received {
    pub upload: Upload,
    /// Set when the answer is no longer wanted.
    pub cancellation: CancellationToken,
}

pub fn in_memory(bytes: impl Into<Bytes>) -> Body {
    let body = Full::new(bytes.into());
    body.map_err(|never| match never {}).boxed_unsync()
}

pub fn empty(status: StatusCode) -> Response {
    let mut response = Response::new(Body::default());
    *response.status_mut() = status;
    response
}

pub fn content(media_type: &'static str, body: Body) -> Response {
    let mut response = Response::new(body);
    add_header(&mut response, CONTENT_TYPE, media_type);
    response
}

pub fn text(status: StatusCode, message: &str) -> Response {
    let mut response = content(
        "text/plain; charset=utf-8",
        in_memory(format!("{message}\n")),
    );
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
pub fn authority(request: &Request) -> Answer<Authority> {
    let hosts = Vec::from_iter(request.headers().get_all(HOST));
    let authority = match (request.uri().authority(), &hosts[..]) {
        (Some(authority), _) => Some(authority.clone()),
        (None, [host]) => Authority::try_from(host.as_bytes()).ok(),
        _ => None,
    };
    authority.ok_or_else(|| Refusal::bad("give one Host header, with the server's name"))
}

/// The address that was asked for, without its parameters.
pub fn address(request: &Request) -> Answer<NamedNode> {
    let address = format!("http://{}{}", authority(request)?, request.uri().path());
    NamedNode::new(address).map_err(Refusal::bad)
}

pub fn body(request: &Request) -> &[u8] {
    &request.body().upload.bytes
}

pub fn cancellation(request: &Request) -> &CancellationToken {
    &request.body().cancellation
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
