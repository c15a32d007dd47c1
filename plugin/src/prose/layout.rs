//! Writes a document's structure as plain text, in the same way for every format.
//!
//! An empty line parts paragraphs and headings. A list item is a line that starts with `- `, and a
//! table row is a line with ` | ` between its cells.

use super::repairs;

/// A table cell of more bytes holds a page's content, and keeps its paragraphs.
const LONGEST_VALUE: usize = 120;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    #[default]
    None,
    Space,
    Line,
    Paragraph,
}

#[derive(Clone, Copy)]
enum Opening {
    Item,
    Row,
}

/// Separators wait for the next word, so empty paragraphs, items and rows leave no trace.
#[derive(Default)]
pub struct Layout {
    text: String,
    gap: Gap,
    opening: Option<Opening>,
    /// The borders between cells since the last word.
    borders: usize,
    /// Where the current cell starts in `text`, inside a table.
    cell_start: Option<usize>,
}

impl Layout {
    /// Any white space in `text` is one space.
    pub fn words(&mut self, text: &str) {
        for (index, word) in text.split(char::is_whitespace).enumerate() {
            if index > 0 {
                self.space();
            }
            self.word(word);
        }
    }

    /// As [`Self::words`], but line breaks stay.
    pub fn lines(&mut self, text: &str) {
        for (index, line) in text.split('\n').enumerate() {
            if index > 0 {
                self.line_break();
            }
            self.words(line);
        }
    }

    /// Raised digits stay raised, so that a footnote mark does not become part of a name or number.
    pub fn superscript(&mut self, text: &str) {
        self.words(&raised(text));
    }

    pub(super) fn word(&mut self, word: &str) {
        if !word.is_empty() {
            self.separate();
            self.text += word;
        }
    }

    pub fn space(&mut self) {
        self.gap = self.gap.max(Gap::Space);
    }

    /// The end of a line that was wrapped. [`Self::finish`] joins a word that a hyphen breaks there.
    pub fn wrap(&mut self) {
        let mut last = self.text.chars().rev();
        match (last.next(), last.next().is_some_and(char::is_alphanumeric)) {
            (Some('-' | '‐' | '\u{ad}'), true) => self.text.push('\n'),
            (Some('–' | '—' | '/'), true) => {}
            _ => self.space(),
        }
    }

    /// Two in a row end a paragraph.
    pub fn line_break(&mut self) {
        self.gap = if self.gap < Gap::Line {
            Gap::Line
        } else {
            Gap::Paragraph
        };
    }

    pub fn paragraph(&mut self) {
        self.gap = Gap::Paragraph;
    }

    pub fn item(&mut self) {
        if self.borders == 0 && self.opening.is_none() && self.cell_start.is_none() {
            self.opening = Some(Opening::Item);
        }
        self.paragraph();
    }

    pub fn end_item(&mut self) {
        self.opening.take_if(|kind| matches!(kind, Opening::Item));
        self.paragraph();
    }

    /// Starts a row and its first cell.
    pub fn row(&mut self) {
        (self.opening, self.borders) = (Some(Opening::Row), 0);
    }

    /// Starts a further cell of the row.
    pub fn next_cell(&mut self) {
        self.borders += 1;
    }

    /// The start or the end of a table.
    pub fn table_edge(&mut self) {
        (self.opening, self.borders, self.cell_start) = (None, 0, None);
        self.paragraph();
    }

    fn separate(&mut self) {
        let gap = std::mem::take(&mut self.gap);
        let borders = std::mem::take(&mut self.borders);
        let opening = self.opening.take();
        let in_value = |start| self.text.len() - start <= LONGEST_VALUE;
        let separator = match (opening, gap) {
            _ if self.text.is_empty() => "",
            (Some(Opening::Row), _) if self.cell_start.is_none() => "\n\n",
            (Some(_), _) => "\n",
            _ if borders > 0 => " ",
            (None, Gap::None) => "",
            (None, Gap::Space) => " ",
            _ if self.cell_start.is_some_and(in_value) => {
                if self.text.ends_with(['.', ',', ';', ':', '!', '?']) {
                    " "
                } else {
                    "; "
                }
            }
            (None, Gap::Line) => "\n",
            (None, Gap::Paragraph) => "\n\n",
        };
        self.text += separator;
        if let Some(Opening::Item) = opening {
            self.text += "- ";
        }
        self.text.extend(std::iter::repeat_n("| ", borders));
        if borders > 0 || matches!(opening, Some(Opening::Row)) {
            self.cell_start = Some(self.text.len());
        }
    }

    pub(super) fn as_str(&self) -> &str {
        &self.text
    }

    /// The text, with its broken words joined and its ligatures spelled out.
    pub fn finish(self) -> String {
        repairs::for_storing(&self.text).unwrap_or(self.text)
    }
}

/// With its digits as superscripts.
pub fn raised(text: &str) -> String {
    const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |c: char| c.to_digit(10).map_or(c, |digit| DIGITS[digit as usize]);
    text.chars().map(raise).collect()
}
