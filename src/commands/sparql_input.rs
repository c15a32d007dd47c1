//! Reads the SPARQL that `query` and `update` are given.

use crate::files::read_text;
use anyhow::Result;
use std::path::Path;

/// Returns the SPARQL from an option, a file or standard input, and its name for error messages.
pub fn read(text: Option<&str>, file: Option<&Path>, what: &str) -> Result<(String, String)> {
    let name = file.map_or_else(|| format!("the {what}"), |file| file.display().to_string());
    Ok((
        text.map_or_else(|| read_text(file, usize::MAX), |text| Ok(text.into()))?,
        name,
    ))
}
