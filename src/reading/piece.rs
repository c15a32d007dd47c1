//! Input that a cluster has read.

use super::{Content, Quads, Reading, Source};
use crate::files::{decoded, extension, rdf_format};
use anyhow::{Error, Result, anyhow, ensure};
use flate2::read::MultiGzDecoder;
use oxigraph::io::{RdfFormat, RdfSyntaxError};
use oxigraph::model::{BlankNode, GraphName, NamedOrBlankNode, Term};
use relweave_engine::model::sha256;
use relweave_plugin::arguments::is_gzip;
use std::collections::HashMap;
use std::io;
use std::path::Path;
use url::Url;

impl Reading {
    /// A pattern for the URLs of the files that have a statement on each line.
    pub fn line_files(&self) -> &'static str {
        match self.format.as_deref().map(rdf_format) {
            None => r"(?i)\.(nt|nq)(\.gz|\.bz2)?$",
            Some(Ok(RdfFormat::NTriples | RdfFormat::NQuads)) => "^",
            Some(_) => "^$",
        }
    }

    /// The quads of a file that a cluster has read, or of some unpacked `lines` of it.
    pub fn piece(&self, url: &Url, bytes: Vec<u8>, lines: bool) -> Result<Quads> {
        let lowered = url.path().to_lowercase();
        let path = Path::new(
            lowered
                .strip_suffix(".bz2")
                .filter(|_| lines)
                .unwrap_or(&lowered),
        );
        ensure!(
            self.base.is_none() || !self.is_text(path),
            "--base would give all text files one name; leave it out"
        );
        let quotable = lines.then(|| bytes.clone());
        let bytes = io::Cursor::new(bytes);
        let source = Source {
            reader: if is_gzip(path) && !lines {
                Box::new(decoded(MultiGzDecoder::new(bytes)))
            } else {
                Box::new(decoded(bytes))
            },
            name: format!("{}{url}", if lines { "a part of " } else { "" }),
            extension: extension(path),
            url: Some(url.clone()),
        };
        let quads = match self.content(source, |parser| parser)? {
            Content::Graph(quads) => quads,
            Content::Document(quad) => return Ok(Box::new(std::iter::once(Ok(quad)))),
        };
        let quads = quads.map(move |quad| {
            quad.map_err(|error| match &quotable {
                Some(lines) => quoting(error, lines),
                None => error,
            })
        });
        Ok(with_lasting_labels(Box::new(quads), url, lines))
    }
}

/// The number of a line in some part of a file is no help in finding it.
fn quoting(error: Error, lines: &[u8]) -> Error {
    let place = error.downcast_ref().and_then(RdfSyntaxError::location);
    let line = place.and_then(|place| {
        lines
            .split(|&byte| byte == b'\n')
            .nth(place.start.line as usize)
    });
    match line.map(String::from_utf8_lossy) {
        Some(line) => anyhow!("{error:#}, in the line that starts `{line:.200}`"),
        None => error,
    }
}

/// Gives blank nodes labels that no other file has, and that are the same each time it is read.
fn with_lasting_labels(quads: Quads, url: &Url, lines: bool) -> Quads {
    let file = sha256(url.as_str().as_bytes());
    let mut numbers = HashMap::new();
    // A parser draws the labels of anonymous nodes at random, and only whole files have those.
    let mut label = move |node: &mut BlankNode| {
        let next = numbers.len();
        *node = BlankNode::new_unchecked(match lines {
            true => format!("{file:.24}-{}", node.as_str()),
            false => format!("{file:.24}-{}", numbers.entry(node.clone()).or_insert(next)),
        });
    };
    Box::new(quads.map(move |quad| {
        let mut quad = quad?;
        if let NamedOrBlankNode::BlankNode(node) = &mut quad.subject {
            label(node);
        }
        if let Term::BlankNode(node) = &mut quad.object {
            label(node);
        }
        if let GraphName::BlankNode(node) = &mut quad.graph_name {
            label(node);
        }
        Ok(quad)
    }))
}
