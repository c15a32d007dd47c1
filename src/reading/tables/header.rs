//! Finds the row that names the columns, and picks the wanted cells of the rows under it.

use super::{Cells, Columns, Row, Sheet};
use crate::reading::warn;
use anyhow::{Result, anyhow, ensure};
use unicode_normalization::UnicodeNormalization;

/// The header is among this many rows, after any titles and notes.
pub const FIRST_ROWS: usize = 50;
/// A message lists no more columns than this.
const MOST_LISTED: usize = 40;

pub struct Header {
    /// The number of its row.
    pub number: u64,
    /// As they are compared.
    pub names: Vec<String>,
    texts: Vec<usize>,
    name: Option<usize>,
    aliases: Vec<usize>,
    id: Option<usize>,
}

pub fn compared(name: &str) -> String {
    one_line(name).to_lowercase()
}

/// A name becomes part of an IRI, so it must not depend on how a system composes accents.
fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    words.join(" ").nfc().collect()
}

impl Columns {
    pub fn all(&self) -> impl Iterator<Item = &String> {
        let others = self.aliases.iter().chain(&self.id);
        self.texts.iter().chain(&self.name).chain(others)
    }

    /// The first row that has the text columns or the name column, and all that goes with them. So one
    /// command can load a table of documents and a table of names.
    pub fn header(&self, rows: &[Cells]) -> Option<Header> {
        let rows = &rows[..rows.len().min(FIRST_ROWS)];
        let mut headers = rows.iter().filter_map(|row| self.header_in(row));
        let first = headers.next()?;
        // A title may be the same word as a column's name.
        let width = |header: &Header| header.names.iter().filter(|name| !name.is_empty()).count();
        let wider = headers.find(|header| width(&first) == 1 && width(header) > 1);
        Some(wider.unwrap_or(first))
    }

    fn header_in(&self, (number, cells): &Cells) -> Option<Header> {
        let names: Vec<String> = cells.iter().map(|cell| compared(cell)).collect();
        let find = |wanted: &String| {
            let wanted = compared(wanted);
            names.iter().position(|name| *name == wanted)
        };
        let find_all = |wanted: &[String]| wanted.iter().map(find).collect::<Option<Vec<_>>>();
        let texts = find_all(&self.texts).unwrap_or_default();
        let name = self.name.as_ref().and_then(find);
        (name.is_some() || !texts.is_empty()).then_some(Header {
            number: *number,
            aliases: find_all(name.map_or(&[], |_| &self.aliases))?,
            id: find_all(self.id.as_slice())?.pop(),
            texts,
            name,
            names,
        })
    }

    /// Warns of a text or name column that none of these tables was read by. Its name may be misspelled.
    pub fn warn_of_unused(&self, used: &[&str]) {
        for name in self.texts.iter().chain(&self.name) {
            let quoted = listed([compared(name)].iter());
            if !used.is_empty() && used.iter().all(|columns| !columns.contains(&quoted)) {
                warn(format_args!("no table was read by the column {name:?}"));
            }
        }
    }

    /// The error for a table in which [`Self::header`] found none. It lists the likeliest header.
    pub fn not_found(&self, table: &str, rows: &[Cells]) -> anyhow::Error {
        let filled = |(_, cells): &Cells| {
            let filled = cells.iter().filter(|cell| !cell.trim().is_empty());
            Vec::from_iter(filled.map(|cell| one_line(cell)))
        };
        let wanted = Vec::from_iter(self.all().map(|name| compared(name)));
        let merit = |cells: &Vec<String>| {
            let known = cells.iter().filter(|cell| wanted.contains(&compared(cell)));
            (known.count(), cells.len())
        };
        let rows = rows.iter().take(FIRST_ROWS).rev().map(filled);
        let Some(found) = rows.max_by_key(merit).filter(|cells| !cells.is_empty()) else {
            return anyhow!("{table} is empty");
        };
        let is_missing = |name: &&String| found.iter().all(|own| compared(own) != compared(name));
        let missing = listed(self.all().filter(is_missing));
        let found = listed(found.iter());
        if self.texts.is_empty() && self.name.is_none() {
            anyhow!(
                "{table} is a table with the columns {found}; give --text-column or --name-column"
            )
        } else {
            anyhow!("{table} has no column {missing}; its columns are {found}")
        }
    }
}

fn listed<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let quoted = names
        .take(MOST_LISTED)
        .map(|name| format!("\"{name:.60}\""));
    Vec::from_iter(quoted).join(", ")
}

impl Header {
    /// Empty rows and repeats of the header are left out.
    pub fn sheet(
        &self,
        table: &str,
        rows: impl IntoIterator<Item = Result<Cells>>,
    ) -> Result<Sheet> {
        let main = || self.texts.iter().chain(&self.name);
        for &column in main().chain(&self.aliases).chain(&self.id) {
            let name = &self.names[column];
            let count = self.names.iter().filter(|own| *own == name).count();
            ensure!(
                count == 1,
                "{table} has {count} columns called {name:?}; rename all but one"
            );
        }
        let mut sheet = Sheet {
            title: String::new(),
            columns: listed(main().map(|&column| &self.names[column])),
            rows: Vec::new(),
        };
        for row in rows {
            let (number, cells) = row?;
            let is_own =
                |(cell, name): (&String, &String)| cell.len() < 200 && compared(cell) == *name;
            let is_repeat =
                cells.len() == self.names.len() && cells.iter().zip(&self.names).all(is_own);
            if number > self.number
                && !is_repeat
                && cells.iter().any(|cell| !cell.trim().is_empty())
            {
                sheet.rows.push(self.row(number, &cells));
            }
        }
        Ok(sheet)
    }

    fn row(&self, number: u64, cells: &[String]) -> Row {
        let cell = |&column: &usize| cells.get(column).map_or("", |cell| cell.trim());
        let line = |column: Option<usize>| one_line(column.as_ref().map_or("", cell));
        let texts = self.texts.iter().map(cell).filter(|text| !text.is_empty());
        let aliases = self.aliases.iter().map(cell);
        let aliases = aliases.flat_map(|names| names.split([';', '|', '\n']).map(one_line));
        Row {
            number,
            id: line(self.id),
            name: line(self.name),
            aliases: aliases.filter(|name| !name.is_empty()).collect(),
            text: Vec::from_iter(texts).join("\n\n").replace("\r\n", "\n"),
        }
    }
}
