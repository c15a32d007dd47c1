//! The text of a document's file, laid out by [`relweave_plugin::prose::Layout`].

pub mod docx;
pub mod markdown;
pub mod pdf;

use super::converter::Request;
use anyhow::{Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8};
use relweave_plugin::prose;
use std::borrow::Cow;

/// A page must declare its encoding within this many bytes. The standard says 1,024, and browsers look further.
const HTML_HEAD_BYTES: usize = 16 << 10;

/// A byte-order mark decides, then `--encoding`, then what the file has `declared`. Otherwise it is UTF-8.
pub fn decode<'a>(
    request: &Request,
    bytes: &'a [u8],
    declared: Option<&'static Encoding>,
) -> Result<Cow<'a, str>> {
    let given = request.encoding.as_ref();
    let given = given.and_then(|label| Encoding::for_label(label.as_bytes()));
    let (text, encoding, has_errors) = given.or(declared).unwrap_or(UTF_8).decode(bytes);
    let fault = if has_errors { '\u{fffd}' } else { '\0' };
    if let Some(at) = text.find(fault).filter(|_| has_errors || is_binary(&text)) {
        bail!(
            "{} is not {} at line {}; save it as UTF-8, or give its --encoding, such as windows-1252 or utf-16le",
            request.name,
            encoding.name(),
            1 + text[..at].matches('\n').count()
        );
    }
    Ok(text)
}

/// UTF-16 without its byte-order mark is valid UTF-8, in which every other character is zero.
fn is_binary(text: &str) -> bool {
    text.matches('\0').count() > text.len() / 4
}

pub fn html(request: &Request, bytes: &[u8]) -> Result<String> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HTML_HEAD_BYTES)]);
    let declared = prose::declared_charset(&head)
        .and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
        .map(Encoding::output_encoding);
    let text = prose::page_text(&decode(request, bytes, declared)?);
    ensure!(
        !text.is_empty(),
        "{} has no text outside its menus and scripts",
        request.name
    );
    Ok(text)
}
