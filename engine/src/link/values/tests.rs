use super::*;
use proptest::prelude::*;

#[test]
fn dates_and_numbers() {
    for (text, wanted) in [
        (
            "10 December 1815, December 10th, 1815 or 1815-12-10",
            "1815-12-10 1815-12-10 1815-12-10",
        ),
        (
            "the 3rd of Sept. 1901, in May 2004 and in 1999",
            "1901-09-03 2004-05 1999",
        ),
        (
            "25/12/2020, 12/25/2020 and 01/02/2024",
            "2020-12-25 2020-12-25 2024",
        ),
        (".5 of No.5, at -.25 (p=.05)", "#0.5 #5 #-0.25 #0.05"),
        ("from 1990–95, 44 BC and AD 79", "1990 1995 -0043 0079"),
        ("29 February 1900 is no day, nor is 5 May", ""),
        (
            "1,250.50 tons, 3.2 million, forty-two and −4.5%",
            "#1250.5ton #3200000 #42 #-4.5%",
        ),
        (
            "1950/05/04, May the 4th, 1950 and 4TH MAY 1950",
            "1950-05-04 1950-05-04 1950-05-04",
        ),
        (
            "(c. 100–44 B.C.), and died in 912 in Orlen",
            "-0099 -0043 0912",
        ),
        ("on 4 May, 300 metres from two hundred and fifty", "#250"),
        ("down to\n−4, then\u{a0}-5 (-6)", "#-4 #-5 #-6"),
        ("$1999 for 1500 metres", "#1999$ #1500m"),
        ("the 1990s, a B-52, version 1.2.3 and one 3rd", ""),
    ] {
        let spell = |(_, value)| match value {
            Value::Date(date) | Value::YearMonth(date) | Value::Year(date) => date,
            Value::Decimal(number) => format!("#{number}"),
            Value::Amount(number, unit) => format!("#{number}{unit}"),
        };
        assert_eq!(
            values(text)
                .into_iter()
                .map(spell)
                .collect::<Vec<_>>()
                .join(" "),
            wanted,
            "in {text:?}"
        );
    }
}

/// Each value as `words=number unit`.
fn amounts(text: &str) -> Vec<String> {
    let spell = |(span, value): (ByteSpan, Value)| {
        let value = match value {
            Value::Amount(number, unit) => format!("{number} {unit}"),
            Value::Decimal(number) => number,
            Value::Date(date) | Value::YearMonth(date) | Value::Year(date) => {
                format!("date {date}")
            }
        };
        format!("{}={value}", &text[span.range()])
    };
    values(text).into_iter().map(spell).collect()
}

#[test]
fn an_amount_is_one_mention_with_an_exact_value() {
    for (written, value) in [
        ("$1.2 billion", "1200000000 $"),
        ("$1.2 Billion", "1200000000 $"),
        ("US$0.07", "0.07 USD"),
        ("$5 million USD", "5000000 USD"),
        ("USD 40 million", "40000000 USD"),
        ("EUR1.5bn", "1500000000 EUR"),
        ("€300m", "300000000 EUR"),
        ("£2.35 bn", "2350000000 GBP"),
        ("$80k", "80000 $"),
        ("-$4 million", "-4000000 $"),
        ("Rs. 3 crore", "30000000 Rs"),
        ("300m euros", "300000000 EUR"),
        ("7 million euro", "7000000 EUR"),
        ("40 €", "40 EUR"),
        ("2000 CHF", "2000 CHF"),
        ("two hundred thousand dollars", "200000 $"),
        ("12 per cent", "12 %"),
        ("12 per\r\ncent", "12 %"),
        ("0.5%", "0.5 %"),
        ("one percent", "1 %"),
        ("3.5 km", "3.5 km"),
        ("3.5km", "3.5 km"),
        ("300\u{a0}m", "300 m"),
        ("90 km/h", "90 km/h"),
        ("18 km²", "18 km²"),
        ("2.1 million square feet", "2100000 ft²"),
        ("1500 MW", "1500 MW"),
        ("50-megawatt", "50 MW"),
        ("−8 °C", "-8 °C"),
    ] {
        let text = format!("It came to about {written} then.");
        assert_eq!(amounts(&text), [format!("{written}={value}")]);
    }
}

#[test]
fn other_words_are_not_part_of_an_amount() {
    for (text, wanted) in [
        ("4,000 employees", &["4,000=4000"][..]),
        ("5 mg/kg for 3 men", &["5=5", "3=3"]),
        ("$5 T-shirts", &["$5=5 $"]),
        ("the 2008 euro crisis", &["2008=date 2008"]),
        (
            "in 2019 USD 40 million",
            &["2019=date 2019", "USD 40 million=40000000 USD"],
        ),
        ("in 2019 hours were cut", &["2019=date 2019"]),
        ("two second prizes", &["two=2"]),
        ("300m fans, 1.5x more, 5G and one second", &[]),
    ] {
        assert_eq!(amounts(text), wanted);
    }
}

#[test]
fn both_ends_of_a_range_get_its_scale_and_unit() {
    for (text, wanted) in [
        ("$5–10 million", ["$5=5000000 $", "10 million=10000000 $"]),
        ("€5m-€7m", ["€5m=5000000 EUR", "€7m=7000000 EUR"]),
        ("5–10 million people", ["5=5000000", "10 million=10000000"]),
        ("$50–300", ["$50=50 $", "300=300 $"]),
        ("$50 to 300 families", ["$50=50 $", "300=300"]),
        ("3 to 5 km", ["3=3 km", "5 km=5 km"]),
        (
            "from $500 to $2 million",
            ["$500=500 $", "$2 million=2000000 $"],
        ),
        ("up 5% to $9 million", ["5%=5 %", "$9 million=9000000 $"]),
        (
            "$2 million to 40 schools",
            ["$2 million=2000000 $", "40=40"],
        ),
    ] {
        assert_eq!(amounts(text), wanted);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn values_are_in_order_and_apart(text in "(1|20|1990|one|May|USD|m|km|2|bn|to|é|²|[ .,$€%/–-]){0,30}") {
        let spans = Vec::from_iter(values(&text).into_iter().map(|(span, _)| span));
        prop_assert!(spans.iter().all(|span| text.get(span.range()).is_some_and(|words| words == words.trim())));
        prop_assert!(spans.windows(2).all(|pair| pair[0].end <= pair[1].start));
    }
}
