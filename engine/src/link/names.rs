//! An index of the graph's names, keyed by their folded words.

use super::change::Change;
use super::forms::{Form, forms, split_label};
use super::words::{Word, words};
use crate::corpus::EntityId;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::ops::Range;

/// A label with more words than this is taken for a description, and is not indexed.
const MAX_WORDS: usize = 32;

/// The key of a sequence of words, given the key of all but the last.
fn extended(key: u64, word: &Word) -> u64 {
    FxBuildHasher.hash_one((key, &word.folded))
}

pub fn key<'a>(words: impl IntoIterator<Item = &'a Word>) -> u64 {
    words.into_iter().fold(0, extended)
}

/// One way to write a name, and all the entities that have it.
pub struct Spelling {
    pub text: String,
    pub words: Vec<Word>,
    pub change: Change,
    /// Each entity, with the folded words of its label's qualifier.
    pub entities: FxHashMap<EntityId, Vec<String>>,
}

/// The names of a graph's entities.
#[derive(Default)]
pub struct Names {
    /// The labels and their reliable forms.
    pub(super) labels: Index,
    /// Guesses at other ways to write the labels.
    pub(super) variants: Index,
}

impl Names {
    pub fn add(&mut self, entity: EntityId, label: &str) {
        let (name, qualifier) = split_label(label);
        for form in forms(name) {
            match form.change.is_guess() {
                true => self.variants.add(entity, form, qualifier),
                false => self.labels.add(entity, form, qualifier),
            }
        }
    }

    /// Every range of `words` that matches a label, a form or a variant.
    pub(super) fn ranges(&self, words: &[Word]) -> Vec<Range<usize>> {
        let found = [&self.labels, &self.variants].map(|index| index.occurrences(words));
        found
            .into_iter()
            .flatten()
            .map(|(range, _)| range)
            .collect()
    }

    /// Whether any entity has a name with the same words.
    pub fn has(&self, label: &str) -> bool {
        let words = words(split_label(label).0, &[]);
        !self.labels.get(&words).is_empty()
    }
}

/// A prefix tree over words, stored as a hash table.
#[derive(Default)]
pub struct Index {
    /// The key is a hash of the words. Each prefix of a name has an entry too, which may be empty,
    /// so a search stops at the first sequence of words that has none.
    spellings: FxHashMap<u64, Vec<Spelling>>,
}

impl Index {
    pub fn get<'a>(&self, words: impl IntoIterator<Item = &'a Word>) -> &[Spelling] {
        self.spellings.get(&key(words)).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, entity: EntityId, form: Form, qualifier: &str) {
        let Form {
            text,
            words: name_words,
            change,
        } = form;
        if name_words.is_empty() || name_words.len() > MAX_WORDS {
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
            .position(|spelling| spelling.text == text && spelling.change == change)
            .unwrap_or_else(|| {
                spellings.reserve_exact(1);
                spellings.push(Spelling {
                    text,
                    words: name_words,
                    change,
                    entities: FxHashMap::default(),
                });
                spellings.len() - 1
            });
        let qualifier = words(qualifier, &[]).into_iter().map(|word| word.folded);
        spellings[index]
            .entities
            .entry(entity)
            .or_default()
            .extend(qualifier);
    }

    /// Every range of `words` that matches a name, with that name's spellings.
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
