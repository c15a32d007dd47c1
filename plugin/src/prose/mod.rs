//! The words of a text as a person reads them: without HTML's markup, and without the broken words and
//! ligatures that typesetting leaves. The model reads this *prose*, and offsets are mapped back to the text.

mod alignment;
mod html;
mod hyphens;
mod layout;
mod repairs;

pub use html::{declared_charset, page_text};
pub use layout::{Layout, raised};

use alignment::Alignment;
use relweave_engine::corpus::ByteSpan;
use std::borrow::Cow;

/// Stands before the first word of each page, in a text that has pages. It is Unicode's invisible
/// separator, because XML, and so SPARQL's XML results, cannot hold the usual form feed.
pub const PAGE_MARK: char = '\u{2063}';

/// Whether the first word of `text` has a [`PAGE_MARK`], as that of a PDF does.
pub fn has_pages(text: &str) -> bool {
    text.trim_start_matches("- ").starts_with(PAGE_MARK)
}

pub struct Prose<'a> {
    pub text: Cow<'a, str>,
    /// One for each rewriting that led from the source to `text`, in that order.
    steps: Vec<Alignment>,
}

impl<'a> Prose<'a> {
    pub fn of(source: &'a str) -> Self {
        let mut prose = Self {
            text: source.into(),
            steps: Vec::new(),
        };
        for rewrite in [html::without_markup, repairs::for_reading] {
            if let Some((text, alignment)) = rewrite(&prose.text) {
                prose.text = text.into();
                prose.steps.push(alignment);
            }
        }
        prose
    }

    /// Where a part of the prose is in the source.
    pub fn to_source(&self, span: ByteSpan) -> ByteSpan {
        let steps = self.steps.iter().rev();
        steps.fold(span, |span, step| step.to_source(span))
    }

    /// Where a part of the source is in the prose. It is empty if that part is all markup.
    pub fn to_prose(&self, span: ByteSpan) -> ByteSpan {
        let steps = self.steps.iter();
        steps.fold(span, |span, step| step.to_result(span))
    }
}

#[cfg(test)]
mod tests;
