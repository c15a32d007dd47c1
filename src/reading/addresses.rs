//! A file is known in the store by its `file:` URL.

use super::format::Format;
use super::source::extension;
use oxigraph::model::NamedNode;
use std::path::{Path, PathBuf};
use url::Url;

/// The absolute path, with the links resolved in the part of it that still exists.
pub fn resolved(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    path.ancestors().find_map(|part| {
        let mut whole = part.canonicalize().ok()?;
        whole.extend(path.strip_prefix(part).ok()?);
        Some(whole)
    })
}

/// The IRI that a file is loaded under. A document's file need not be there any more.
pub fn document(path: &Path) -> Option<NamedNode> {
    let format = extension(path).and_then(|extension| Format::named(&extension).ok());
    (path.exists() || format.is_some_and(Format::is_document))
        .then(|| file_iri(&resolved(path)?))?
}

pub fn file_iri(absolute: &Path) -> Option<NamedNode> {
    as_iri(&Url::from_file_path(absolute).ok()?)
}

/// The file that an IRI points into.
pub fn file_path(iri: &NamedNode) -> Option<PathBuf> {
    Url::parse(iri.as_str()).ok()?.to_file_path().ok()
}

/// URLs may hold these characters, and IRIs may not.
pub fn as_iri(url: &Url) -> Option<NamedNode> {
    let escaped = ["[", "]", "|", "^"].iter().fold(url.to_string(), |url, c| {
        url.replace(c, &format!("%{:X}", c.as_bytes()[0]))
    });
    NamedNode::new(escaped).ok()
}
