//! A table of scores, and its Markdown form.

/// A table whose first column has names, and whose other columns have numbers.
pub struct Table {
    pub headers: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

/// Escapes text so that a user's label cannot act as terminal codes or as Markdown.
pub(super) fn escape(text: &str) -> String {
    let escaped = text
        .replace(char::is_control, " ")
        .replace('\\', "\\\\")
        .replace('|', "\\|")
        .replace('[', "\\[");
    escaped.replace('<', "\\<").replace("\\<- ", "<- ")
}

impl Table {
    pub fn new(headers: &[impl ToString], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self {
            headers: headers.iter().map(ToString::to_string).collect(),
            rows: rows.into_iter().collect(),
        }
    }

    /// The table in Markdown, with padded columns so that it is readable as plain text too.
    pub fn markdown(&self) -> String {
        let mut lines: Vec<Vec<String>> = [&self.headers]
            .into_iter()
            .chain(&self.rows)
            .map(|row| row.iter().map(|cell| escape(cell)).collect())
            .collect();
        let width = |column: usize| {
            lines
                .iter()
                .map(|line| line[column].chars().count())
                .max()
                .unwrap_or(0)
                .max(3)
        };
        let widths: Vec<usize> = (0..self.headers.len()).map(width).collect();
        let rule = widths
            .iter()
            .enumerate()
            .map(|(column, width)| "-".repeat(width - 1) + if column == 0 { "-" } else { ":" });
        lines.insert(1, rule.collect());
        let line = |cells: &Vec<String>| {
            let cells = cells.iter().zip(&widths).enumerate();
            let cells = cells.map(|(column, (cell, &width))| {
                if column == 0 {
                    format!("| {cell:width$} ")
                } else {
                    format!("| {cell:>width$} ")
                }
            });
            cells.collect::<String>() + "|\n"
        };
        lines.iter().map(line).collect()
    }
}
