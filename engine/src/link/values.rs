//! Finds dates and numbers in their usual English spellings.

use super::lexicon::FUNCTION_WORDS;
use super::words::{is_listed, leading_letters, trailing_letters};
use crate::corpus::{ByteSpan, EntityKind};
use oxsdatatypes::{Date, GYearMonth};
use regex::{Captures, Regex};
use std::str::FromStr;
use std::sync::LazyLock;

/// A date or number, in the canonical lexical form of its XML Schema type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Date(String),
    YearMonth(String),
    Year(String),
    Decimal(String),
}

impl Value {
    pub fn kind(&self) -> EntityKind {
        if matches!(self, Self::Decimal(_)) {
            EntityKind::Number
        } else {
            EntityKind::Date
        }
    }
}

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];
const ONES: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
    fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
/// Each scale word, with its number of zeros.
const SCALES: [(&str, usize); 5] = [
    ("hundred", 2),
    ("thousand", 3),
    ("million", 6),
    ("billion", 9),
    ("trillion", 12),
];
/// Four digits before one of these words are an amount, and not a year.
const UNITS: &str = "acres cc copies dollars employees euros feet ft ha inhabitants kg kilometers \
    kilometres km m members men meters metres mi miles mm people points pounds residents seats \
    soldiers square students tonnes tons troops units votes years";
/// Three digits after one of these words are a year.
const YEAR_CUES: &str = "born c ca circa died in since until";

static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let month = r"(?i-u:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
    let (nth, space) = ("(?i-u:st|nd|rd|th)?", r"[\s,]{1,4}");
    let era = r"B\.?C(?:\.?E)?|A\.?D|CE";
    let [ones, tens] =
        [ONES, TENS].map(|list| list.split_whitespace().collect::<Vec<_>>().join("|"));
    let scale = SCALES.map(|(word, _)| word).join("|");
    let pattern = format!(
        r"(?x) (?-u:\b) (?:
            (?<iso>[0-9]{{4}}[-/.][0-9]{{2}}[-/.][0-9]{{2}}) (?:T[0-9:.]+Z?)?
          | (?<numeric>[0-9]{{1,2}}[./-][0-9]{{1,2}}[./-][0-9]{{4}})
          | (?: (?<day>[0-9]{{1,2}}){nth} (?:\s{{1,3}}(?:of\s)?|-) (?<month>{month})
              | (?<month_first>{month}) (?: \.?\s{{1,3}}(?:the\s)? (?<day_second>[0-9]{{1,2}}){nth} )? )
            (?: \.? (?:{space}(?:of\s)?|-) (?<year>[0-9]{{3,4}}) (?:\s(?<era>{era}))? )?
          | (?:A\.?D\.?\s(?<after_ad>[0-9]{{1,4}})) | (?<era_year>[0-9]{{1,4}})\s?(?<year_era>{era})
          | (?: (?<digits>[0-9]{{1,3}}(?:,[0-9]{{3}})+(?:\.[0-9]+)? | [0-9]+(?:\.[0-9]+)*)
              | (?<spelled>(?i-u:(?:(?:{ones})\x20hundred\x20(?:and\x20)?)?(?:(?:{tens})(?:[-\x20](?:{ones}))?|{ones}))) )
            (?:\s(?<scale>{scale}))?
        ) (?-u:\b)"
    );
    Regex::new(&pattern).expect("the pattern is constant")
});

