//! The queries in `queries/`, built into the program.

use crate::files::iri;
use crate::reading::document;
use anyhow::{Context, Result, bail};
use oxigraph::model::Term;
use std::collections::BTreeSet;

macro_rules! stored {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../queries/", $name, ".rq")))),*]
    };
}

pub const QUERIES: &[(&str, &str)] = stored!(
    "facts",
    "candidates",
    "evidence",
    "quotes",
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

/// Parses an IRI, a date, a number, or a literal in N-Triples syntax.
pub fn term(text: &str) -> Result<Term> {
    if let Some(value) = relweave_plugin::value_literal(text) {
        return Ok(value.into());
    }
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

/// The names that `--set` can fill in: those that the query has as `VALUES ?name { UNDEF }`.
fn parameters(query: &str) -> BTreeSet<&str> {
    query
        .split("VALUES ?")
        .skip(1)
        .filter_map(|rest| rest.split_once(' '))
        .filter_map(|(name, rest)| rest.starts_with("{ UNDEF }").then_some(name))
        .collect()
}

/// Fills in `VALUES ?name { UNDEF }` from a setting `name=term`. The term is parsed and
/// written out again, so a setting cannot inject SPARQL.
pub fn with_setting(query: String, setting: &str) -> Result<String> {
    let (name, value) = setting
        .split_once('=')
        .with_context(|| format!("--set takes NAME=TERM, not {setting:?}"))?;
    let placeholder = format!("VALUES ?{} {{ UNDEF }}", name.trim_start_matches('?'));
    if !query.contains(&placeholder) {
        let remedy = match &Vec::from_iter(parameters(&query))[..] {
            [] => "leave this --set out".into(),
            names => format!("--set takes {}", names.join(", ")),
        };
        bail!("the query has no `{placeholder}` to fill in; {remedy}");
    }
    let value =
        term(value).or_else(|error| document(value.as_ref()).map(Term::from).ok_or(error))?;
    Ok(query.replace(
        &placeholder,
        &placeholder.replace("UNDEF", &value.to_string()),
    ))
}
