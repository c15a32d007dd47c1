//! Currencies, units of measure and scale words, and how they are written around a number.

use crate::link::words::leading_letters;
use std::sync::LazyLock;

/// ISO 4217 codes. Those that are more often something else before a number, such as COP, are left out.
pub const CODES: &str = "AED ARS AUD BDT BGN BRL CAD CHF CLP CNY CZK DKK EGP EUR GBP HKD HUF IDR ILS \
    INR ISK JPY KES KRW KWD MXN MYR NGN NOK NZD PKR PLN QAR RUB SAR SEK SGD THB TRY TWD UAH USD VND ZAR";

/// Each currency, with what stands for it before a number. `$`, `¥` and `Rs` are each used by several.
const SIGNS: [(&str, &str); 23] = [
    ("USD", "US$|US $|U.S.$|U.S. $|$US"),
    ("AUD", "A$|AU$"),
    ("BRL", "R$"),
    ("CAD", "C$|CA$|Can$"),
    ("HKD", "HK$"),
    ("NZD", "NZ$"),
    ("SGD", "S$"),
    ("TWD", "NT$"),
    ("$", "$"),
    ("EUR", "€"),
    ("EGP", "E£"),
    ("GBP", "£"),
    ("CNY", "RMB|CN¥"),
    ("¥", "¥"),
    ("INR", "₹"),
    ("Rs", "Rs|Rs."),
    ("MYR", "RM"),
    ("KRW", "₩"),
    ("RUB", "₽"),
    ("TRY", "₺"),
    ("ILS", "₪"),
    ("NGN", "₦"),
    ("PHP", "₱"),
];

/// Each currency, with what stands for it after a number.
const CURRENCY_NAMES: [(&str, &str); 23] = [
    ("USD", "US dollars|U.S. dollars|American dollars"),
    ("AUD", "Australian dollars"),
    ("CAD", "Canadian dollars"),
    ("HKD", "Hong Kong dollars"),
    ("NZD", "New Zealand dollars"),
    ("SGD", "Singapore dollars"),
    ("$", "dollars|$"),
    ("EUR", "euros|Euros|€"),
    ("GBP", "pounds sterling|British pounds|£"),
    // Money or weight.
    ("pound", "pounds"),
    ("CHF", "Swiss francs"),
    ("JPY", "yen"),
    ("CNY", "yuan|renminbi|RMB"),
    ("INR", "Indian rupees"),
    ("Rs", "rupees"),
    ("RUB", "roubles|rubles"),
    ("SEK", "Swedish kronor|kronor"),
    ("NOK", "Norwegian kroner"),
    ("DKK", "Danish kroner"),
    ("kr", "kroner|kr"),
    ("MYR", "ringgit"),
    ("BRL", "reais"),
    ("ZAR", "rand"),
];

/// Each unit's symbol, with the ways to write it after a number.
const MEASURES: [(&str, &str); 43] = [
    ("%", "%|percent|per cent|pct|Percent|Per Cent"),
    ("pp", "percentage points"),
    ("mm", "mm|millimetres|millimeters"),
    ("cm", "cm|centimetres|centimeters"),
    ("m", "m|metres|meters"),
    ("km", "km|kilometres|kilometers"),
    ("in", "inches|inch"),
    ("ft", "ft|feet|foot"),
    ("yd", "yd|yards"),
    ("mi", "mi|miles"),
    ("nmi", "nmi|nautical miles"),
    ("m²", "m²|m2|sq m|square metres|square meters"),
    (
        "km²",
        "km²|km2|sq km|square km|square kilometres|square kilometers",
    ),
    ("ft²", "sq ft|square feet|square foot"),
    ("mi²", "sq mi|square miles"),
    ("ha", "ha|hectares"),
    ("acre", "acres"),
    ("mL", "ml|mL|millilitres|milliliters"),
    ("L", "litres|liters"),
    ("m³", "m³|m3|cubic metres|cubic meters"),
    ("mg", "mg|milligrams"),
    ("g", "g|grams"),
    ("kg", "kg|kilograms|kilos"),
    ("t", "t|tonnes|metric tons"),
    // Short, long or metric.
    ("ton", "tons"),
    ("lb", "lb|lbs"),
    (
        "km/h",
        "km/h|kph|km per hour|kilometres per hour|kilometers per hour",
    ),
    ("mph", "mph|miles per hour"),
    ("m/s", "m/s|metres per second|meters per second"),
    ("°C", "°C|° C|degrees Celsius"),
    ("°F", "°F|° F|degrees Fahrenheit"),
    ("kW", "kW|kilowatts"),
    ("MW", "MW|megawatts"),
    ("GW", "GW|gigawatts"),
    ("kWh", "kWh|kilowatt hours|kilowatt-hours"),
    ("MWh", "MWh|megawatt hours|megawatt-hours"),
    ("GWh", "GWh|gigawatt hours|gigawatt-hours"),
    ("TWh", "TWh|terawatt hours|terawatt-hours"),
    ("MB", "MB|megabytes"),
    ("GB", "GB|gigabytes"),
    ("s", "seconds"),
    ("min", "minutes"),
    ("h", "hours"),
];

/// Each scale word, with its number of zeros.
const SCALES: [(&str, usize); 11] = [
    ("hundred", 2),
    ("thousand", 3),
    ("lakh", 5),
    ("million", 6),
    ("mln", 6),
    ("crore", 7),
    ("billion", 9),
    ("bn", 9),
    ("bln", 9),
    ("trillion", 12),
    ("trn", 12),
];
/// These are scales only in a sum of money, since "300 m" is otherwise a length.
const MONEY_SCALES: [(&str, usize); 7] = [
    ("k", 3),
    ("m", 6),
    ("mm", 6),
    ("mn", 6),
    ("b", 9),
    ("t", 12),
    ("tn", 12),
];

