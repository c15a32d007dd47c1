use crate::corpus::{EntityId, EntityKind, Triple};
use crate::plan::{Pair, Setting, WindowIndex};
use crate::scored_triple::ScoredTriple;
use serde::{Deserialize, Serialize};

/// The result of the reason stage. It is all that the rules stage needs to know about the corpus.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// Ordered by triple.
    pub scored_triples: Vec<ScoredTriple>,
    /// The triples that had a positive score, but that the request ruled out, as its `admits`
    /// filter can.
    pub refused: Vec<Triple>,
    pairs: Vec<ReadPair>,
    junctions: Vec<Junction>,
}

/// A pair that the network scored, and whether that was within one window or across two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ReadPair {
    pub head: EntityId,
    pub tail: EntityId,
    pub setting: Setting,
}

impl ReadPair {
    pub fn new(pair: &Pair) -> Self {
        Self {
            head: pair.head,
            tail: pair.tail,
            setting: if pair.is_within() {
                Setting::Within
            } else {
                Setting::Across
            },
        }
    }
}

/// The kind of an entity in the middle of a rule chain, which decides whether the chain may
/// continue through it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Junction {
    /// A named entity that few windows mention (see `plan/ties.rs`). Any triple may continue the
    /// chain.
    Rare,
    /// Any other named entity, which is wider than the plan stage's *hub*. Only a known triple may
    /// continue the chain.
    Hub,
    /// A date or number. It ends the chain.
    Value,
}

/// The scored pairs that have the same head, ordered by tail.
#[derive(Clone, Copy)]
pub struct PairsOfHead<'a>(&'a [ReadPair]);

impl PairsOfHead<'_> {
    /// Whether the pair with this tail was scored within one window, across two, or not at all.
    pub fn of(self, tail: EntityId) -> Setting {
        self.pair(tail).map_or(Setting::Unread, |pair| pair.setting)
    }

    pub(crate) fn pair(self, tail: EntityId) -> Option<ReadPair> {
        let found = self.0.binary_search_by_key(&tail, |pair| pair.tail);
        found.ok().map(|found| self.0[found])
    }
}

impl Reading {
    /// `pairs` and `scored_triples` must be sorted.
    pub fn new(
        window_index: &WindowIndex,
        pairs: Vec<ReadPair>,
        scored_triples: Vec<ScoredTriple>,
    ) -> Self {
        let junction = |entity| match window_index.kind(entity) {
            EntityKind::Named if window_index.is_rare(entity) => Junction::Rare,
            EntityKind::Named => Junction::Hub,
            _ => Junction::Value,
        };
        Self {
            scored_triples,
            refused: Vec::new(),
            pairs,
            junctions: (0..window_index.entities())
                .map(EntityId::new)
                .map(junction)
                .collect(),
        }
    }

    pub fn pairs(&self) -> &[ReadPair] {
        &self.pairs
    }

    /// The scored pairs of `head`, in which to look up the [`Setting`] of each tail.
    pub fn settings_from(&self, head: EntityId) -> PairsOfHead<'_> {
        let rest = &self.pairs[self.pairs.partition_point(|pair| pair.head < head)..];
        PairsOfHead(&rest[..rest.partition_point(|pair| pair.head == head)])
    }

    pub(crate) fn junction(&self, entity: EntityId) -> Junction {
        self.junctions[entity.index()]
    }
}
