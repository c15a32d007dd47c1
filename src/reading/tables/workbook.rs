//! XLSX. Every visible sheet that has the wanted columns is read.

use super::{Cells, Sheet};
use crate::reading::converter::Request;
use crate::reading::documents::docx::COMPOUND_FILE;
use anyhow::{Context, Result, bail, ensure};
use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Xlsx};
use std::io::Cursor;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub fn sheets(request: &Request, bytes: &[u8], warnings: &mut Vec<String>) -> Result<Vec<Sheet>> {
    let (name, columns) = (&request.name, &request.columns);
    ensure!(
        !bytes.starts_with(COMPOUND_FILE),
        "{name} is encrypted, or is an older .xls file; save it as XLSX without a password"
    );
    let damaged = || format!("{name} is damaged, or is not an XLSX file");
    let mut workbook = Workbook::new(Cursor::new(bytes)).with_context(damaged)?;
    let (mut sheets, mut unread) = (Vec::new(), Vec::new());
    for sheet in workbook.sheets_metadata().to_vec() {
        let table = format!("sheet {:?} in {name}", sheet.name);
        if sheet.typ != SheetType::WorkSheet {
            continue;
        }
        if sheet.visible != SheetVisible::Visible {
            unread.push(format!("{table} is hidden"));
            continue;
        }
        let rows = rows(&mut workbook, &sheet.name).with_context(damaged)?;
        match columns.header(&rows) {
            Some(header) => sheets.push(Sheet {
                title: sheet.name,
                ..header.sheet(&table, rows.into_iter().map(Ok))?
            }),
            None if rows.is_empty() => {}
            None => unread.push(columns.not_found(&table, &rows).to_string()),
        }
    }
    if sheets.is_empty() {
        ensure!(!unread.is_empty(), "{name} is empty");
        bail!(unread.join(". And "));
    }
    warnings.extend(
        unread
            .iter()
            .map(|cause| format!("skipped a sheet: {cause}")),
    );
    Ok(sheets)
}

/// Cell by cell, because one stray cell far down and to the right would make a huge rectangle.
fn rows(workbook: &mut Workbook, sheet: &str) -> Result<Vec<Cells>> {
    let (mut cells, mut rows) = (workbook.worksheet_cells_reader(sheet)?, Vec::<Cells>::new());
    while let Some(cell) = cells.next_cell()? {
        let (row, column) = cell.get_position();
        let (number, column, text) = (u64::from(row) + 1, column as usize, text(cell.get_value()));
        if !text.is_empty() && rows.last().is_none_or(|last| last.0 != number) {
            rows.push((number, Vec::new()));
        }
        if let Some((_, row)) = rows.last_mut().filter(|_| !text.is_empty()) {
            row.resize(row.len().max(column + 1), String::new());
            row[column] = text;
        }
    }
    Ok(rows)
}

/// A formula gives the value that was saved with it, and an error such as `#N/A` gives nothing.
fn text(value: &DataRef) -> String {
    match value {
        DataRef::Error(_) => String::new(),
        DataRef::DateTime(time) if time.is_datetime() => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        value => Data::from(value.clone()).to_string(),
    }
}
