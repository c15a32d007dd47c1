//! An index of the graph's names, by their words.

use super::lexicon::{LEGAL_FORMS, TITLES};
use super::variants::{Change, middle_initial, variants};
use super::words::{Word, is_listed, words};
use crate::corpus::EntityId;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use std::ops::Range;

/// A label with more words than this is a description.
const MOST_WORDS: usize = 32;

fn extended(key: u64, word: &Word) -> u64 {
    FxBuildHasher.hash_one((key, &word.folded))
}

fn key<'a>(words: impl IntoIterator<Item = &'a Word>) -> u64 {
    words.into_iter().fold(0, extended)
}

/// Parts "Paris (city)" into the name and its qualifier.
pub fn split_label(label: &str) -> (&str, &str) {
    let parts = label
        .trim()
        .strip_suffix(')')
        .and_then(|label| label.rsplit_once(" ("));
    parts.map_or((label.trim(), ""), |(name, qualifier)| {
        (name.trim_end(), qualifier)
    })
}

/// A name, and the ways in which texts shorten or punctuate it.
fn forms(name: &str) -> Vec<String> {
    let unarticled = name.strip_prefix("The ").filter(|rest| rest.contains(' '));
    let is_legal_form = |word: &str| is_listed(LEGAL_FORMS, word.trim_end_matches('.'));
    let informal = name
        .rsplit_once(' ')
        .filter(|(_, last)| is_legal_form(last))
        .map(|(rest, _)| rest.trim_end_matches(','));
    // A text has "Duke John III of Holt" for "John III, Duke of Holt".
    let untitled = name.split_once(", ").and_then(|(person, rest)| {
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
        .chain(unarticled)
        .chain(informal)
        .map(String::from)
        .chain(other_initials)
        .chain(untitled)
        .collect()
}

/// The words and word pairs of a corpus. Of a graph's millions of labels, it lets through the few
/// that the corpus may hold.
pub struct Sieve(FxHashSet<u64>);

impl Sieve {
    pub fn new(texts: &[&str]) -> Self {
        let keys = texts.par_iter().fold(FxHashSet::default, |mut keys, text| {
            let words = words(text, &[]);
            let around_initials = words
                .windows(3)
                .filter(|three| middle_initial(text, three).is_some())
                .map(|three| key([&three[0], &three[2]]));
            keys.extend(Self::keys(&words).chain(around_initials));
            keys
        });
        Self(keys.reduce(FxHashSet::default, |mut all, keys| {
            all.extend(keys);
            all
        }))
    }

    fn keys(words: &[Word]) -> impl Iterator<Item = u64> {
        words.windows(1).chain(words.windows(2)).map(key)
    }

    /// What the corpus holds, for asking an index of labels by their [`Self::clues`].
    pub fn contents(&self) -> impl Iterator<Item = u64> {
        self.0.iter().copied()
    }

    /// A sieve that a label passes holds one of these. Long words stand in for rare ones.
    pub fn clues(label: &str) -> Vec<u64> {
        let letters = |pair: &&[Word]| pair.iter().map(|word| word.folded.len()).sum::<usize>();
        let clue = |words: Vec<Word>| {
            words
                .windows(words.len().clamp(1, 2))
                .max_by_key(letters)
                .map(key)
        };
        Self::wordings(label).filter_map(clue).collect()
    }

    pub fn passes(&self, label: &str) -> bool {
        Self::wordings(label).any(|words| Self::keys(&words).all(|key| self.0.contains(&key)))
    }

    fn wordings(label: &str) -> impl Iterator<Item = Vec<Word>> {
        let name = split_label(label).0;
        let guesses = variants(name).into_iter().map(|(form, _)| form);
        forms(name)
            .into_iter()
            .chain(guesses)
            .map(|form| words(&form, &[]))
    }
}

/// One way to write a name, and all who bear it.
pub struct Spelling {
    pub text: String,
    pub words: Vec<Word>,
    pub change: Change,
    /// Each with the words of its qualifier.
    pub bearers: FxHashMap<EntityId, Vec<String>>,
}

#[derive(Default)]
pub struct Names {
    pub(super) labels: Index,
    /// The guesses at how else the labels are written.
    pub(super) variants: Index,
}

impl Names {
    pub fn add(&mut self, entity: EntityId, label: &str) {
        let (name, qualifier) = split_label(label);
        for form in forms(name) {
            self.labels.add(entity, &form, Change::default(), qualifier);
        }
        for (form, change) in variants(name) {
            self.variants.add(entity, &form, change, qualifier);
        }
    }

    pub fn has(&self, label: &str) -> bool {
        let words = words(split_label(label).0, &[]);
        !self.labels.get(&words).is_empty()
    }
}

#[derive(Default)]
pub struct Index {
    /// By a hash of their words. The start of a longer name has an entry too, which may be empty.
    spellings: FxHashMap<u64, Vec<Spelling>>,
}

impl Index {
    pub fn get<'a>(&self, words: impl IntoIterator<Item = &'a Word>) -> &[Spelling] {
        self.spellings.get(&key(words)).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, entity: EntityId, name: &str, change: Change, qualifier: &str) {
        let name_words = words(name, &[]);
        if name_words.is_empty() || name_words.len() > MOST_WORDS {
            return;
        }
        let mut key = 0;
        for word in &name_words {
            key = extended(key, word);
            self.spellings.entry(key).or_default();
        }
        let spellings = self.spellings.entry(key).or_default();
        let index = spellings
            .iter()
            .position(|spelling| spelling.text == name && spelling.change == change)
            .unwrap_or_else(|| {
                spellings.reserve_exact(1);
                spellings.push(Spelling {
                    text: name.into(),
                    words: name_words,
                    change,
                    bearers: FxHashMap::default(),
                });
                spellings.len() - 1
            });
        let qualifier = words(qualifier, &[]).into_iter().map(|word| word.folded);
        spellings[index]
            .bearers
            .entry(entity)
            .or_default()
            .extend(qualifier);
    }

    /// Every stretch of `words` that has the words of a name, with that name's spellings.
    pub fn occurrences<'a>(&'a self, words: &[Word]) -> Vec<(Range<usize>, &'a [Spelling])> {
        let mut found = Vec::new();
        for start in 0..words.len() {
            let mut key = 0;
            for (end, word) in (start + 1..).zip(&words[start..]) {
                key = extended(key, word);
                match self.spellings.get(&key) {
                    None => break,
                    Some(spellings) if spellings.is_empty() => {}
                    Some(spellings) => found.push((start..end, &spellings[..])),
                }
            }
        }
        found
    }
}
