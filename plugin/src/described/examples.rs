//! Chooses the examples of described relations, and the windows to read them in.
//!
//! An *example* is a pair that has a relation, by the user's triple or verdict. A *counterexample*
//! is a pair that a verdict denies it of. The choice goes by hashes of content, so it does not depend
//! on the order of loading, and the parts of a cluster job can make it in stages.

use crate::graph::entities::{Entities, kind};
use crate::hash::hash;
use relweave_engine::corpus::{EntityId, EntityKind, RelationId, Triple, WindowId};
use relweave_engine::plan::{Window, WindowIndex};
use serde::{Deserialize, Serialize};

/// The most examples of one relation that are read, and the most counterexamples.
pub const MOST_EXAMPLES: usize = 32;
/// The most windows in which one of them is read.
const MOST_WINDOWS: usize = 4;

/// An example or a counterexample in one window that names both its entities. They sort in the
/// order in which they are chosen.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Occurrence {
    pub relation: RelationId,
    /// False for a counterexample.
    pub holds: bool,
    pair_hash: String,
    /// From [`window_hash`].
    pub window_hash: String,
    pub tail: EntityKind,
}

/// Where an [`Occurrence`] is, in one window index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub window: WindowId,
    pub head: EntityId,
    pub tail: EntityId,
}

impl Occurrence {
    pub fn new(entities: &Entities, triple: Triple, holds: bool, window_hash: String) -> Self {
        let ends = [triple.head, triple.tail].map(|end| entities.term(end));
        Self {
            relation: triple.relation,
            holds,
            pair_hash: hash(ends.map(ToString::to_string)),
            window_hash,
            tail: kind(ends[1]),
        }
    }

    pub fn has_same_example(&self, other: &Self) -> bool {
        self.has_same_side(other) && self.pair_hash == other.pair_hash
    }

    fn has_same_side(&self, other: &Self) -> bool {
        (self.relation, self.holds) == (other.relation, other.holds)
    }
}

/// A hash of all that the network sees when it reads a pair in a window.
pub fn window_hash(window: &Window, head: EntityId, tail: EntityId) -> String {
    let sentences = Vec::from_iter(window.sentences.iter().map(|sentence| &sentence.tokens));
    let slots = [head, tail].map(|end| window.slot(end));
    let content = (&window.tokens, &window.roles, &window.markers);
    hash([format!("{content:?} {sentences:?} {slots:?}")])
}

/// The windows that name two entities.
pub fn locations(
    index: &WindowIndex,
    head: EntityId,
    tail: EntityId,
) -> impl Iterator<Item = Location> {
    let rarer = std::cmp::min_by_key(head, tail, |&end| index.postings(end).len());
    let has_both = move |window: &&WindowId| {
        let window = index.window(**window);
        head != tail && window.slot(head).is_some() && window.slot(tail).is_some()
    };
    let windows = index.postings(rarer).iter().filter(has_both);
    windows.map(move |&window| Location { window, head, tail })
}

/// The occurrences to read, in order. Choosing among the choices of several parts gives what
/// choosing among all would.
pub fn choose<T>(mut all: Vec<(Occurrence, T)>) -> Vec<(Occurrence, T)> {
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all.dedup_by(|a, b| a.0 == b.0);
    let mut is_chosen = Vec::new();
    for side in all.chunk_by(|a, b| a.0.has_same_side(&b.0)) {
        let examples = side.chunk_by(|a, b| a.0.has_same_example(&b.0));
        for (rank, windows) in examples.enumerate() {
            let chosen = |window| rank < MOST_EXAMPLES && window < MOST_WINDOWS;
            is_chosen.extend((0..windows.len()).map(chosen));
        }
    }
    let all = all.into_iter().zip(is_chosen);
    Vec::from_iter(all.filter_map(|(item, is_chosen)| is_chosen.then_some(item)))
}

/// [`choose`], among all windows of an index. Each triple comes with whether it holds.
pub fn choose_in(
    index: &WindowIndex,
    entities: &Entities,
    triples: impl Iterator<Item = (Triple, bool)>,
) -> Vec<(Occurrence, Location)> {
    let occurrences = triples.flat_map(|(triple, holds)| {
        locations(index, triple.head, triple.tail).map(move |at| {
            let window_hash = window_hash(index.window(at.window), at.head, at.tail);
            (Occurrence::new(entities, triple, holds, window_hash), at)
        })
    });
    choose(occurrences.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn choosing_in_stages_gives_the_same_bounded_choice() {
        let occurrence = |number: usize| {
            let occurrence = Occurrence {
                relation: RelationId::new(number % 2),
                holds: number % 4 < 2,
                pair_hash: hash([(number / 4 % 50).to_string()]),
                window_hash: hash([(number / 200 % 6).to_string()]),
                tail: EntityKind::Named,
            };
            (occurrence, ())
        };
        let all = Vec::from_iter((0..1500).map(occurrence));
        let chosen = choose(all.clone());
        assert_eq!(chosen.len(), 4 * MOST_EXAMPLES * MOST_WINDOWS);
        let parts = all.rchunks(170).flat_map(|part| choose(part.to_vec()));
        assert_eq!(choose(parts.collect()), chosen);
    }
}
