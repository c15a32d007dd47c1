//! Other ways to write a label. A *form* is as reliable as the label. A *variant* is a guess: a
//! person's name without its middle initial, or with the given name first where a catalogue has it
//! last.

use super::lexicon::{FUNCTION_WORDS, LEGAL_FORMS, MODIFIERS, PARTICLES, SUFFIXES, TITLES};
use super::words::{Case, Word, is_listed, words};

/// A name, and the other forms of it that are as reliable as the name itself: without "The",
/// without its legal form, and an acronym with or without full stops.
pub fn forms(name: &str) -> Vec<String> {
    let without_article = name.strip_prefix("The ").filter(|rest| rest.contains(' '));
    let is_legal_form = |word: &str| is_listed(LEGAL_FORMS, word.trim_end_matches('.'));
    let without_legal_form = name
        .rsplit_once(' ')
        .filter(|(_, last)| is_legal_form(last))
        .map(|(rest, _)| rest.trim_end_matches(','));
    // Texts write "Duke John III of Holt" for the label "John III, Duke of Holt".
    let without_title = name.split_once(", ").and_then(|(person, rest)| {
        let (title, land) = rest.split_once(" of ")?;
        is_listed(TITLES, title).then(|| format!("{person} of {land}"))
    });
    let letters: String = name.chars().filter(|&c| c != '.').take(5).collect();
    let initials =
        (2..5).contains(&letters.len()) && letters.chars().all(|c| c.is_ascii_uppercase());
    let other_initials = initials.then(|| {
        if name.contains('.') {
            letters.clone()
        } else {
            letters.chars().flat_map(|c| [c, '.']).collect()
        }
    });
    [name]
        .into_iter()
        .chain(without_article)
        .chain(without_legal_form)
        .map(String::from)
        .chain(other_initials)
        .chain(without_title)
        .collect()
}

/// How a variant differs from its label.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Change {
    /// How many words were moved to the front from after the label's comma.
    pub moved_words: usize,
    /// The middle initial that was left out.
    pub initial: Option<String>,
}

/// The variants of a name: "Mira K. Tolvan" and "Mira Tolvan" for "Tolvan, Mira K."
pub fn variants(name: &str) -> Vec<(String, Change)> {
    let reordered = given_name_first(name);
    let (name, moved) = reordered
        .as_ref()
        .map_or((name, 0), |(name, change)| (name, change.moved_words));
    let shorter = without_initial(name).map(|(name, initial)| {
        let (moved_words, initial) = (moved.min(1), Some(initial));
        (
            name,
            Change {
                moved_words,
                initial,
            },
        )
    });
    reordered.into_iter().chain(shorter).collect()
}

fn given_name_first(name: &str) -> Option<(String, Change)> {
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
    let initial = None;
    personal.then_some((
        name,
        Change {
            moved_words,
            initial,
        },
    ))
}

fn without_initial(name: &str) -> Option<(String, String)> {
    // This spares most labels the cost of being split into words.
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

/// Whether a word can be a given name or a surname.
fn is_name_part(word: &Word) -> bool {
    word.case == Case::Capital
        && word.folded.chars().count() > 1
        && ![FUNCTION_WORDS, LEGAL_FORMS, MODIFIERS, SUFFIXES, TITLES]
            .iter()
            .any(|list| word.is_in(list))
}
