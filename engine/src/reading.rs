use crate::corpus::{EntityId, EntityKind, Triple};
use crate::plan::{Atlas, Pair};
use crate::reason::Statement;
use crate::rules::Setting;

/// What LGCR made of a corpus, which is all that the rules need to know of it.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// Ordered by triple.
    pub statements: Vec<Statement>,
    /// What the text seemed to state, and the request did not admit.
    pub refused: Vec<Triple>,
    /// Every pair that was read, in order.
    pairs: Vec<(EntityId, EntityId, Setting)>,
    junctions: Vec<Junction>,
}

/// What an entity is to a chain that goes through it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Junction {
    Telling,
    Hub,
    Value,
}

/// The pairs with one head.
#[derive(Clone, Copy)]
pub struct Settings<'a>(&'a [(EntityId, EntityId, Setting)]);

impl Settings<'_> {
    pub fn of(self, tail: EntityId) -> Setting {
        self.0
            .binary_search_by_key(&tail, |pair| pair.1)
            .map_or(Setting::Unread, |found| self.0[found].2)
    }
}

impl Reading {
    pub(crate) fn new(atlas: &Atlas, pairs: &[Pair], statements: Vec<Statement>) -> Self {
        let setting = |pair: &Pair| {
            if pair.paths.iter().any(|path| path.is_within()) {
                Setting::Within
            } else {
                Setting::Across
            }
        };
        let junction = |entity| match atlas.kind(entity) {
            EntityKind::Named if atlas.is_telling(entity) => Junction::Telling,
            EntityKind::Named => Junction::Hub,
            _ => Junction::Value,
        };
        Self {
            statements,
            refused: Vec::new(),
            pairs: pairs
                .iter()
                .map(|pair| (pair.head, pair.tail, setting(pair)))
                .collect(),
            junctions: (0..atlas.entities())
                .map(EntityId::new)
                .map(junction)
                .collect(),
        }
    }

    /// Every pair that was read, and how.
    pub fn pairs(&self) -> &[(EntityId, EntityId, Setting)] {
        &self.pairs
    }

    pub fn settings_from(&self, head: EntityId) -> Settings<'_> {
        let rest = &self.pairs[self.pairs.partition_point(|pair| pair.0 < head)..];
        Settings(&rest[..rest.partition_point(|pair| pair.0 == head)])
    }

    pub(crate) fn junction(&self, entity: EntityId) -> Junction {
        self.junctions[entity.index()]
    }
}