#[derive(Clone, Copy)]
pub struct Unit {
    pub symbol: &'static str,
    pub is_currency: bool,
}

/// The ways to write units, longest first, so that "km/h" is found before "km".
struct Spellings(Vec<(&'static str, Unit)>);

impl Spellings {
    /// All of [`CODES`] are added to `currencies`.
    fn new(
        currencies: &[(&'static str, &'static str)],
        measures: &[(&'static str, &'static str)],
    ) -> Self {
        let codes = CODES.split_whitespace().map(|code| (code, code));
        let currencies = currencies
            .iter()
            .copied()
            .chain(codes)
            .map(|entry| (entry, true));
        let mut spellings = Vec::new();
        for ((symbol, written), is_currency) in
            currencies.chain(measures.iter().map(|&entry| (entry, false)))
        {
            spellings.extend(written.split('|').map(|written| {
                (
                    written,
                    Unit {
                        symbol,
                        is_currency,
                    },
                )
            }));
        }
        spellings.sort_by_key(|(written, _)| std::cmp::Reverse(written.len()));
        Self(spellings)
    }
}

static BEFORE: LazyLock<Spellings> = LazyLock::new(|| Spellings::new(&SIGNS, &[]));
static AFTER: LazyLock<Spellings> = LazyLock::new(|| Spellings::new(&CURRENCY_NAMES, &MEASURES));

/// The currency that `before` ends with, and the text before it.
pub fn currency_before(before: &str) -> Option<(Unit, &str)> {
    let before = before
        .strip_suffix([' ', '\u{a0}', '\u{202f}'])
        .unwrap_or(before);
    BEFORE.0.iter().find_map(|&(written, unit)| {
        let rest = before.strip_suffix(written)?;
        let is_whole =
            !written.starts_with(char::is_alphabetic) || !rest.ends_with(char::is_alphanumeric);
        is_whole.then_some((unit, rest))
    })
}

/// The unit that `after` starts with, and the text after it. A unit's name may be in the singular if
/// `singular` is true or a hyphen precedes it, as in "a 5-mile race".
pub fn unit_after(after: &str, singular: bool) -> Option<(Unit, &str)> {
    let hyphenated = after.strip_prefix('-');
    let start = hyphenated.unwrap_or_else(|| skip_space(after));
    let is_attached = start.len() == after.len();
    let allows_singular = singular || hyphenated.is_some();
    let (written, unit, rest) = AFTER.0.iter().find_map(|&(written, unit)| {
        let in_singular = || {
            written
                .strip_suffix('s')
                .filter(|name| allows_singular && name.len() > 2)
        };
        let rest = strip_phrase(start, written).or_else(|| strip_phrase(start, in_singular()?))?;
        Some((written, unit, rest))
    })?;
    // "300m" may be metres or millions.
    let is_ambiguous = is_attached && written.len() == 1 && written != "%" && !unit.is_currency;
    // "5 mg/kg" is in a unit that is not listed.
    let is_longer = !unit.is_currency && written != "%" && rest.starts_with('/');
    // In "2019 USD 40 million", the currency belongs to the next number.
    let precedes_number = unit.is_currency
        && currency_before(written).is_some()
        && skip_space(rest).starts_with(|c: char| c.is_ascii_digit());
    (!is_ambiguous && !is_longer && !precedes_number).then_some((unit, rest))
}

/// The zeros of the scale words that `after` starts with, and the text after them. `is_money` says
/// that a currency precedes the number.
pub fn scale_after(after: &str, is_money: bool) -> (usize, &str) {
    match scale_word(after, &SCALES) {
        // "Two hundred thousand" has two.
        Some((2, rest)) => {
            scale_word(rest, &SCALES).map_or((2, rest), |(zeros, rest)| (2 + zeros, rest))
        }
        Some(scale) => scale,
        None => {
            let is_scale = |&(_, rest): &(usize, &str)| {
                // "$5 T-shirts" has none.
                let is_prefix = rest
                    .strip_prefix('-')
                    .is_some_and(|rest| rest.starts_with(char::is_alphabetic))
                    && !after.starts_with(char::is_alphabetic);
                !is_prefix
                    && (is_money
                        || unit_after(rest, true).is_some_and(|(unit, _)| unit.is_currency))
            };
            scale_word(after, &MONEY_SCALES)
                .filter(is_scale)
                .unwrap_or((0, after))
        }
    }
}

fn scale_word<'a>(after: &'a str, scales: &[(&str, usize)]) -> Option<(usize, &'a str)> {
    let start = after.strip_prefix('-').unwrap_or_else(|| skip_space(after));
    let (word, rest) = start.split_at(leading_letters(start).len());
    let &(_, zeros) = scales
        .iter()
        .find(|(scale, _)| scale.eq_ignore_ascii_case(word))?;
    (!rest.starts_with(char::is_alphanumeric)).then_some((zeros, rest))
}

/// The text after one space or line break, if it starts with one.
fn skip_space(text: &str) -> &str {
    let rest = text
        .strip_prefix("\r\n")
        .or_else(|| text.strip_prefix(char::is_whitespace));
    rest.unwrap_or(text)
}

/// The text after `phrase`, if it starts with those whole words.
fn strip_phrase<'a>(text: &'a str, phrase: &str) -> Option<&'a str> {
    let mut words = phrase.split(' ');
    let rest = text.strip_prefix(words.next()?)?;
    let rest = words.try_fold(rest, |rest, word| skip_space(rest).strip_prefix(word))?;
    (phrase == "%" || !rest.starts_with(char::is_alphanumeric)).then_some(rest)
}