/// The dates and numbers of a text, in order.
pub fn values(text: &str) -> Vec<(ByteSpan, Value)> {
    let mut found: Vec<(ByteSpan, Value)> = Vec::new();
    for captures in PATTERN.captures_iter(text) {
        let mut span = ByteSpan::from(captures.get_match().range());
        let has_point = captures.name("digits").is_some() && opens_fraction(&text[..span.start]);
        span.start -= usize::from(has_point);
        let (before, after) = (&text[..span.start], &text[span.end..]);
        if before.ends_with(char::is_alphabetic) || after.starts_with(char::is_alphabetic) {
            continue;
        }
        // Whether only a dash or "to" separates this match from the last value. The check starts
        // from the right, because the text between them may be long.
        let is_range = |last: &ByteSpan| {
            let between = text[last.end..span.start].trim_end();
            ["–", "-", "—", "/", "to"]
                .iter()
                .filter_map(|joint| between.strip_suffix(joint))
                .any(|rest| rest.trim_end().is_empty())
        };
        let range_start = found.last_mut().filter(|(last, _)| is_range(last));
        let value = if captures
            .name("digits")
            .or(captures.name("spelled"))
            .is_some()
        {
            number(
                &captures,
                has_point,
                before,
                after,
                range_start.as_ref().map(|(_, value)| value),
            )
        } else {
            // In "4 May, 300 metres from the sea", the number is not a year.
            date(&captures).filter(|_| captures.name("year").is_none() || !is_amount("", after))
        };
        // In "100–44 BC", the era applies to the first year too.
        if let (Some((_, start)), Some(Value::Year(end))) = (range_start, &value)
            && end.starts_with('-')
            && let Value::Year(digits) | Value::Decimal(digits) = &*start
            && let Some(year) = digits
                .parse::<u16>()
                .ok()
                .and_then(|year| calendar(1 - i32::from(year), None, None))
        {
            *start = year;
        }
        if matches!(&value, Some(Value::Decimal(digits)) if digits.starts_with('-')) {
            span.start = before.trim_end_matches(MINUS).len();
        }
        found.extend(value.map(|value| (span, value)));
    }
    found
}

const MINUS: [char; 2] = ['-', '−'];

fn date(captures: &Captures) -> Option<Value> {
    let text = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| captures.name(name))
            .map(|found| found.as_str())
    };
    let parts = |text: &str| -> Option<[i32; 3]> {
        text.split(['-', '.', '/'])
            .filter_map(|part| part.parse().ok())
            .collect::<Vec<_>>()
            .try_into()
            .ok()
    };
    if let Some(iso) = text(&["iso"]) {
        let [year, month, day] = parts(iso)?;
        return calendar(year, Some(month), Some(day));
    }
    if let Some(numeric) = text(&["numeric"]) {
        return match parts(numeric)? {
            [day, month, year] if day > 12 || day == month => {
                calendar(year, Some(month), Some(day))
            }
            [month, day, year] if day > 12 => calendar(year, Some(month), Some(day)),
            // 01/02/2024 is in January or February, and only the year is certain.
            [.., year] => calendar(year, None, None),
        };
    }
    let year: i32 = text(&["year", "after_ad", "era_year"])?.parse().ok()?;
    // XML Schema counts 1 BC as the year 0.
    let year = if text(&["era", "year_era"]).is_some_and(|era| era.starts_with('B')) {
        1 - year
    } else {
        year
    };
    let day = text(&["day", "day_second"]).and_then(|day| day.parse().ok());
    let month = text(&["month", "month_first"]);
    // "may 2000" and "march 500" are verbs.
    if day.is_none() && month.is_some_and(|month| ["may", "march"].contains(&month)) {
        return None;
    }
    let month = month.and_then(|month| {
        (1..)
            .zip(MONTHS)
            .find(|(_, name)| month[..3].eq_ignore_ascii_case(name))
    });
    calendar(year, month.map(|(number, _)| number), day)
}

/// The date, month or year with these parts, or `None` if the calendar has no such month or day.
fn calendar(year: i32, month: Option<i32>, day: Option<i32>) -> Option<Value> {
    let year = format!("{}{:04}", if year < 0 { "-" } else { "" }, year.abs());
    match (month, day) {
        (None, _) => Some(Value::Year(year)),
        (Some(month), None) => {
            let month = GYearMonth::from_str(&format!("{year}-{month:02}")).ok()?;
            Some(Value::YearMonth(month.to_string()))
        }
        (Some(month), Some(day)) => {
            let date = Date::from_str(&format!("{year}-{month:02}-{day:02}")).ok()?;
            Some(Value::Date(date.to_string()))
        }
    }
}

