//! Names each row, and gives its triples.

use super::{Row, Sheet};
use crate::files::iri;
use crate::reading::Content;
use anyhow::{Context, Result, ensure};
use oxigraph::model::vocab::rdfs;
use oxigraph::model::{Literal, NamedNode, Triple};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use relweave_engine::model::sha256;
use relweave_plugin::terms::{schema, skos};
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

/// The start of the IRI of an entity that has only a name. It is the same wherever its table is kept.
const BY_NAME: &str = "urn:relweave-name:";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub fn content(
    sheets: Vec<Sheet>,
    file: &str,
    url: Option<&NamedNode>,
    base: Option<&NamedNode>,
) -> Result<Content> {
    let (mut triples, mut labels, mut texts) = (Vec::new(), HashMap::new(), HashMap::new());
    for sheet in &sheets {
        // Two sheets may both number their rows from 1.
        let scope = url.map(|url| match sheets.len() {
            1 => format!("{}#", url.as_str()),
            _ => format!("{}#{}/", url.as_str(), escaped(&sheet.title)),
        });
        for row in &sheet.rows {
            let place = || sheet.place(file, row);
            let subject = subject(row, base.map(NamedNode::as_str), scope.as_deref())
                .with_context(|| format!("cannot name {}", place()))?;
            let mut add = |property, value: &str| {
                triples.push(Triple::new(subject.clone(), property, Literal::from(value)));
            };
            if row.name.is_empty() {
                if let Entry::Occupied(other) = texts.entry(subject.clone()) {
                    ensure!(
                        *other.get() == &row.text,
                        "{} has the id {:?} of an earlier row, and another text",
                        place(),
                        row.id
                    );
                }
                texts.insert(subject.clone(), &row.text);
                add(schema::TEXT[0], &row.text);
                continue;
            }
            // Further rows with the same id give further names.
            let label = *labels.entry(subject.clone()).or_insert(&row.name);
            add(rdfs::LABEL, label);
            let others = row.aliases.iter().chain([&row.name]);
            for other in others.filter(|&other| other != label) {
                add(skos::ALT_LABEL, other);
            }
            if !row.text.is_empty() {
                add(schema::ABSTRACT[0], &row.text);
            }
        }
    }
    let mut seen = HashSet::new();
    let is_first = Vec::from_iter(triples.iter().map(|triple| seen.insert(triple)));
    let mut is_first = is_first.into_iter();
    triples.retain(|_| is_first.next() == Some(true));
    let columns = sheets.into_iter().next().map(|sheet| sheet.columns);
    Ok(Content::Table {
        columns: columns.unwrap_or_default(),
        triples,
    })
}

fn escaped(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// A row without an id is known by its name, or else by a hash of its text, and never by its number.
fn subject(row: &Row, base: Option<&str>, scope: Option<&str>) -> Result<NamedNode> {
    let id = row.id.trim_start_matches('<');
    if id.contains("://") || id.starts_with("urn:") {
        return iri(&row.id);
    }
    let (start, end) = match (&*row.id, &*row.name) {
        ("", "") => (scope, format!("{:.16}", sha256(row.text.as_bytes()))),
        ("", name) => (Some(BY_NAME), escaped(name)),
        (id, _) => (scope, escaped(id)),
    };
    let start = base.or(start).context("give --base")?;
    Ok(NamedNode::new(format!("{start}{end}"))?)
}
