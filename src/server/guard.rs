//! Who may ask: the right host name, no other site's page, and the token where there is one.

use super::exchange::{Answer, Refusal, Request, header};
use base64::prelude::{BASE64_STANDARD, Engine};
use oxhttp::model::StatusCode;
use oxhttp::model::header::{AUTHORIZATION, HeaderName, ORIGIN};
use relweave_engine::model::sha256;
use std::net::IpAddr;

pub struct Guard {
    /// Hashes are compared, so the time that it takes tells nothing of the token.
    token_hash: Option<String>,
    hosts: Vec<String>,
}

impl Guard {
    pub fn new(token: Option<&str>, hosts: Vec<String>) -> Self {
        Self {
            token_hash: token.map(|token| sha256(token.as_bytes())),
            hosts,
        }
    }

    /// A page can point its own name at this machine, and is then the server's origin. Its name gives it away.
    pub fn check_host(&self, request: &Request) -> Answer<()> {
        let host = request.uri().host().unwrap_or_default();
        let known = host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || self
                .hosts
                .iter()
                .map(String::as_str)
                .chain(["localhost"])
                .any(|known| known.eq_ignore_ascii_case(host));
        known.then_some(()).ok_or_else(|| {
            Refusal(
                StatusCode::FORBIDDEN,
                format!("this server is not {host}; if it is, start it with --host {host}"),
            )
        })
    }

    pub fn check_site(request: &Request) -> Answer<()> {
        let own = request
            .uri()
            .authority()
            .map(|authority| authority.as_str())
            .unwrap_or_default();
        let same_origin = header(request, &ORIGIN).is_none_or(|origin| {
            origin
                .split_once("://")
                .is_some_and(|(_, origin)| origin.eq_ignore_ascii_case(own))
        });
        let same_site = header(request, &HeaderName::from_static("sec-fetch-site"))
            .is_none_or(|site| ["same-origin", "none"].contains(&site));
        (same_origin && same_site).then_some(()).ok_or_else(|| {
            Refusal(
                StatusCode::FORBIDDEN,
                "requests from another site's page are refused".into(),
            )
        })
    }

    /// The token comes as a bearer token, or as the password of basic authentication.
    pub fn check_token(&self, request: &Request) -> Answer<()> {
        let Some(expected) = &self.token_hash else {
            return Ok(());
        };
        let given = header(request, &AUTHORIZATION)
            .and_then(|value| value.split_once(' '))
            .and_then(|(scheme, value)| match &*scheme.to_ascii_lowercase() {
                "bearer" => Some(value.trim().to_owned()),
                "basic" => Some(
                    String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?)
                        .ok()?
                        .split_once(':')?
                        .1
                        .to_owned(),
                ),
                _ => None,
            });
        let right = given.is_some_and(|given| sha256(given.as_bytes()) == *expected);
        right.then_some(()).ok_or_else(|| {
            Refusal(
                StatusCode::UNAUTHORIZED,
                "give the server's token, as `Authorization: Bearer TOKEN`".into(),
            )
        })
    }
}
