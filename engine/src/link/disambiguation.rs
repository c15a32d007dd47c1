//! Chooses among the *candidates* for a mention: the entities that share its name. These are not
//! the candidate triples that wait for review.

use super::hints::{Hints, Neighbours};
use super::names::Spelling;
use super::split_text::SplitText;
use crate::corpus::EntityId;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;
use unicode_normalization::UnicodeNormalization;

/// Only the candidates in [`Disambiguator::present`] are considered, if there are any. Otherwise all
/// are, unless the name has more than this many.
const MAX_CANDIDATES: usize = 64;

/// Chooses entities for the names of one document.
pub struct Disambiguator<'a> {
    pub split: &'a SplitText<'a>,
    pub hints: &'a Hints<'a>,
    pub neighbours: Neighbours<'a>,
    /// The entities that are known to be in the document: those that the graph links it to, and
    /// those that its text clearly mentions by a name that no other entity has.
    pub present: FxHashSet<EntityId>,
    /// For each entity, how many of the present entities have a triple that points to it.
    pub incoming_links: OnceCell<FxHashMap<EntityId, usize>>,
    /// The document's words, folded: in lower case and without accents.
    pub vocabulary: OnceCell<FxHashSet<&'a str>>,
}

/// The entities in `among` that have one of the spellings, in ascending order.
pub fn entities_among(spellings: &[&Spelling], among: &FxHashSet<EntityId>) -> Vec<EntityId> {
    let mut found = Vec::new();
    for Spelling { entities, .. } in spellings {
        if entities.len() < among.len() {
            found.extend(entities.keys().filter(|entity| among.contains(entity)));
        } else {
            found.extend(among.iter().filter(|entity| entities.contains_key(entity)));
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// The entity that has these spellings, if exactly one does.
pub fn only_entity(spellings: &[&Spelling]) -> Option<EntityId> {
    let mut entities = spellings
        .iter()
        .flat_map(|spelling| spelling.entities.keys());
    entities
        .next()
        .filter(|&first| entities.all(|other| other == first))
        .copied()
}

impl Disambiguator<'_> {
    /// The candidate with the best [`Self::support`], or `None` if several tie. `written` is the name
    /// as the text has it.
    pub fn choose(&self, written: &str, spellings: &[&Spelling]) -> Option<EntityId> {
        if let Some(entity) = only_entity(spellings) {
            return Some(entity);
        }
        let mut candidates = entities_among(spellings, &self.present);
        if candidates.is_empty()
            && spellings
                .iter()
                .map(|spelling| spelling.entities.len())
                .sum::<usize>()
                <= MAX_CANDIDATES
        {
            candidates = spellings
                .iter()
                .flat_map(|spelling| spelling.entities.keys().copied())
                .collect();
            candidates.sort_unstable();
            candidates.dedup();
        }
        if let [only] = candidates[..] {
            return Some(only);
        }
        let mut ranked: Vec<_> = candidates
            .into_iter()
            .map(|entity| (self.support(entity, written, spellings), entity))
            .collect();
        ranked.sort_unstable();
        let (best, entity) = ranked.pop()?;
        ranked
            .last()
            .is_none_or(|(second, _)| *second < best)
            .then_some(entity)
    }

    /// The evidence for one candidate, most important first: the document is about it; the document
    /// links to it; its [`Self::connections`]; and its label has exactly the written case and accents.
    fn support(
        &self,
        entity: EntityId,
        written: &str,
        spellings: &[&Spelling],
    ) -> (bool, bool, usize, bool) {
        let mut own = spellings
            .iter()
            .filter(|spelling| spelling.entities.contains_key(&entity));
        (
            self.hints.topic.is_some_and(|topic| topic.entity == entity),
            self.hints.links.contains(&entity),
            self.connections(entity, spellings),
            own.any(|spelling| spelling.text.nfc().eq(written.nfc())),
        )
    }

    /// How many words of a candidate's qualifier, such as "city" in "Paris (city)", are in the text,
    /// plus how many triples connect it with present entities.
    pub fn connections(&self, entity: EntityId, spellings: &[&Spelling]) -> usize {
        let vocabulary = self
            .vocabulary
            .get_or_init(|| self.split.words.iter().map(|word| &*word.folded).collect());
        let qualifier: FxHashSet<&String> = spellings
            .iter()
            .filter_map(|spelling| spelling.entities.get(&entity))
            .flatten()
            .collect();
        let qualified = qualifier
            .iter()
            .filter(|word| word.len() > 3 && vocabulary.contains(word.as_str()))
            .count();
        let incoming_links = self.incoming_links.get_or_init(|| {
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
        qualified + incoming_links.get(&entity).unwrap_or(&0) + points_to.count()
    }
}
