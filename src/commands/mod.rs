//! One file for each command. `serve` is in `server/`.

pub mod backup;
pub mod cluster;
pub mod completions;
pub mod dump;
pub mod enrich;
pub mod explain;
pub mod load;
pub mod query;
pub mod rules;
pub mod setup;
pub mod update;

use crate::files::read_text;
use anyhow::Result;
use std::path::Path;

/// SPARQL from an option, a file or standard input, and what to call it in a message.
fn sparql(text: Option<&str>, file: Option<&Path>, what: &str) -> Result<(String, String)> {
    let name = file.map_or_else(|| format!("the {what}"), |file| file.display().to_string());
    Ok((
        text.map_or_else(|| read_text(file, usize::MAX), |text| Ok(text.into()))?,
        name,
    ))
}

/// Puts the name of the SPARQL on an error in its syntax.
pub fn named(name: &str) -> impl Fn(relweave_plugin::Error) -> anyhow::Error {
    move |error| match error {
        relweave_plugin::Error::Syntax(_) => {
            anyhow::anyhow!("{name} is not valid SPARQL: {error}")
        }
        error => error.into(),
    }
}
