//! Decides cheaply which of a graph's labels a corpus may contain.

use super::names::{key, split_label};
use super::variants::{forms, middle_initial, variants};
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
        let name = split_label(label).0;
        let guesses = variants(name).into_iter().map(|(form, _)| form);
        forms(name)
            .into_iter()
            .chain(guesses)
            .map(|form| words(&form, &[]))
    }
}
