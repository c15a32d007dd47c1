//! Of several entities with one name, chooses the one that the document or the graph points to.

use super::names::Spelling;
use super::passage::Passage;
use super::{Hints, Neighbours};
use crate::corpus::EntityId;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;
use unicode_normalization::UnicodeNormalization;

/// Of more namesakes than this, only one that the document links to or names otherwise is chosen.
const MOST_WEIGHED: usize = 64;

pub struct Context<'a> {
    pub passage: &'a Passage<'a>,
    pub hints: &'a Hints<'a>,
    pub neighbours: Neighbours<'a>,
    /// The entities that the document links to, or calls by a name of their own.
    pub present: FxHashSet<EntityId>,
    pub pointed_at: OnceCell<FxHashMap<EntityId, usize>>,
    pub vocabulary: OnceCell<FxHashSet<&'a str>>,
}

/// Those of `among` who bear one of the spellings, in order.
pub fn bearers_among(spellings: &[&Spelling], among: &FxHashSet<EntityId>) -> Vec<EntityId> {
    let mut found = Vec::new();
    for Spelling { bearers, .. } in spellings {
        if bearers.len() < among.len() {
            found.extend(bearers.keys().filter(|entity| among.contains(entity)));
        } else {
            found.extend(among.iter().filter(|entity| bearers.contains_key(entity)));
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

pub fn sole_bearer(spellings: &[&Spelling]) -> Option<EntityId> {
    let mut bearers = spellings
        .iter()
        .flat_map(|spelling| spelling.bearers.keys());
    bearers
        .next()
        .filter(|&first| bearers.all(|other| other == first))
        .copied()
}

impl Context<'_> {
    pub fn choose(&self, written: &str, spellings: &[&Spelling]) -> Option<EntityId> {
        if let Some(entity) = sole_bearer(spellings) {
            return Some(entity);
        }
        let mut rivals = bearers_among(spellings, &self.present);
        if rivals.is_empty()
            && spellings
                .iter()
                .map(|spelling| spelling.bearers.len())
                .sum::<usize>()
                <= MOST_WEIGHED
        {
            rivals = spellings
                .iter()
                .flat_map(|spelling| spelling.bearers.keys().copied())
                .collect();
            rivals.sort_unstable();
            rivals.dedup();
        }
        if let [only] = rivals[..] {
            return Some(only);
        }
        let mut ranked: Vec<_> = rivals
            .into_iter()
            .map(|entity| (self.claim(entity, written, spellings), entity))
            .collect();
        ranked.sort_unstable();
        let (best, entity) = ranked.pop()?;
        ranked
            .last()
            .is_none_or(|(second, _)| *second < best)
            .then_some(entity)
    }

    /// What speaks for one namesake, the weightiest first.
    fn claim(
        &self,
        entity: EntityId,
        written: &str,
        spellings: &[&Spelling],
    ) -> (bool, bool, usize, bool) {
        let own = || {
            spellings
                .iter()
                .filter_map(|spelling| Some((spelling, spelling.bearers.get(&entity)?)))
        };
        let vocabulary = self.vocabulary.get_or_init(|| {
            self.passage
                .words
                .iter()
                .map(|word| &*word.folded)
                .collect()
        });
        let qualifier: FxHashSet<&String> = own().flat_map(|(_, qualifier)| qualifier).collect();
        let qualified = qualifier
            .iter()
            .filter(|word| word.len() > 3 && vocabulary.contains(word.as_str()))
            .count();
        let pointed_at = self.pointed_at.get_or_init(|| {
            let mut counts = FxHashMap::default();
            for neighbour in self
                .present
                .iter()
                .flat_map(|&present| (self.neighbours)(present))
            {
                *counts.entry(neighbour).or_default() += 1;
            }
            counts
        });
        let points_to = (self.neighbours)(entity)
            .into_iter()
            .filter(|other| *other != entity && self.present.contains(other));
        let ties = qualified + pointed_at.get(&entity).unwrap_or(&0) + points_to.count();
        let exact = own().any(|(spelling, _)| spelling.text.nfc().eq(written.nfc()));
        (
            self.hints.topic.is_some_and(|topic| topic.entity == entity),
            self.hints.links.contains(&entity),
            ties,
            exact,
        )
    }
}
