//! Which windows belong together. Two that only name the same thing are strangers: their entities
//! are seldom related, and the model, asked about them, guesses.

use super::paths::Atlas;
use crate::corpus::{EntityId, EntityKind, WindowId};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

/// A bridge is *telling* while at most this many windows mention it. Past that it is a hub.
const MOST_TELLING_HOMES: usize = 4;
/// A window that opens with the bridge is about it, and is tied to up to this many.
const MOST_HOMES_OF_LEAD: usize = 32;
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

impl Atlas {
    pub fn is_telling(&self, entity: EntityId) -> bool {
        self.kind(entity) == EntityKind::Named && self.homes(entity).len() <= MOST_TELLING_HOMES
    }

    /// The windows that share with `near` a bridge which one of them is about, or a telling one and
    /// their document or many of their words.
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
                    [window.lead(), other.lead()].contains(&Some(bridge))
                        || self.is_telling(bridge)
                            && (window.document == other.document
                                || self.likeness(near, far) >= ALIKE)
                };
                if self.homes(bridge).len() <= MOST_HOMES_OF_LEAD {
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

    fn likeness(&self, a: WindowId, b: WindowId) -> f32 {
        let weights = self.word_weights.get_or_init(|| {
            let mut counts = FxHashMap::<u32, f32>::default();
            self.windows()
                .iter()
                .flat_map(|window| &window.words)
                .for_each(|&word| *counts.entry(word).or_default() += 1.0);
            counts.values_mut().for_each(|count| {
                *count = ((self.windows().len() + UNSEEN_WINDOWS) as f32 / *count)
                    .ln()
                    .powi(2)
            });
            counts
        });
        let (a, b) = (&self.window(a).words, &self.window(b).words);
        let length = |words: &[u32]| words.iter().map(|word| weights[word]).sum::<f32>().sqrt();
        a.iter()
            .filter(|word| b.binary_search(word).is_ok())
            .map(|word| weights[word])
            .sum::<f32>()
            / (length(a) * length(b))
    }
}
