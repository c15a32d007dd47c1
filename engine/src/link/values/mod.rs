//! Finds dates, numbers and amounts in their usual English spellings. An *amount* is a number with a
//! currency or a unit of measure.

mod dates;
mod numbers;
#[cfg(test)]
mod tests;
mod units;
mod value;

pub use value::Value;

use crate::corpus::ByteSpan;
use dates::{calendar, date, ends_in_year_cue, is_counted, year};
use numbers::{Number, ONES, TENS};
use regex::{Captures, Regex};
use std::sync::LazyLock;
use units::CODES;

/// Matches a whole date, or the digits or words of a number. Letters that touch the digits, as in
/// "USD40m", are matched too, and `numbers.rs` decides what they are.
static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let month = r"(?i-u:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
    let (nth, space) = ("(?i-u:st|nd|rd|th)?", r"[\s,]{1,4}");
    let era = r"B\.?C(?:\.?E)?|A\.?D|CE";
    let [ones, tens, codes] =
        [ONES, TENS, CODES].map(|list| list.split_whitespace().collect::<Vec<_>>().join("|"));
    let pattern = format!(
        r"(?x) (?-u:\b) (?:
            (?<iso>[0-9]{{4}}[-/.][0-9]{{2}}[-/.][0-9]{{2}}) (?:T[0-9:.]+Z?)?
          | (?<numeric>[0-9]{{1,2}}[./-][0-9]{{1,2}}[./-][0-9]{{4}})
          | (?: (?<day>[0-9]{{1,2}}){nth} (?:\s{{1,3}}(?:of\s)?|-) (?<month>{month})
              | (?<month_first>{month}) (?: \.?\s{{1,3}}(?:the\s)? (?<day_second>[0-9]{{1,2}}){nth} )? )
            (?: \.? (?:{space}(?:of\s)?|-) (?<year>[0-9]{{3,4}}) (?:\s(?<era>{era}))? )?
          | (?:A\.?D\.?\s(?<after_ad>[0-9]{{1,4}})) | (?<era_year>[0-9]{{1,4}})\s?(?<year_era>{era})
          | (?: (?:{codes}|RMB?|Rs)? (?<digits>[0-9]{{1,3}}(?:,[0-9]{{3}})+(?:\.[0-9]+)? | [0-9]+(?:\.[0-9]+)*) (?:[a-zA-Z]+[23]?)?
              | (?<spelled>(?i-u:(?:(?:{ones})\x20hundred\x20(?:and\x20)?)?(?:(?:{tens})(?:[-\x20](?:{ones}))?|{ones}))) )
        ) (?-u:\b)"
    );
    Regex::new(&pattern).expect("the pattern is constant")
});

/// The dates, numbers and amounts of a text, in order.
pub fn values(text: &str) -> Vec<(ByteSpan, Value)> {
    let mut reader = Reader {
        text,
        found: Vec::new(),
        last_number: None,
    };
    for captures in PATTERN.captures_iter(text) {
        let found = match captures.name("digits").or(captures.name("spelled")) {
            Some(number) => reader.number(number.range().into()),
            None => reader.date(&captures),
        };
        reader.found.extend(found);
    }
    reader.found
}

struct Reader<'a> {
    text: &'a str,
    found: Vec<(ByteSpan, Value)>,
    /// The last value of `found` as it was written, if it is a number or an amount.
    last_number: Option<Number>,
}

impl Reader<'_> {
    fn end_of_last(&self) -> usize {
        self.found.last().map_or(0, |(span, _)| span.end)
    }

    /// The last value, if only a dash or "to" separates it from `start`.
    fn range_start(&mut self, start: usize) -> Option<&mut Value> {
        let (span, value) = self.found.last_mut()?;
        // The check starts from the right, because the text between them may be long.
        let between = self.text.get(span.end..start)?.trim_end();
        let rest = ["–", "-", "—", "/", "to"]
            .iter()
            .find_map(|joint| between.strip_suffix(joint))?;
        rest.trim_end().is_empty().then_some(value)
    }

    fn date(&mut self, captures: &Captures) -> Option<(ByteSpan, Value)> {
        let span = ByteSpan::from(captures.get_match().range());
        let (before, after) = (&self.text[..span.start], &self.text[span.end..]);
        // In "4 May, 300 metres from the sea", the number is not a year.
        if before.ends_with(char::is_alphabetic)
            || after.starts_with(char::is_alphabetic)
            || (captures.name("year").is_some() && is_counted(after))
            || span.start < self.end_of_last()
        {
            return None;
        }
        let value = date(captures)?;
        // In "100–44 BC", the era applies to the first year too.
        if matches!(&value, Value::Year(end) if end.starts_with('-'))
            && let Some(start) = self.range_start(span.start)
            && let Value::Year(digits) | Value::Decimal(digits) = &*start
            && let Ok(number) = digits.parse::<u16>()
            && let Some(year) = calendar(1 - i32::from(number), None, None)
        {
            *start = year;
        }
        self.last_number = None;
        Some((span, value))
    }

    /// The number, amount or bare year whose digits or words are at `span`.
    fn number(&mut self, span: ByteSpan) -> Option<(ByteSpan, Value)> {
        let (text, free) = (self.text, self.end_of_last());
        let number = Number::read(text, free, span).filter(|number| number.span.start >= free)?;
        let range_start = self.range_start(number.span.start).map(|start| &*start);
        let ends_range = range_start.is_some();
        let (before, after) = (&text[..span.start], &text[span.end..]);
        // In "in 2019 hours were cut", the word after the year is not its unit.
        let is_cued = number.digits.len() == 4 && !number.has_prefix && ends_in_year_cue(before);
        if number.zeros == 0
            && (number.unit.is_none() || is_cued)
            && !number.is_spelled
            && let Some(year) = year(&number.digits, before, after, range_start)
        {
            self.last_number = None;
            return Some((span, calendar(year, None, None)?));
        }
        let mut number = number.signed(text, ends_range)?;
        number.value()?;
        if ends_range
            && let (Some(first), Some((_, value))) = (&mut self.last_number, self.found.last_mut())
        {
            first.share_with(&text[free..number.span.start], &mut number);
            *value = first.value().unwrap_or(value.clone());
        }
        let found = (number.span, number.value()?);
        self.last_number = Some(number);
        Some(found)
    }
}
