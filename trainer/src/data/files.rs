//! Reads JSON files and tables, plain or gzipped, and folders of texts.

use anyhow::{Context, Result};
use relweave_plugin::arguments::{open_file, read_text};
use serde::de::DeserializeOwned;
use std::io::BufReader;
use std::path::{Path, PathBuf};

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let (file, name) = open_file(Some(path))?;
    serde_json::from_reader(BufReader::new(file)).with_context(|| format!("cannot read {name}"))
}

/// Calls `take` with each value of a JSON Lines file.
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

/// The rows of a tab-separated file with a header line.
pub fn read_table<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let (file, name) = open_file(Some(path))?;
    let mut format = csv::ReaderBuilder::new();
    let rows = format
        .delimiter(b'\t')
        .quoting(false)
        .from_reader(file)
        .into_deserialize();
    rows.collect::<Result<_, _>>()
        .with_context(|| format!("cannot read {name}"))
}

/// Reads a text file, and turns its CRLF line ends into LF.
pub fn read_lines(path: &Path) -> Result<String> {
    Ok(read_text(Some(path), usize::MAX)?.replace("\r\n", "\n"))
}

/// The `.txt` files of a folder, in order. A folder that does not exist has none.
pub fn text_files(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let entries =
        std::fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
    paths.sort();
    Ok(paths)
}
