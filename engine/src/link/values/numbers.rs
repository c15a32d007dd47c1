//! Reads a number with its sign, scale (a word such as "million") and unit.

use super::units::{Unit, currency_before, scale_after, unit_after};
use super::value::Value;
use crate::corpus::ByteSpan;

pub const ONES: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
    fourteen fifteen sixteen seventeen eighteen nineteen";
pub const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const MINUS: [char; 2] = ['-', '−'];

/// A number as a text writes it.
#[derive(Clone)]
pub struct Number {
    /// From its sign or currency to its scale or unit.
    pub span: ByteSpan,
    is_negative: bool,
    /// With any separators, and without the scale.
    pub digits: String,
    /// The power of ten that its scale words stand for.
    pub zeros: usize,
    pub unit: Option<Unit>,
    /// Whether a currency precedes the digits.
    pub has_prefix: bool,
    pub is_spelled: bool,
}

impl Number {
    /// Reads the number whose digits or words are at `span`, with what belongs to it on both sides.
    /// The text before `free` belongs to an earlier value.
    pub fn read(text: &str, free: usize, mut span: ByteSpan) -> Option<Self> {
        let written = &text[span.range()];
        let is_spelled = written.starts_with(char::is_alphabetic);
        let mut digits = match is_spelled {
            true => spelled(&written.to_ascii_lowercase()).to_string(),
            false => written.to_owned(),
        };
        if !is_spelled && opens_fraction(&text[..span.start]) {
            digits.insert_str(0, "0.");
            span.start -= 1;
        }
        let before = text.get(free..span.start).filter(|_| !is_spelled);
        let currency = before.and_then(currency_before);
        span.start = currency.map_or(span.start, |(_, rest)| free + rest.len());
        let currency = currency.map(|(unit, _)| unit);

        let (zeros, mut after) = scale_after(&text[span.end..], currency.is_some());
        let mut unit = currency;
        if let Some((found, rest)) = unit_after(after, digits == "1" || zeros > 0) {
            // "$5 million USD" says which dollar it is, and "US$5 million dollars" adds nothing.
            // A currency is open if several countries use its symbol: `$`, `¥` or `Rs`.
            let is_open = |currency: Unit| currency.symbol.chars().count() < 3;
            if currency.is_none() || found.is_currency {
                unit = currency.filter(|&own| !is_open(own)).or(Some(found));
                after = rest;
            }
        }
        span.end = text.len() - after.len();
        // "One" is more often a pronoun, even before "second" or "foot".
        let is_pronoun = is_spelled
            && digits == "1"
            && zeros == 0
            && unit.is_none_or(|unit| ["s", "ft"].contains(&unit.symbol));
        let is_in_word = text[..span.start].ends_with(char::is_alphabetic) && currency.is_none()
            || after.starts_with(char::is_alphanumeric) && !text[..span.end].ends_with('%');
        (!is_pronoun && !is_in_word).then_some(Self {
            span,
            is_negative: false,
            digits,
            zeros,
            unit,
            has_prefix: currency.is_some(),
            is_spelled,
        })
    }

    /// Makes the number negative if a minus sign precedes it. `None` if a hyphen joins it to a word,
    /// as in "B-52". With `ends_range`, it is the second number of a range such as "5-10", where
    /// the hyphen is no sign.
    pub fn signed(mut self, text: &str, ends_range: bool) -> Option<Self> {
        let before = text[..self.span.start].strip_suffix(MINUS);
        let Some(before) = before.filter(|_| !self.is_spelled && !ends_range) else {
            return Some(self);
        };
        if before.ends_with(char::is_alphabetic) && !self.has_prefix {
            return None;
        }
        let stands_apart = !before.ends_with(|c: char| !c.is_whitespace() && c != '(');
        if stands_apart && self.digits.contains(|c| ('1'..='9').contains(&c)) {
            self.is_negative = true;
            self.span.start = before.len();
        }
        Some(self)
    }

    /// Completes both ends of a range such as "$5–10 million", which writes the currency, scale or
    /// unit only once. `joint` is the text between them.
    pub fn share_with(&mut self, joint: &str, end: &mut Self) {
        // "$5/10" is a rate and not a range.
        if joint.contains('/') {
            return;
        }
        // In "$50 to 300 families", the second number is no sum of money.
        let may_be_money = end.zeros > 0 || (self.zeros == 0 && !joint.contains("to"));
        let symbols = [self.unit, end.unit].map(|unit| unit.map(|unit| unit.symbol));
        let unit = match symbols {
            [None, None] => None,
            [None, Some(_)] if !end.has_prefix => end.unit,
            [Some(_), None] if self.has_prefix && may_be_money => self.unit,
            [Some(first), Some(second)] if first == second => self.unit,
            _ => return,
        };
        (self.unit, end.unit) = (unit, unit);
        // "From $500 to $2 million" has no scale in common.
        let size = |number: &Self| number.digits.replace(',', "").parse::<f64>().ok();
        if self.zeros == 0 && size(self) < size(end) {
            self.zeros = end.zeros;
        }
    }

    /// `None` for "1.2.3", and for more than 18 digits.
    pub fn value(&self) -> Option<Value> {
        let zeros = self.zeros;
        let digits = self.digits.replace(',', "");
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        if fraction.contains('.') || digits.len() + zeros > 18 {
            return None;
        }
        let fraction = format!("{fraction:0<zeros$}");
        let whole: u64 = format!("{whole}{}", &fraction[..zeros]).parse().ok()?;
        let fraction = fraction[zeros..].trim_end_matches('0');
        let sign = if self.is_negative { "-" } else { "" };
        let point = if fraction.is_empty() { "" } else { "." };
        let decimal = format!("{sign}{whole}{point}{fraction}");
        Some(match self.unit {
            Some(unit) => Value::Amount(decimal, unit.symbol),
            None => Value::Decimal(decimal),
        })
    }
}

/// Whether `before` ends in a decimal point, as in ".5", and not in the full stop of a sentence or
/// of "No.".
fn opens_fraction(before: &str) -> bool {
    let opens = |c: char| c.is_whitespace() || "(=<>$£€".contains(c);
    before.strip_suffix('.').is_some_and(|rest| {
        rest.trim_end_matches(MINUS)
            .chars()
            .next_back()
            .is_none_or(opens)
    })
}

/// The value of a number below 2,000 that is written in words.
fn spelled(words: &str) -> usize {
    let position = |list: &str, word: &str| list.split_whitespace().position(|known| known == word);
    words.split(['-', ' ']).fold(0, |sum, word| match word {
        "hundred" => sum * 100,
        _ => {
            sum + position(TENS, word)
                .map(|tens| 20 + 10 * tens)
                .or(position(ONES, word))
                .unwrap_or(0)
        }
    })
}
