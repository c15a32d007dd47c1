//! Dates and numbers are in order, and each is a canonical literal of its XML Schema type.
#![no_main]

use oxsdatatypes::{Date, Decimal, GYear, GYearMonth};
use relweave_engine::link::{Value, values};
use relweave_fuzz::assert_in_order;
use std::fmt::{Debug, Display};
use std::str::FromStr;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let found = values(text);
    assert_in_order(text, found.iter().map(|(span, _)| *span));
    for (span, value) in &found {
        let written = &text[span.range()];
        match value {
            Value::Date(date) => assert_canonical::<Date>(date),
            Value::YearMonth(month) => assert_canonical::<GYearMonth>(month),
            Value::Year(year) => assert_canonical::<GYear>(year),
            Value::Amount(number, _) => assert_canonical::<Decimal>(number),
            Value::Decimal(number) => {
                assert_canonical::<Decimal>(number);
                assert_says(written, number);
            }
        }
    }

    // A paragraph before the text changes nothing in it.
    let opening = "Ida left.\n\n";
    let moved = values(&format!("{opening}{text}"));
    let moved = moved
        .into_iter()
        .map(|(span, value)| (span.start - opening.len(), value));
    let found = found.into_iter().map(|(span, value)| (span.start, value));
    assert_eq!(Vec::from_iter(moved), Vec::from_iter(found));
});

fn assert_canonical<T: FromStr<Err: Debug> + Display>(lexical: &str) {
    assert_eq!(lexical.parse::<T>().expect(lexical).to_string(), lexical);
}

/// A number that is written in digits alone is the one that Oxigraph reads in them.
fn assert_says(written: &str, number: &str) {
    let written = written.replace('−', "-").replace(',', "");
    assert!(!written.starts_with("--"), "{written:?} has two signs");
    if let Ok(written) = written.parse::<Decimal>() {
        assert_eq!(written.to_string(), number);
    }
}
