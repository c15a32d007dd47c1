//! The kinds of slot in a written passage, and the names that fill them.

use super::Class;
use crate::random::Random;
use anyhow::{Context, Result};
use rand::Rng;
use rand::seq::IndexedRandom;
use std::collections::BTreeMap;

const KINDS: [(Class, &str); 6] = [
    (Class::Person, "man woman person character"),
    (
        Class::Organisation,
        "company org agency university school party team league band label network publisher military legislature \
         exchange fund",
    ),
    (
        Class::Place,
        "town city county region country continent river lake sea mountain island building road station",
    ),
    (
        Class::Other,
        "film book album song series game software product platform artwork journal award war battle event \
         language religion ethnicity genre position taxon thing drug disease symptom chemical gene protein \
         organ method dataset material law court standard vehicle food industry occupation currency",
    ),
    (Class::Time, "date month year"),
    (Class::Number, "number money percent quantity"),
];
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const UNITS: [&str; 8] = [
    "m", "km", "metres", "hectares", "kg", "tonnes", "MW", "hours",
];

#[derive(Clone, Copy, PartialEq)]
pub struct Kind {
    name: &'static str,
    pub class: Class,
}

impl Kind {
    pub fn all() -> impl Iterator<Item = Self> {
        KINDS.into_iter().flat_map(|(class, names)| {
            let names = names.split_whitespace();
            names.map(move |name| Self { name, class })
        })
    }

    /// The kind of a slot name such as `town2`.
    pub fn of(slot: &str) -> Result<Self> {
        let name = slot.trim_end_matches(|c: char| c.is_ascii_digit());
        let kind = Self::all().find(|kind| kind.name == name);
        kind.with_context(|| format!("`{name}` is no kind of slot"))
    }
}

/// Which part of a name a mention uses.
#[derive(Clone, Copy)]
pub enum Form {
    Whole,
    FirstWord,
    LastWord,
    Adjective,
}

impl Form {
    pub fn named(name: Option<&str>) -> Result<Self> {
        Ok(match name {
            None => Self::Whole,
            Some("first" | "short") => Self::FirstWord,
            Some("last") => Self::LastWord,
            Some("adj") => Self::Adjective,
            Some(other) => anyhow::bail!("`.{other}` is no form of a name"),
        })
    }
}

#[derive(Clone, PartialEq)]
pub struct Name {
    pub whole: String,
    adjective: Option<String>,
}

impl Name {
    pub fn in_form(&self, form: Form) -> &str {
        let mut words = self.whole.split(' ');
        let part = match form {
            Form::Whole => None,
            Form::FirstWord => words.next(),
            Form::LastWord => words.next_back(),
            Form::Adjective => self.adjective.as_deref(),
        };
        part.unwrap_or(&self.whole)
    }
}

/// The names for each kind of slot. A person's name is one of `man` or `woman`, and one of
/// `surname`.
pub struct Pools(BTreeMap<String, Vec<Name>>);

impl Pools {
    pub fn parse(text: &str) -> Result<Self> {
        let mut pools = BTreeMap::<String, Vec<Name>>::new();
        for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.is_empty()) {
            let mut cells = line.split('\t').map(String::from);
            let (kind, whole) = cells
                .next()
                .zip(cells.next())
                .with_context(|| format!("line {number} needs a kind, a tab and a name"))?;
            let adjective = cells.next();
            pools
                .entry(kind)
                .or_default()
                .push(Name { whole, adjective });
        }
        Ok(Self(pools))
    }

    /// None if the kind has no names.
    pub fn draw(&self, kind: Kind, random: &mut Random) -> Option<Name> {
        let pick = |kind: &str, random: &mut Random| self.0.get(kind)?.choose(random);
        let whole = match (kind.class, kind.name) {
            (Class::Person, name) => {
                let either = ["man", "woman"].choose(random)?;
                let given = pick(name, random).or_else(|| pick(either, random))?;
                format!("{} {}", given.whole, pick("surname", random)?.whole)
            }
            (Class::Time, name) => time(name, random),
            (Class::Number, name) => number(name, random),
            (_, name) => return pick(name, random).cloned(),
        };
        Some(Name {
            whole,
            adjective: None,
        })
    }
}

fn time(kind: &str, random: &mut Random) -> String {
    let earliest = if random.random_bool(0.8) { 1930 } else { 1700 };
    let year = random.random_range(earliest..2030);
    let (month, day) = (random.random_range(1..=12), random.random_range(1..=28));
    let name = MONTHS[month - 1];
    match (kind, random.random_range(0..7)) {
        ("year", _) => year.to_string(),
        ("month", _) => format!("{name} {year}"),
        (_, 0) => format!("{year}-{month:02}-{day:02}"),
        (_, 1..=3) => format!("{day} {name} {year}"),
        _ => format!("{name} {day}, {year}"),
    }
}

fn number(kind: &str, random: &mut Random) -> String {
    let digits = random.random_range(2..1000);
    match (kind, random.random_bool(0.5)) {
        ("money", true) => format!("${digits} million"),
        ("money", false) => format!("€{}.{} billion", digits / 10, digits % 10),
        ("percent", true) => format!("{}%", digits / 10),
        ("percent", false) => format!("{}.{} percent", digits / 10, digits % 10),
        ("quantity", _) => format!("{digits} {}", UNITS[random.random_range(0..UNITS.len())]),
        (_, true) => digits.to_string(),
        (_, false) => format!("{},{digits:03}", random.random_range(1..100)),
    }
}
