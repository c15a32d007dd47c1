//! Finds the words that an annotation's selector points at. Offsets should count code points. If
//! the quoted words show that they count something else, or are slightly off, they are repaired.

use super::annotations::Selector;
use relweave_engine::corpus::ByteSpan;
use std::cell::OnceCell;

/// The ways in which offsets may count a character: as code points, UTF-16 units or UTF-8 bytes. The
/// last two are code points and UTF-16 units in a text whose line ends became CRLF after it was
/// annotated.
const UNITS: [fn(char) -> usize; 5] = [
    |_| 1,
    char::len_utf16,
    char::len_utf8,
    |c| usize::from(c != '\r'),
    |c| if c == '\r' { 0 } else { c.len_utf16() },
];

/// Published corpora are often off by a character or two, after an edit to their text.
const MAX_SHIFT: isize = 3;

#[derive(Debug, PartialEq)]
pub enum Resolution {
    /// Offsets give one span. A quote without offsets gives every place where it occurs.
    Exact(Vec<ByteSpan>),
    Repaired(ByteSpan),
    Failed,
}

pub struct SelectorResolver<'a> {
    text: &'a str,
    /// For each kind of unit, the byte at which each unit starts.
    starts: [OnceCell<Vec<u32>>; UNITS.len()],
}

impl<'a> SelectorResolver<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            starts: Default::default(),
        }
    }

    fn span(&self, unit: usize, start: usize, end: usize) -> Option<ByteSpan> {
        let starts = self.starts[unit].get_or_init(|| {
            let units = self
                .text
                .char_indices()
                .flat_map(|(at, c)| std::iter::repeat_n(at as u32, UNITS[unit](c)));
            units.chain([self.text.len() as u32]).collect()
        });
        let (start, end) = (*starts.get(start)? as usize, *starts.get(end)? as usize);
        let words = self.text.get(start..end)?.trim_end_matches('\r');
        (!words.trim().is_empty()).then(|| (start..start + words.len()).into())
    }

    pub fn resolve(&self, selector: &Selector) -> Resolution {
        let quoted = |span: &ByteSpan| {
            selector.exact.as_ref().is_none_or(|exact| {
                exact
                    .split_whitespace()
                    .eq(self.text[span.range()].split_whitespace())
            })
        };
        let (Some(start), Some(end)) = (selector.start, selector.end) else {
            return self.quotes(selector);
        };
        let units = if selector.exact.is_some() {
            UNITS.len()
        } else {
            1
        };
        match (0..units).find_map(|unit| Some((unit, self.span(unit, start, end).filter(quoted)?)))
        {
            Some((0, span)) => Resolution::Exact(vec![span]),
            Some((_, span)) => Resolution::Repaired(span),
            None if selector.exact.is_some() => {
                let shifts = (1..=MAX_SHIFT).flat_map(|shift| [-shift, shift]);
                let mut shifted = shifts.filter_map(|shift| {
                    self.span(
                        0,
                        start.checked_add_signed(shift)?,
                        end.checked_add_signed(shift)?,
                    )
                });
                shifted
                    .find(quoted)
                    .map_or(Resolution::Failed, Resolution::Repaired)
            }
            None => Resolution::Failed,
        }
    }

    /// Every place that has the quote with its prefix and suffix.
    fn quotes(
        &self,
        Selector {
            exact,
            prefix,
            suffix,
            ..
        }: &Selector,
    ) -> Resolution {
        let Some(exact) = exact.as_deref().filter(|exact| !exact.trim().is_empty()) else {
            return Resolution::Failed;
        };
        let spans = self
            .text
            .match_indices(exact.split_whitespace().next().unwrap_or(exact))
            .filter_map(|(at, _)| {
                // White space may differ, as it does where a line was wrapped.
                let rest = exact
                    .split_whitespace()
                    .try_fold(&self.text[at..], |rest, word| {
                        rest.trim_start().strip_prefix(word)
                    })?;
                Some(ByteSpan::from(at..self.text.len() - rest.len()))
            });
        let framed = |span: &ByteSpan| {
            let (before, after) = (&self.text[..span.start], &self.text[span.end..]);
            let whole = (!prefix.is_empty() || !before.ends_with(char::is_alphanumeric))
                && (!suffix.is_empty() || !after.starts_with(char::is_alphanumeric));
            whole
                && before.trim_end().ends_with(prefix.trim_end())
                && after.trim_start().starts_with(suffix.trim_start())
        };
        let spans: Vec<ByteSpan> = spans.filter(framed).collect();
        if spans.is_empty() {
            Resolution::Failed
        } else {
            Resolution::Exact(spans)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by_offsets(text: &str, start: usize, end: usize, exact: Option<&str>) -> Resolution {
        SelectorResolver::new(text).resolve(&Selector {
            start: Some(start),
            end: Some(end),
            exact: exact.map(String::from),
            ..Selector::default()
        })
    }

    #[test]
    fn offsets_count_code_points_unless_the_quote_shows_otherwise() {
        let text = "🚢🚢🚢🚢🚢 to Oslo";
        let oslo = ByteSpan::from(24..28);
        assert_eq!(by_offsets(text, 9, 13, None), Resolution::Exact(vec![oslo]));
        // In UTF-16 units, in bytes, and shifted by one.
        for start in [14, 24, 8] {
            let found = by_offsets(text, start, start + 4, Some("Oslo"));
            assert_eq!(found, Resolution::Repaired(oslo), "{start}");
        }
        assert_eq!(by_offsets(text, 14, 18, None), Resolution::Failed);
        assert_eq!(by_offsets(text, 0, 4, Some("Oslo")), Resolution::Failed);
    }

    #[test]
    fn a_quote_matches_whole_words_in_its_context_across_line_breaks() {
        let by_quote = |prefix: &str| {
            SelectorResolver::new("in Cape Town, to Cape\nTown, Cape Towners").resolve(&Selector {
                exact: Some("Cape Town".into()),
                prefix: prefix.into(),
                ..Selector::default()
            })
        };
        let [first, second] = [3..12, 17..26].map(ByteSpan::from);
        assert_eq!(by_quote(""), Resolution::Exact(vec![first, second]));
        assert_eq!(by_quote("to "), Resolution::Exact(vec![second]));
        assert_eq!(by_quote("from "), Resolution::Failed);
    }
}