/// The number or bare year that was matched. `has_point` says that a decimal point precedes the
/// digits, and `range_start` is the first value of a range that this one ends.
fn number(
    captures: &Captures,
    has_point: bool,
    before: &str,
    after: &str,
    range_start: Option<&Value>,
) -> Option<Value> {
    let zeros = captures
        .name("scale")
        .and_then(|scale| SCALES.iter().find(|(word, _)| *word == scale.as_str()))
        .map_or(0, |&(_, zeros)| zeros);
    let Some(digits) = captures.name("digits").map(|digits| digits.as_str()) else {
        let amount = spelled(&captures["spelled"].to_ascii_lowercase());
        // "One" is more often a pronoun.
        return (amount != 1 || zeros > 0).then(|| decimal("", &amount.to_string(), zeros))?;
    };
    let digits = &format!("{}{digits}", if has_point { "0." } else { "" });
    if zeros == 0
        && let Some(year) = year(digits, before, after, range_start)
    {
        return calendar(year, None, None);
    }
    let stands_apart = |word: &str| !word.ends_with(|c: char| !c.is_whitespace() && c != '(');
    match before.strip_suffix(MINUS) {
        // "B-52" is a name.
        Some(word) if word.ends_with(char::is_alphabetic) => None,
        Some(word) if range_start.is_none() && stands_apart(word) => decimal("-", digits, zeros),
        _ => decimal("", digits, zeros),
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

fn next_word(after: &str) -> &str {
    leading_letters(after.trim_start_matches(' '))
}

/// Whether a currency sign precedes a number, or a unit follows it.
fn is_amount(before: &str, after: &str) -> bool {
    before.ends_with(['$', '£', '€', '#'])
        || after.starts_with('%')
        || is_listed(UNITS, next_word(after))
}

/// The year that `digits` stand for, if the words around them suggest a year.
fn year(digits: &str, before: &str, after: &str, range_start: Option<&Value>) -> Option<i32> {
    let number: i32 = digits.parse().ok()?;
    let start = match range_start {
        Some(Value::Year(year)) => year.parse::<i32>().ok(),
        _ => None,
    };
    let previous = trailing_letters(before.trim_end_matches([' ', '.']));
    let next = next_word(after);
    let cued = || {
        is_listed(YEAR_CUES, previous)
            && (!next.starts_with(char::is_lowercase) || is_listed(FUNCTION_WORDS, next))
    };
    match digits.len() {
        _ if is_amount(before, after) => None,
        4 => (1000..=2100).contains(&number).then_some(number),
        3 => (start.is_some() || cued()).then_some(number),
        // The end of "1990–95".
        2 => start
            .map(|start| start / 100 * 100 + number)
            .filter(|&end| Some(end) > start),
        _ => None,
    }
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

/// `digits` times ten to the power of `zeros`. `None` for "1.2.3", and for more than 18 digits.
fn decimal(sign: &str, digits: &str, zeros: usize) -> Option<Value> {
    let digits = digits.replace(',', "");
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    if fraction.contains('.') || digits.len() + zeros > 18 {
        return None;
    }
    let fraction = format!("{fraction:0<zeros$}");
    let whole: u64 = format!("{whole}{}", &fraction[..zeros]).parse().ok()?;
    let fraction = fraction[zeros..].trim_end_matches('0');
    let sign = if whole == 0 && fraction.is_empty() {
        ""
    } else {
        sign
    };
    Some(Value::Decimal(format!(
        "{sign}{whole}{}{fraction}",
        if fraction.is_empty() { "" } else { "." }
    )))
}
