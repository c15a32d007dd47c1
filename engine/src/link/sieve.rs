//! Decides cheaply which of a graph's labels a corpus may contain.

use super::forms::{forms, split_label};
use super::names::key;
use super::respelling::respellings;
use super::words::{Word, words};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

/// A filter that keeps only the labels which a corpus may contain, so that a graph's millions of
/// labels need not all be indexed. It holds a hash of each word and each pair of adjacent words in
/// the corpus. It may pass a label that the corpus lacks, but never rejects one that would be
/// linked.
pub struct Sieve(FxHashSet<u64>);

impl Sieve {
    pub fn new(texts: &[&str]) -> Self {
        let keys = texts.par_iter().fold(FxHashSet::default, |mut keys, text| {
            add_keys(text, &mut keys);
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

    /// All hashes in the sieve. A cluster job asks for the labels that have these [`Self::clues`].
    pub fn contents(&self) -> impl Iterator<Item = u64> {
        self.0.iter().copied()
    }

    /// The hashes under which a label can be looked up: any sieve that the label passes contains at
    /// least one of them. Each is of the longest pair of words in one form of the label, because
    /// long words tend to be rare.
    pub fn clues(label: &str) -> Vec<u64> {
        let letters = |pair: &&[Word]| pair.iter().map(|word| word.folded.len()).sum::<usize>();
        let clue = |words: Vec<Word>| {
            words
                .windows(words.len().clamp(1, 2))
                .max_by_key(letters)
                .map(key)
        };
        Self::word_sequences(label).filter_map(clue).collect()
    }

    /// Whether the corpus has all words and word pairs of some form of the label.
    pub fn passes(&self, label: &str) -> bool {
        Self::word_sequences(label).any(|words| Self::keys(&words).all(|key| self.0.contains(&key)))
    }

    /// The words of each form and each variant of a label.
    fn word_sequences(label: &str) -> impl Iterator<Item = Vec<Word>> {
        forms(split_label(label).0)
            .into_iter()
            .map(|form| form.words)
    }
}

/// Adds each word and each pair of adjacent words, in every spelling that the linker may choose. The
/// words on both sides of a single letter are a pair too, since it may be a middle initial.
fn add_keys(text: &str, keys: &mut FxHashSet<u64>) {
    let words = words(text, &[]);
    let respellings = respellings(text, &words);
    let (mut starting, mut ending) = (vec![None; words.len()], vec![None; words.len()]);
    for respelling in &respellings {
        starting[respelling.replaces.start] = Some(&respelling.word);
        ending[respelling.replaces.end - 1] = Some(&respelling.word);
    }
    let starting_at = |index: usize| {
        words
            .get(index)
            .into_iter()
            .chain(starting.get(index).copied().flatten())
    };
    let is_initial = |word: &Word| word.is_capitalised() && word.folded.chars().count() == 1;
    for (index, word) in words.iter().enumerate() {
        let skips_initial = words.get(index + 1).is_some_and(is_initial);
        for first in [word].into_iter().chain(ending[index]) {
            keys.insert(key([first]));
            let seconds =
                (index + 1..=index + 1 + usize::from(skips_initial)).flat_map(starting_at);
            keys.extend(seconds.map(|second| key([first, second])));
        }
    }
}
