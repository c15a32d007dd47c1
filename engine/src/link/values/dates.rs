//! Reads dates, and decides whether a bare number is a year.

use super::value::Value;
use crate::link::lexicon::FUNCTION_WORDS;
use crate::link::words::{is_listed, leading_letters, trailing_letters};
use oxsdatatypes::{Date, GYearMonth};
use regex::Captures;
use std::str::FromStr;

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];
/// Four digits before one of these words are a number, and not a year.
const COUNTED: &str = "acres cc copies dollars employees euros feet ft ha inhabitants kg kilometers \
    kilometres km m members men meters metres mi miles mm people points pounds residents seats \
    soldiers square students tonnes tons troops units votes years";
/// Three digits after one of these words are a year.
const YEAR_CUES: &str = "born c ca circa died in since until";

/// The date that the pattern matched, if the calendar has it.
pub fn date(captures: &Captures) -> Option<Value> {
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
pub fn calendar(year: i32, month: Option<i32>, day: Option<i32>) -> Option<Value> {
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

fn next_word(after: &str) -> &str {
    leading_letters(after.trim_start_matches(' '))
}

/// Whether the words after a number show that it counts or measures something.
pub fn is_counted(after: &str) -> bool {
    after.starts_with('%') || is_listed(COUNTED, next_word(after))
}

/// Whether the last word is one that a year often follows, such as "in" or "since".
pub fn ends_in_year_cue(before: &str) -> bool {
    is_listed(
        YEAR_CUES,
        trailing_letters(before.trim_end_matches([' ', '.'])),
    )
}

/// The year that `digits` stand for, if the words around them suggest a year.
pub fn year(digits: &str, before: &str, after: &str, range_start: Option<&Value>) -> Option<i32> {
    let number: i32 = digits.parse().ok()?;
    let start = match range_start {
        Some(Value::Year(year)) => year.parse::<i32>().ok(),
        _ => None,
    };
    let next = next_word(after);
    let cued = || {
        ends_in_year_cue(before)
            && (!next.starts_with(char::is_lowercase) || is_listed(FUNCTION_WORDS, next))
    };
    match digits.len() {
        _ if before.ends_with('#') || is_counted(after) => None,
        4 => (1000..=2100).contains(&number).then_some(number),
        3 => (start.is_some() || cued()).then_some(number),
        // The end of "1990–95".
        2 => start
            .map(|start| start / 100 * 100 + number)
            .filter(|&end| Some(end) > start),
        _ => None,
    }
}
