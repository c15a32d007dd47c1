//! CSV and TSV. The separator is the one under which a row names the wanted columns.

use super::header::FIRST_ROWS;
use super::{Cells, Sheet};
use crate::reading::converter::Request;
use crate::reading::format::Format;
use anyhow::{Result, ensure};
use csv::{ReaderBuilder, StringRecord};
use std::cmp::Reverse;

#[derive(Clone, Copy)]
struct Dialect {
    separator: u8,
    has_quoting: bool,
}

pub fn sheet(request: &Request, text: &str) -> Result<Sheet> {
    let (name, columns) = (&request.name, &request.columns);
    let separators = match request.format {
        Format::Tsv => b"\t,;|",
        _ => b",;\t|",
    };
    let starts = separators.map(|separator| {
        // Spreadsheets quote the cells of TSV, and most programs do not.
        let mut dialect = Dialect {
            separator,
            has_quoting: true,
        };
        dialect.has_quoting = separator != b'\t' || dialect.rows(name, text).all(|row| row.is_ok());
        let rows = dialect.rows(name, text).take(FIRST_ROWS);
        (dialect, Vec::from_iter(rows.flatten()))
    });
    let found = starts.iter().filter_map(|(dialect, rows)| {
        let header = columns.header(rows)?;
        // A single column is found under any separator, and the right one parts none of its cells.
        let parts_cells =
            || (dialect.rows(name, text)).any(|row| row.map_or(true, |row| row.1.len() > 1));
        let is_unfit = header.names.len() == 1 && parts_cells();
        Some((dialect, header, is_unfit))
    });
    let best = found.min_by_key(|(_, header, is_unfit)| (Reverse(header.names.len()), *is_unfit));
    let Some((dialect, header, _)) = best else {
        let width = |rows: &[Cells]| rows.iter().take(5).map(|row| row.1.len()).max();
        let widest = starts.iter().min_by_key(|(_, rows)| Reverse(width(rows)));
        return Err(columns.not_found(name, widest.map_or(&[], |(_, rows)| rows)));
    };
    let is_title = |row: &Result<Cells>| !row.as_ref().is_ok_and(|row| row.0 == header.number);
    let rows = dialect.rows(name, text).skip_while(is_title).map(|row| {
        let (line, cells) = row?;
        let mut extra = cells.iter().skip(header.names.len());
        ensure!(
            extra.all(|cell| cell.trim().is_empty()),
            "line {line} of {name} has {} cells, and the header has {}; put quotes around a cell that has {:?} in it",
            cells.len(),
            header.names.len(),
            char::from(dialect.separator)
        );
        Ok((line, cells))
    });
    header.sheet(name, rows)
}

impl Dialect {
    fn rows<'a>(self, name: &'a str, text: &'a str) -> impl Iterator<Item = Result<Cells>> + 'a {
        let mut reader = ReaderBuilder::new()
            .delimiter(self.separator)
            .quoting(self.has_quoting)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let (mut record, mut counted, mut line) = (StringRecord::new(), 0, 1);
        let mut next = move || {
            let start = reader.position().byte() as usize;
            if !reader.read_record(&mut record)? {
                return Ok(None);
            }
            // The library's own count is of the end of the record before, and knows no lone CR.
            let rest = text[start..].trim_start_matches(['\r', '\n']);
            let passed = &text[std::mem::replace(&mut counted, text.len() - rest.len())..counted];
            line += passed.replace("\r\n", "\n").matches(['\r', '\n']).count() as u64;
            ensure!(
                !self.has_quoting || is_well_quoted(rest, &record),
                "line {line} of {name} has a quote that is not closed, or that is not doubled inside a quoted cell"
            );
            Ok(Some((line, record.iter().map(String::from).collect())))
        };
        std::iter::from_fn(move || next().transpose())
    }
}

/// The library never fails, and would let a stray quote swallow the rows after it.
fn is_well_quoted(written: &str, record: &StringRecord) -> bool {
    let rest = record.iter().try_fold(written, |rest, cell| {
        let rest = match rest.strip_prefix('"') {
            Some(rest) => rest.strip_prefix(&(cell.replace('"', "\"\"") + "\""))?,
            None => rest.strip_prefix(cell)?,
        };
        Some(rest.get(1..).unwrap_or_default())
    });
    rest.is_some()
}
