//! Places a selector in its text. Offsets should count code points; where the quoted words show
//! that they count something else, they are repaired.

use super::annotations::Selector;
use relweave_engine::corpus::ByteSpan;
use std::cell::OnceCell;

/// How many units a character is: in code points, UTF-16 and UTF-8, and then the first two again
/// for a text whose line ends became CRLF after it was annotated.
const UNITS: [fn(char) -> usize; 5] = [
    |_| 1,
    char::len_utf16,
    char::len_utf8,
    |c| usize::from(c != '\r'),
    |c| if c == '\r' { 0 } else { c.len_utf16() },
];

/// Published corpora are often off by a character or two, after an edit to their text.
const MOST_SHIFT: isize = 3;

pub enum Placement {
    Exact(Vec<ByteSpan>),
    Repaired(ByteSpan),
    Misfit,
}

pub struct Ruler<'a> {
    text: &'a str,
    /// For each kind of unit, the byte at which each unit starts.
    starts: [OnceCell<Vec<u32>>; UNITS.len()],
}

impl<'a> Ruler<'a> {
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

    pub fn place(&self, selector: &Selector) -> Placement {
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
            Some((0, span)) => Placement::Exact(vec![span]),
            Some((_, span)) => Placement::Repaired(span),
            None if selector.exact.is_some() => {
                let shifts = (1..=MOST_SHIFT).flat_map(|shift| [-shift, shift]);
                let mut shifted = shifts.filter_map(|shift| {
                    self.span(
                        0,
                        start.checked_add_signed(shift)?,
                        end.checked_add_signed(shift)?,
                    )
                });
                shifted
                    .find(quoted)
                    .map_or(Placement::Misfit, Placement::Repaired)
            }
            None => Placement::Misfit,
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
    ) -> Placement {
        let Some(exact) = exact.as_deref().filter(|exact| !exact.trim().is_empty()) else {
            return Placement::Misfit;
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
            Placement::Misfit
        } else {
            Placement::Exact(spans)
        }
    }
}
