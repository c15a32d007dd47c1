//! What `relweave` and `relweave-train` both make of their arguments: IRIs, text files and stores.
//! The errors are only for printing, and speak of those programs.

use crate::terms::PREFIXES;
use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use oxigraph::model::NamedNode;
use oxigraph::store::Store;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// An IRI, with or without its angle brackets, or a name with one of relweave's prefixes.
pub fn iri(text: &str) -> Result<NamedNode> {
    let bare = text
        .strip_prefix('<')
        .and_then(|text| text.strip_suffix('>'));
    let prefixed = PREFIXES.iter().find_map(|(name, namespace)| {
        let local = text.strip_prefix(name)?.strip_prefix(':')?;
        Some(format!("{namespace}{local}"))
    });
    NamedNode::new(bare.or(prefixed.as_deref()).unwrap_or(text))
        .with_context(|| format!("{text:?} is not an IRI"))
}

pub fn is_gzip(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// Takes a byte-order mark off, and turns the UTF-16 that one may announce into UTF-8.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
}

/// A file, or standard input, and its name for messages.
pub fn open_file(path: Option<&Path>) -> Result<(Box<dyn Read>, String)> {
    let Some(path) = path else {
        return Ok((Box::new(decoded(io::stdin())), "standard input".into()));
    };
    let name = path.display().to_string();
    ensure!(!path.is_dir(), "{name} is a folder; name the files in it");
    let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
    Ok((
        if is_gzip(path) {
            Box::new(decoded(MultiGzDecoder::new(file)))
        } else {
            Box::new(decoded(file))
        },
        name,
    ))
}

/// The text of a file, or of standard input.
pub fn read_text(path: Option<&Path>, most_bytes: usize) -> Result<String> {
    let (reader, name) = open_file(path)?;
    text_of(reader, &name, most_bytes)
}

pub fn text_of(reader: impl Read, name: &str, most_bytes: usize) -> Result<String> {
    let mut bytes = Vec::new();
    reader
        .take((most_bytes as u64).saturating_add(1))
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {name}"))?;
    ensure!(
        bytes.len() <= most_bytes,
        "{name} is longer than {} MiB; split it",
        most_bytes >> 20
    );
    String::from_utf8(bytes).map_err(|error| {
        let line = 1 + error.as_bytes()[..error.utf8_error().valid_up_to()]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count();
        anyhow!("{name} is not UTF-8 at line {line}; save it as UTF-8")
    })
}

/// With `create`, a store that is not there yet is made. `if_held` is the advice for one that
/// another process has open.
pub fn open_store(location: &Path, create: bool, if_held: &str) -> Result<Store> {
    let place = location.display();
    if !location.join("CURRENT").exists() {
        ensure!(
            create,
            "there is no store at {place}; make one with `relweave load`"
        );
        ensure!(
            !has_foreign_files(location),
            "{place} has files in it and is not a store; give a new or empty folder"
        );
        std::fs::create_dir_all(location).with_context(|| format!("cannot create {place}"))?;
    }
    let store = Store::open(location).map_err(|error| match error.to_string() {
        cause if cause.contains("LOCK") => {
            anyhow!("another process has the store at {place} open; stop it, or {if_held}")
        }
        cause => anyhow!("cannot open the store at {place}: {cause}"),
    })?;
    crate::scratch::sweep(location);
    Ok(store)
}

fn has_foreign_files(folder: &Path) -> bool {
    // RocksDB writes these before CURRENT, so a first start that was killed leaves them.
    let ours = |name: &str| {
        ["LOG", "LOCK", "IDENTITY", "MANIFEST"]
            .iter()
            .any(|start| name.starts_with(start))
            || name.ends_with(".dbtmp")
    };
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| !ours(&entry.file_name().to_string_lossy()))
}
