//! Tables, whose rows are documents or entities.

mod delimited;
mod header;
mod json_lines;
mod triples;
mod workbook;

pub(super) use triples::content;

use super::converter::Request;
use super::documents::decode;
use super::format::Format;
use anyhow::Result;
use relweave_plugin::counted;
use serde::{Deserialize, Serialize};

/// Names are matched without regard to case or to the space around them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
pub struct Columns {
    /// In a table, each row is a document with the text in this column. If repeated, each column is a paragraph
    #[arg(long = "text-column", value_name = "NAME")]
    texts: Vec<String>,
    /// In a table, each row is an entity with the name in this column
    #[arg(long = "name-column", value_name = "NAME")]
    name: Option<String>,
    /// A column with an entity's other names, parted by ; or | or line breaks. May be repeated
    #[arg(long = "alias-column", value_name = "NAME", requires = "name")]
    aliases: Vec<String>,
    /// The column that identifies a row: by an IRI, or by an id that is added to --base
    #[arg(long = "id-column", value_name = "NAME")]
    id: Option<String>,
}

/// The rows of a file, or of one sheet of a workbook.
#[derive(Serialize, Deserialize)]
pub struct Sheet {
    /// Empty outside a workbook.
    title: String,
    /// The names of the text and name columns that it has.
    columns: String,
    rows: Vec<Row>,
}

/// A part is empty where the table has no column for it, or the cell is empty.
#[derive(Serialize, Deserialize)]
struct Row {
    /// The line of the file, or the row of the sheet, from 1.
    number: u64,
    id: String,
    name: String,
    aliases: Vec<String>,
    text: String,
}

/// A row as the file has it, with its number.
type Cells = (u64, Vec<String>);

pub fn sheets(request: &Request, bytes: &[u8], warnings: &mut Vec<String>) -> Result<Vec<Sheet>> {
    let mut sheets = match request.format {
        Format::Xlsx => workbook::sheets(request, bytes, warnings)?,
        Format::JsonLines => {
            let text = decode(request, bytes, None)?;
            vec![json_lines::sheet(request, &text, warnings)?]
        }
        _ => vec![delimited::sheet(request, &decode(request, bytes, None)?)?],
    };
    for sheet in &mut sheets {
        let is_blank = |row: &mut Row| row.name.is_empty() && row.text.is_empty();
        let blank: Vec<Row> = sheet.rows.extract_if(.., is_blank).collect();
        if let Some(first) = blank.first() {
            warnings.push(format!(
                "skipped {} with nothing under {}, such as {}",
                counted(blank.len(), "row"),
                sheet.columns,
                sheet.place(&request.name, first)
            ));
        }
    }
    Ok(sheets)
}

impl Sheet {
    /// For messages.
    fn place(&self, file: &str, row: &Row) -> String {
        match &*self.title {
            "" => format!("line {} of {file}", row.number),
            title => format!("row {} of sheet {title:?} in {file}", row.number),
        }
    }
}
