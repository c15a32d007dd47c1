//! Input that a cluster has read.

use super::addresses::as_iri;
use super::format::Format;
use super::rdf::has_line_for_each_quad;
use super::source::{Source, format_of, unpacked};
use super::{Quads, Reading, warn};
use anyhow::{Error, Result, anyhow, ensure};
use oxigraph::io::RdfSyntaxError;
use relweave_engine::model::sha256;
use std::io;
use std::path::Path;
use url::Url;

impl Reading {
    /// A pattern for the URLs of the files that have a statement on each line, and that Spark can unpack.
    pub fn line_files(&self) -> &'static str {
        match self.format {
            None => r"(?i)\.(nt|nq)(\.gz|\.bz2)?$",
            Some(Format::Rdf(format)) if has_line_for_each_quad(format) => r"(?i)(?<!\.xz|\.zst)$",
            Some(_) => "^$",
        }
    }

    /// The quads of a file that a cluster has read, or of some unpacked `lines` of it.
    pub fn piece(&self, url: &Url, bytes: Vec<u8>, lines: bool) -> Result<Quads> {
        let path = Path::new(url.path());
        let format = format_of(Some(path), self.format)?;
        ensure!(
            self.base.is_none() || !format.is_document(),
            "--base would give all documents one name; leave it out"
        );
        let quotable = lines.then(|| bytes.clone());
        let bytes = io::Cursor::new(bytes);
        let source = Source {
            reader: match lines {
                true => Box::new(bytes),
                false => unpacked(bytes, path)?,
            },
            name: format!("{}{url}", if lines { "a part of " } else { "" }),
            url: as_iri(url),
        };
        let Format::Rdf(format) = format else {
            let (content, warnings) = self.content(source, format)?;
            warnings.into_iter().for_each(warn);
            let graph = self.graph();
            let triples = content.triples().to_vec().into_iter();
            return Ok(Box::new(
                triples.map(move |triple| Ok(triple.in_graph(graph.clone()))),
            ));
        };
        let quads = self.quads(source, format, &sha256(url.as_str().as_bytes()), warn)?;
        Ok(Box::new(quads.map(move |quad| {
            quad.map_err(|error| match &quotable {
                Some(lines) => quoting(error, lines),
                None => error,
            })
        })))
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
