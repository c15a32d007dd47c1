use crate::corpus::EntityId;
use crate::plan::{Atlas, Pair};
use crate::reason::Statement;
use crate::rules::Setting;

/// What LGCR made of a corpus, which is all that the rules need to know of it.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// Ordered by triple.
    pub statements: Vec<Statement>,
    /// Every pair that was read, in order.
    pairs: Vec<(EntityId, EntityId, Setting)>,
    hubs: Vec<bool>,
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
        Self {
            statements,
            pairs: pairs
                .iter()
                .map(|pair| (pair.head, pair.tail, setting(pair)))
                .collect(),
            hubs: (0..atlas.entities())
                .map(|entity| !atlas.is_telling(EntityId::new(entity)))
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

    pub(crate) fn is_hub(&self, entity: EntityId) -> bool {
        self.hubs.get(entity.index()) == Some(&true)
    }
}
