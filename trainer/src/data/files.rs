//! Text and JSON files, plain or gzipped.

use anyhow::{Context, Result};
use flate2::read::MultiGzDecoder;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

fn open(path: &Path) -> Result<impl BufRead + use<>> {
    let file = File::open(path)?;
    let zipped = path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let bytes: Box<dyn Read> = if zipped {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    Ok(BufReader::new(
        encoding_rs_io::DecodeReaderBytesBuilder::new()
            .strip_bom(true)
            .utf8_passthru(true)
            .build(bytes),
    ))
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_reader(open(path)?)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Hands over the values of a JSON Lines file one by one.
pub fn read_json_lines<T: DeserializeOwned>(
    path: &Path,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let mut read = || {
        serde_json::Deserializer::from_reader(open(path)?)
            .into_iter()
            .try_for_each(|value| take(value?))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(std::io::read_to_string(open(path)?)?)
}
