//! Access control: a request must name this server as its host, must not come from another site's
//! page, and must have the token if the server has one.

use super::error::{HttpError, HttpResult};
use super::message::{Request, Response, add_header, authority, header};
use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::StatusCode;
use hyper::header::{
    AUTHORIZATION, CACHE_CONTROL, CONTENT_SECURITY_POLICY, HeaderName, ORIGIN,
    X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS,
};
use relweave_engine::model::sha256;
use std::net::IpAddr;

const SEC_FETCH_SITE: HeaderName = HeaderName::from_static("sec-fetch-site");
const RESOURCE_POLICY: HeaderName = HeaderName::from_static("cross-origin-resource-policy");

pub struct AccessControl {
    /// Tokens are compared by their hashes, so the time of a comparison reveals nothing about the token.
    token_hash: Option<String>,
    hosts: Vec<String>,
}

impl AccessControl {
    pub fn new(token: Option<&str>, hosts: Vec<String>) -> Self {
        Self {
            token_hash: token.map(|token| sha256(token.as_bytes())),
            hosts,
        }
    }

    /// Stops DNS rebinding, where a site points its own name at this machine so that its pages pass
    /// the origin check. Their requests still have that name in the `Host` header.
    pub fn check_host(&self, request: &Request) -> HttpResult<()> {
        let authority = authority(request)?;
        let host = authority.host();
        // Browsers send `Sec-Fetch-Site` to loopback addresses, but not to others that reach this
        // machine, such as 0.0.0.0. So those are accepted only where a token protects the server.
        let is_own_address = |address: IpAddr| address.is_loopback() || self.token_hash.is_some();
        let mut names = self.hosts.iter().map(String::as_str).chain(["localhost"]);
        if names.any(|name| name.eq_ignore_ascii_case(host))
            || host
                .trim_matches(['[', ']'])
                .parse()
                .is_ok_and(is_own_address)
        {
            return Ok(());
        }
        let message = format!("this server is not {host}; if it is, start it with --host {host}");
        Err(HttpError::new(StatusCode::FORBIDDEN, message))
    }

    pub fn check_token(&self, request: &Request) -> HttpResult<()> {
        let given = || token(request).map(|token| sha256(token.as_bytes()));
        if self.token_hash.is_none() || self.token_hash == given() {
            return Ok(());
        }
        let message = "give the server's token, as `Authorization: Bearer TOKEN`";
        Err(HttpError::new(StatusCode::UNAUTHORIZED, message))
    }
}

/// The token comes as a bearer token, or as the password of basic authentication.
fn token(request: &Request) -> Option<String> {
    let (scheme, value) = header(request, &AUTHORIZATION)?.split_once(' ')?;
    match &*scheme.to_ascii_lowercase() {
        "bearer" => Some(value.trim().into()),
        "basic" => {
            let login = String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?).ok()?;
            Some(login.split_once(':')?.1.into())
        }
        _ => None,
    }
}

/// Stops cross-site request forgery. Clients that are not browsers send neither header, and pass.
pub fn check_origin(request: &Request) -> HttpResult<()> {
    let authority = authority(request)?;
    let is_own = |origin: &str| {
        origin
            .split_once("://")
            .is_some_and(|(_, origin)| origin.eq_ignore_ascii_case(authority.as_str()))
    };
    let is_own_site = |site| ["same-origin", "none"].contains(&site);
    if header(request, &ORIGIN).is_none_or(is_own)
        && header(request, &SEC_FETCH_SITE).is_none_or(is_own_site)
    {
        return Ok(());
    }
    let message = "requests from another site's page are refused";
    Err(HttpError::new(StatusCode::FORBIDDEN, message))
}

/// Tells a browser not to run the response as a script, cache it, or show it to another site's page.
pub fn add_security_headers(response: &mut Response) {
    for (name, value) in [
        (CONTENT_SECURITY_POLICY, "default-src 'none'"),
        (CACHE_CONTROL, "no-store"),
        (RESOURCE_POLICY, "same-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (X_FRAME_OPTIONS, "DENY"),
    ] {
        add_header(response, name, value);
    }
}
