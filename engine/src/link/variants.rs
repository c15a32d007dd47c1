//! Guesses at how else a person's name is written: with or without a middle initial, and with the
//! given name first where a catalogue has it last.
//!
//! A guess never competes with a label. It is made only for words that spell no name of the graph.

use super::lexicon::{FUNCTION_WORDS, LEGAL_FORMS, MODIFIERS, PARTICLES, SUFFIXES, TITLES};
use super::names::{Names, Spelling};
use super::passage::Passage;
use super::words::{Case, Word, words};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// How a spelling differs from its label.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Change {
    /// How many of its first words stand after the label's comma.
    turned: usize,
    /// The middle initial that it leaves out.
    initial: Option<String>,
}

/// "Mira K. Tolvan" and "Mira Tolvan" for "Tolvan, Mira K."
pub fn variants(name: &str) -> Vec<(String, Change)> {
    let turned = given_name_first(name);
    let (name, moved) = turned
        .as_ref()
        .map_or((name, 0), |(name, change)| (name, change.turned));
    let shorter = without_initial(name).map(|(name, initial)| {
        let (turned, initial) = (moved.min(1), Some(initial));
        (name, Change { turned, initial })
    });
    turned.into_iter().chain(shorter).collect()
}

fn given_name_first(name: &str) -> Option<(String, Change)> {
    let (family, given) = name.split_once(", ")?;
    // A catalogue may go on with the years of a life.
    let given = given
        .split_once(", ")
        .filter(|(_, years)| years.starts_with(|c: char| c.is_ascii_digit()))
        .map_or(given, |(given, _)| given);
    let name = format!("{given} {family}");
    let (words, turned) = (words(&name, &[]), words(given, &[]).len());
    let (given, family) = words.split_at_checked(turned)?;
    let personal = !name.contains(',')
        && given.len() <= 3
        && family.len() <= 3
        && is_name_part(given.first()?)
        && is_name_part(family.last()?)
        && words.iter().all(fits_a_name);
    let initial = None;
    personal.then_some((name, Change { turned, initial }))
}

fn without_initial(name: &str) -> Option<(String, String)> {
    // Few of a graph's labels need be taken apart.
    if !name.contains(". ") {
        return None;
    }
    let words = words(name, &[]);
    let [first, _, last] = &words[..] else {
        return None;
    };
    let initial = middle_initial(name, &words)?.into();
    let [first, last] = [first, last].map(|word| &name[word.span.range()]);
    Some((format!("{first} {last}"), initial))
}

/// The "k" of three words such as "Mira K. Tolvan".
pub fn middle_initial<'a>(text: &str, words: &'a [Word]) -> Option<&'a str> {
    let [first, middle, last] = words else {
        return None;
    };
    let is_initial = middle.case == Case::Capital
        && middle.folded.chars().count() == 1
        && text[first.span.end..middle.span.start].trim().is_empty()
        && text[middle.span.end..last.span.start].trim_end() == "."
        && is_name_part(first)
        && is_name_part(last);
    is_initial.then_some(&middle.folded)
}

fn fits_a_name(word: &Word) -> bool {
    word.is_capitalised() || word.is_in(PARTICLES)
}

/// Whether a word can be a given name or a surname.
fn is_name_part(word: &Word) -> bool {
    word.case == Case::Capital
        && word.folded.chars().count() > 1
        && ![FUNCTION_WORDS, LEGAL_FORMS, MODIFIERS, SUFFIXES, TITLES]
            .iter()
            .any(|list| word.is_in(list))
}

/// Every stretch that is a variant of a name, with the spellings that it may stand for.
pub fn guesses<'a>(names: &'a Names, passage: &Passage) -> Vec<(Range<usize>, Vec<&'a Spelling>)> {
    let words = &passage.words;
    let ends = |stretch: &Range<usize>| {
        [stretch.start, stretch.end - 1].map(|index| &*words[index].folded)
    };
    let mut initialled = Vec::new();
    let mut initials = FxHashMap::<_, FxHashSet<&str>>::default();
    for (start, three) in words.windows(3).enumerate() {
        if let Some(initial) = middle_initial(passage.text, three) {
            let stretch = start..start + 3;
            initials.entry(ends(&stretch)).or_default().insert(initial);
            initialled.push(stretch);
        }
    }

    let mut found = Vec::new();
    for (stretch, spellings) in names.variants.occurrences(words) {
        // Beside "Mira J. Tolvan", "Mira Tolvan" is not short for "Mira K. Tolvan".
        let agrees = |spelling: &&Spelling| match (
            &spelling.change.initial,
            initials.get(&ends(&stretch)),
        ) {
            (Some(own), Some(written)) => written.iter().all(|initial| initial == own),
            _ => true,
        };
        let spellings = spellings.iter().filter(agrees).collect();
        found.push((stretch, spellings));
    }
    for stretch in initialled {
        let pair = [&words[stretch.start], &words[stretch.end - 1]];
        let (labelled, varied) = (names.labels.get(pair), names.variants.get(pair));
        // Where the graph or the text has another initial, the initial tells people apart.
        if initials[&ends(&stretch)].len() == 1
            && varied.iter().all(|other| other.change.initial.is_none())
        {
            let spellings = if labelled.is_empty() {
                varied
            } else {
                labelled
            };
            found.push((stretch, Vec::from_iter(spellings)));
        }
    }
    found.retain_mut(|(stretch, spellings)| {
        let written = &words[stretch.clone()];
        // "Paris, Texas" is no person where Texas is a name of its own.
        spellings.retain(|spelling| {
            names
                .labels
                .get(&written[..spelling.change.turned])
                .is_empty()
                && is_written_as(passage, stretch, spelling)
        });
        !spellings.is_empty() && names.labels.get(written).is_empty()
    });
    found
}

/// Whether the stretch is capitalised, unbroken, and has spaces where the spelling has.
fn is_written_as(passage: &Passage, stretch: &Range<usize>, spelling: &Spelling) -> bool {
    let spaced = |text: &str| text.split_whitespace().count();
    let written = &passage.text[passage.span(stretch).range()];
    let words = &passage.words[stretch.clone()];
    words[0].is_capitalised()
        && words.iter().all(fits_a_name)
        && (stretch.start + 1..stretch.end).all(|index| passage.after(index).is_some())
        && spaced(written) + spelling.words.len() == spaced(&spelling.text) + words.len()
}
