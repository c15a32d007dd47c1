//! Which windows belong together. Two that only name the same thing are strangers: their entities
//! are seldom related, and the model, asked about them, guesses.

use super::{Atlas, Pair};
use crate::corpus::{EntityId, EntityKind, WindowId};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

/// A bridge is *telling* while at most this many windows mention it. Past that it is a hub.
const MOST_TELLING_HOMES: usize = 4;
/// A bridge that a window is about ties it to others while at most this many mention it.
pub const MOST_HOMES_OF_LEAD: usize = 32;
/// The cosine of two windows' words, weighted by rarity, from which they have one subject. On dev it
/// keeps nine in ten right facts between the halves of an article, and drops most between articles.
const ALIKE: f32 = 0.06;
/// Rarity is judged as if there were this many more windows, since a few say little about it.
const UNSEEN_WINDOWS: usize = 50;

/// The hashes of a text's words, in order and each once.
pub(super) fn words(text: &str) -> Vec<u32> {
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    let mut words: Vec<u32> = words
        .map(|word| FxBuildHasher.hash_one(word.to_lowercase()) as u32)
        .collect();
    words.sort_unstable();
    words.dedup();
    words.shrink_to_fit();
    words
}

fn weights(windows: usize, counts: FxHashMap<u32, usize>) -> FxHashMap<u32, f32> {
    let rarity = |count: usize| ((windows + UNSEEN_WINDOWS) as f32 / count as f32).ln();
    counts
        .into_iter()
        .map(|(word, count)| (word, rarity(count).powi(2)))
        .collect()
}

impl Atlas {
    pub(crate) fn is_telling(&self, entity: EntityId) -> bool {
        self.kind(entity) == EntityKind::Named && self.spread(entity) <= MOST_TELLING_HOMES
    }

    /// Whether a path of the pair leaves little doubt that its windows belong together: they are of
    /// one document, or a bridge is what one is said to be about, or is in no other window.
    pub(crate) fn is_close(&self, pair: &Pair) -> bool {
        pair.paths.iter().any(|&path| {
            let (near, far) = (self.window(path.head), self.window(path.tail));
            let is_theirs = |bridge| {
                self.spread(bridge) == 2 || [near.topic, far.topic].contains(&Some(bridge))
            };
            near.document == far.document
                || self
                    .bridges(pair.head, pair.tail, path)
                    .any(|bridge| is_theirs(bridge.entity))
        })
    }

    /// The windows that share a bridge with `near`, which one of them is said to be about. Or two of
    /// these hold: the bridge is telling, one opens with it, and they are alike.
    pub(super) fn tied_to(&self, near: WindowId) -> &[WindowId] {
        self.ties[near.index()].get_or_init(|| {
            let (window, mut tied) = (self.window(near), Vec::new());
            for &bridge in window
                .entities
                .iter()
                .filter(|&&bridge| self.kind(bridge) == EntityKind::Named)
            {
                let is_tied = |&far: &WindowId| {
                    let other = self.window(far);
                    let leads = [window.lead(), other.lead()].contains(&Some(bridge));
                    let alike =
                        || window.document == other.document || self.likeness(near, far) >= ALIKE;
                    [window.topic, other.topic].contains(&Some(bridge))
                        || if self.is_telling(bridge) {
                            leads || alike()
                        } else {
                            leads && alike()
                        }
                };
                if self.spread(bridge) <= MOST_HOMES_OF_LEAD {
                    tied.extend(
                        self.homes(bridge)
                            .iter()
                            .copied()
                            .filter(|&far| far != near)
                            .filter(is_tied),
                    );
                }
            }
            tied.sort_unstable();
            tied.dedup();
            tied
        })
    }

    /// For each word, the windows that have it.
    pub fn word_counts(&self) -> FxHashMap<u32, usize> {
        let mut counts = FxHashMap::default();
        for &word in self.windows().iter().flat_map(|window| &window.words) {
            *counts.entry(word).or_default() += 1;
        }
        counts
    }

    /// For an atlas that has only some windows of a corpus: how many there are, and their word counts.
    pub fn weigh_words(&mut self, windows: usize, counts: FxHashMap<u32, usize>) {
        self.word_weights = weights(windows, counts).into();
    }

    fn likeness(&self, a: WindowId, b: WindowId) -> f32 {
        let weights = self
            .word_weights
            .get_or_init(|| weights(self.windows().len(), self.word_counts()));
        let (a, b) = (&self.window(a).words, &self.window(b).words);
        let length = |words: &[u32]| words.iter().map(|word| weights[word]).sum::<f32>().sqrt();
        a.iter()
            .filter(|word| b.binary_search(word).is_ok())
            .map(|word| weights[word])
            .sum::<f32>()
            / (length(a) * length(b))
    }
}
