//! The review page: the files that `web/` is bundled into.

use super::error::HttpResult;
use super::message::{Request, add_header, content, in_memory};
use super::{App, routes};
use hyper::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY};

/// The content security policy: only the page's own scripts run, they can reach only this server,
/// and they cannot turn a string into HTML.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

macro_rules! bundled {
    ($name:literal) => {
        include_bytes!(concat!("../../web/dist/", $name))
    };
}

const SCRIPT: &str = "text/javascript; charset=utf-8";

/// Each file's path, media type and content.
static FILES: [(&str, &str, &[u8]); 6] = [
    ("/", "text/html; charset=utf-8", bundled!("index.html")),
    ("/page.js", SCRIPT, bundled!("page.js")),
    ("/editor.js", SCRIPT, bundled!("editor.js")),
    ("/page.css", "text/css; charset=utf-8", bundled!("page.css")),
    ("/icon.svg", "image/svg+xml", bundled!("icon.svg")),
    (
        "/licences.txt",
        "text/plain; charset=utf-8",
        bundled!("licences.txt"),
    ),
];

pub fn paths() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|&(path, ..)| path)
}

pub fn handle(_: &App, request: &Request) -> HttpResult {
    let &(_, media_type, bytes) = FILES
        .iter()
        .find(|(path, ..)| *path == request.uri().path())
        .ok_or_else(routes::not_found)?;
    let mut response = content(media_type, in_memory(bytes));
    add_header(&mut response, CONTENT_SECURITY_POLICY, POLICY);
    add_header(&mut response, CACHE_CONTROL, "no-cache");
    Ok(response)
}
