//! JSON files, plain or gzipped.

use anyhow::{Context, Result};
use relweave_plugin::arguments::open_file;
use serde::de::DeserializeOwned;
use std::io::BufReader;
use std::path::Path;

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let (file, name) = open_file(Some(path))?;
    serde_json::from_reader(BufReader::new(file)).with_context(|| format!("cannot read {name}"))
}

/// Hands over the values of a JSON Lines file one by one.
pub fn read_json_lines<T: DeserializeOwned>(
    path: &Path,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let (file, name) = open_file(Some(path))?;
    serde_json::Deserializer::from_reader(BufReader::new(file))
        .into_iter()
        .try_for_each(|value| take(value?))
        .with_context(|| format!("cannot read {name}"))
}
