//! HTTP messages: reads the parts of a request, and builds a response.

use super::error::{HttpError, HttpResult};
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
use std::sync::Arc;

pub type Request = hyper::Request<Payload>;
pub type Response = hyper::Response<Body>;
pub type Body = UnsyncBoxBody<Bytes, io::Error>;

/// What a handler gets beside a request's headers.
#[derive(Clone, Default)]
pub struct Payload {
    pub upload: Arc<Upload>,
    /// Cancelled when the handler is to stop.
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

/// Does nothing if the response has that header already.
pub fn add_header(response: &mut Response, name: HeaderName, value: &'static str) {
    let entry = response.headers_mut().entry(name);
    entry.or_insert(HeaderValue::from_static(value));
}

/// A value that is not ASCII is returned as U+FFFD, so that it fails a check. `None` could pass one.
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
pub fn authority(request: &Request) -> HttpResult<Authority> {
    let hosts = Vec::from_iter(request.headers().get_all(HOST));
    let authority = match (request.uri().authority(), &hosts[..]) {
        (Some(authority), _) => Some(authority.clone()),
        (None, [host]) => Authority::try_from(host.as_bytes()).ok(),
        _ => None,
    };
    authority.ok_or_else(|| HttpError::bad_request("give one Host header, with the server's name"))
}

/// The request's URL, without its query string.
pub fn address(request: &Request) -> HttpResult<NamedNode> {
    let address = format!("http://{}{}", authority(request)?, request.uri().path());
    NamedNode::new(address).map_err(HttpError::bad_request)
}

pub fn body(request: &Request) -> &[u8] {
    &request.body().upload.bytes
}

pub fn cancellation(request: &Request) -> &CancellationToken {
    &request.body().cancellation
}

/// The name and value pairs of a URL's query string and of a posted form.
#[derive(Default)]
pub struct Parameters(Vec<(String, String)>);

impl Parameters {
    pub fn of(request: &Request) -> HttpResult<Self> {
        let mut parameters = Self::default();
        parameters.add_form(request.uri().query().unwrap_or_default().as_bytes())?;
        Ok(parameters)
    }

    pub fn add(&mut self, name: &str, value: String) {
        self.0.push((name.into(), value));
    }

    pub fn add_form(&mut self, encoded: &[u8]) -> HttpResult<()> {
        // The form decoder would silently replace invalid UTF-8, so that is checked first.
        percent_encoding::percent_decode(encoded)
            .decode_utf8()
            .map_err(|_| HttpError::bad_request("the parameters are not UTF-8"))?;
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

    /// The value of a parameter that may be given only once.
    pub fn one(&self, name: &str) -> HttpResult<Option<&str>> {
        match self.all(name).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [value] => Ok(Some(value)),
            _ => Err(HttpError::bad_request(format!(
                "give one {name}, not several"
            ))),
        }
    }

    pub fn iris(&self, name: &str) -> HttpResult<Vec<NamedNode>> {
        let malformed = |error| HttpError::bad_request(format!("{name} is not an IRI: {error}"));
        self.all(name)
            .map(|value| NamedNode::new(value).map_err(malformed))
            .collect()
    }
}
