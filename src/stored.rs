//! The queries in `queries/`, built into the program.

use crate::files::iri;
use anyhow::{Context, Result, ensure};
use oxigraph::model::Term;

macro_rules! stored {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../queries/", $name, ".rq")))),*]
    };
}

pub const QUERIES: &[(&str, &str)] = stored!(
    "facts",
    "evidence",
    "derivations",
    "new-facts",
    "conflicts",
    "why",
    "by-document",
    "by-job",
    "by-model",
    "by-rule",
    "cross-document",
    "jobs"
);

/// An IRI, or a literal as N-Triples writes it.
pub fn term(text: &str) -> Result<Term> {
    if !text.starts_with('"') {
        return iri(text).map(Into::into);
    }
    let text = match text.rsplit_once("\"^^") {
        Some((value, datatype)) => format!("{value}\"^^{}", iri(datatype)?),
        None => text.into(),
    };
    text.parse()
        .with_context(|| format!("{text} is not a literal"))
}

/// Fills in `VALUES ?name { UNDEF }` from a setting `name=term`. The term is parsed, so it stays a term.
pub fn with_setting(query: String, setting: &str) -> Result<String> {
    let (name, value) = setting
        .split_once('=')
        .with_context(|| format!("--set takes NAME=TERM, not {setting:?}"))?;
    let blank = format!("VALUES ?{} {{ UNDEF }}", name.trim_start_matches('?'));
    ensure!(
        query.contains(&blank),
        "the query has no `{blank}` to fill in"
    );
    Ok(query.replace(&blank, &blank.replace("UNDEF", &term(value)?.to_string())))
}
