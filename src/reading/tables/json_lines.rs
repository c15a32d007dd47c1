//! JSON Lines. The keys of each line's object are its columns.

use super::header::compared;
use super::{Cells, Sheet};
use crate::reading::converter::Request;
use anyhow::{Result, ensure};
use relweave_plugin::counted;
use serde_json::{Map, Value};
use std::collections::BTreeSet;

pub fn sheet(request: &Request, text: &str, warnings: &mut Vec<String>) -> Result<Sheet> {
    let (name, columns) = (&request.name, &request.columns);
    // The column names that the user gave, normalised for comparison, and sorted.
    let wanted = Vec::from_iter(BTreeSet::from_iter(
        columns.all().map(|name| compared(name)),
    ));
    let (mut keys, mut rows, mut bad) = (BTreeSet::new(), Vec::<Cells>::new(), Vec::new());
    for (number, line) in (1..).zip(text.lines()) {
        match serde_json::from_str::<Map<String, Value>>(line) {
            Ok(object) => {
                let mut cells = vec![String::new(); wanted.len()];
                for (key, value) in object {
                    if let Ok(column) = wanted.binary_search(&compared(&key)) {
                        cells[column] = cell(value).ok_or_else(|| {
                            anyhow::anyhow!("line {number} of {name} has an object under {key:?}, where text should be")
                        })?;
                    }
                    keys.insert(key);
                }
                rows.push((number, cells));
            }
            Err(_) if line.trim().is_empty() => {}
            Err(error) => {
                let cause = error.to_string().replace(" at line 1 column", " at column");
                ensure!(
                    request.lenient,
                    "line {number} of {name} is not a JSON object: {cause:.200}; --lenient skips such lines"
                );
                bad.push(number);
            }
        }
    }
    if let Some(first) = bad.first() {
        let count = counted(bad.len(), "bad line");
        warnings.push(format!("skipped {count} of {name}, such as line {first}"));
    }
    // The file has no header row, so one is made up as row 0. It has a cell for each wanted column,
    // which is blank if no line has that key.
    let found = BTreeSet::from_iter(keys.iter().map(|key| compared(key)));
    let names = wanted.into_iter().map(|name| match found.contains(&name) {
        true => name,
        false => String::new(),
    });
    match columns.header(&[(0, names.collect())]) {
        Some(header) => header.sheet(name, rows.into_iter().map(Ok)),
        None => Err(columns.not_found(name, &[(0, keys.into_iter().collect())])),
    }
}

/// The text of a value, with each member of an array on its own line. `None` if the value is an
/// object or contains one.
fn cell(value: Value) -> Option<String> {
    Some(match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Array(members) => members
            .into_iter()
            .map(cell)
            .collect::<Option<Vec<_>>>()?
            .join("\n"),
        Value::Object(_) => return None,
        other => other.to_string(),
    })
}
