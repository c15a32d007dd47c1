//! Variants of a person's name: with the given name first where a catalogue has it last, with
//! initials for given names, and without a middle initial.

use super::change::{Change, PersonChange};
use super::legal_forms::is_legal_word;
use super::lexicon::{FUNCTION_WORDS, MODIFIERS, PARTICLES, SUFFIXES, TITLES};
use super::words::{Case, Gap, Word, words};

/// For "Tolvan, Mira K.", these are "Mira K. Tolvan", "Mira Tolvan", "M. K. Tolvan" and "M. Tolvan".
/// `own` are the words of `name`.
pub fn person_names(name: &str, own: &[Word]) -> Vec<(String, Change)> {
    let variants = match given_name_first(name) {
        Some((name, moved_words)) => {
            let mut variants = shortened(&name, &words(&name, &[]), moved_words);
            variants.push((
                name,
                PersonChange {
                    moved_words,
                    ..PersonChange::default()
                },
            ));
            variants
        }
        None => shortened(name, own, 0),
    };
    let variants = variants.into_iter();
    variants
        .map(|(text, change)| (text, Change::Person(change)))
        .collect()
}

/// "Mira Tolvan" for "Tolvan, Mira", and the number of given names.
fn given_name_first(name: &str) -> Option<(String, usize)> {
    let (family, given) = name.split_once(", ")?;
    // A catalogue may add the years of birth and death.
    let given = given
        .split_once(", ")
        .filter(|(_, years)| years.starts_with(|c: char| c.is_ascii_digit()))
        .map_or(given, |(given, _)| given);
    let name = format!("{given} {family}");
    let (words, moved_words) = (words(&name, &[]), words(given, &[]).len());
    let (given, family) = words.split_at_checked(moved_words)?;
    let personal = !name.contains(',')
        && given.len() <= 3
        && family.len() <= 3
        && is_name_part(given.first()?)
        && is_name_part(family.last()?)
        && words.iter().all(can_be_in_name);
    personal.then_some((name, moved_words))
}

/// The variants of a name of two or three words that has its given names first.
fn shortened(name: &str, words: &[Word], moved_words: usize) -> Vec<(String, PersonChange)> {
    let [first, middle @ .., last] = words else {
        return Vec::new();
    };
    let is_personal = middle.len() <= 1
        && words
            .iter()
            .all(|word| word.is_capitalised() && word.gap == Gap::Soft)
        && is_name_part(first)
        && is_name_part(last);
    if !is_personal {
        return Vec::new();
    }
    let text = |word: &Word| &name[word.span.range()];
    let initial = |word: &Word| String::from_iter(text(word).chars().take(1));
    let (given, surname) = (text(first), text(last));
    let doubtful = PersonChange {
        is_doubtful: true,
        ..PersonChange::default()
    };
    let mut variants = vec![(format!("{}. {surname}", initial(first)), doubtful)];
    let [middle] = middle else {
        return variants;
    };
    let both_initials = format!("{}. {}. {surname}", initial(first), initial(middle));
    variants.push((both_initials, PersonChange::default()));
    let moved_words = moved_words.min(1);
    if let Some(left_out) = middle_initial(name, words) {
        let change = PersonChange {
            moved_words,
            initial: Some(left_out.into()),
            // A catalogue gives everyone's initial. Any other label usually has one because it
            // tells the person from a namesake.
            is_doubtful: moved_words == 0,
        };
        variants.push((format!("{given} {surname}"), change));
    } else if is_name_part(middle) {
        let change = PersonChange {
            moved_words,
            ..PersonChange::default()
        };
        variants.push((format!("{given} {}. {surname}", initial(middle)), change));
    }
    variants
}

/// The folded middle initial, if the words are three such as "Mira K. Tolvan".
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

pub fn can_be_in_name(word: &Word) -> bool {
    word.is_capitalised() || word.is_in(PARTICLES)
}

/// Whether a word can be a given name or a surname. A register may write it in capitals.
fn is_name_part(word: &Word) -> bool {
    let min_letters = if word.case == Case::Upper { 3 } else { 2 };
    word.is_capitalised()
        && !word.is_dotted
        && word.folded.chars().count() >= min_letters
        && !is_legal_word(word)
        && ![FUNCTION_WORDS, MODIFIERS, SUFFIXES, TITLES]
            .iter()
            .any(|list| word.is_in(list))
}
