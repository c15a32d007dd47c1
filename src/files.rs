//! The formats of files by their names, and output that appears only when it is whole.

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use oxigraph::io::RdfFormat;
use relweave_plugin::arguments::is_gzip;
pub use relweave_plugin::arguments::{decoded, iri, read_text};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// A format's extension or media type.
pub fn rdf_format(name: &str) -> Result<RdfFormat> {
    let by_name = RdfFormat::from_extension(match &*name.to_lowercase() {
        "turtle" => "ttl",
        "ntriples" | "n-triples" => "nt",
        "nquads" | "n-quads" => "nq",
        "owl" | "rdfxml" => "rdf",
        name => name,
    });
    by_name
        .or(RdfFormat::from_media_type(name))
        .with_context(|| {
            format!("{name:?} is no RDF format; give ttl, trig, nt, nq, rdf, n3 or jsonld")
        })
}

/// In small letters, and before any `.gz`.
pub fn extension(path: &Path) -> Option<String> {
    let path = if is_gzip(path) {
        &path.with_extension("")
    } else {
        path
    };
    Some(path.extension()?.to_string_lossy().to_lowercase())
}

/// Writes to standard output, or to a file that appears only when it is whole.
pub fn write_output(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let buffered = |output: &mut dyn Write| {
        let mut output = BufWriter::new(output);
        if path.is_some_and(is_gzip) {
            let mut packed = BufWriter::new(GzEncoder::new(&mut output, Compression::default()));
            write(&mut packed)?;
            packed
                .into_inner()
                .map_err(io::IntoInnerError::into_error)?
                .finish()?;
        } else {
            write(&mut output)?;
        }
        Ok(output.flush()?)
    };
    let Some(path) = path else {
        return buffered(&mut io::stdout().lock());
    };
    let failed = || format!("cannot write {}", path.display());
    if path.exists() && !path.is_file() {
        return buffered(&mut File::create(path).with_context(failed)?);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mut draft = tempfile::Builder::new()
        .make_in(path.parent().with_context(failed)?, |draft| {
            File::create_new(draft)
        })
        .with_context(failed)?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    buffered(&mut draft)?;
    draft.persist(&path).map(drop).with_context(failed)
}
