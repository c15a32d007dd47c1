//! Numbers what a parcel or a task has heard of.

use relweave_engine::corpus::{DocumentId, EntityId, WindowId};
use relweave_engine::renumber::Numbering;
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// Gives each item a position, in the order in which they come.
pub struct Register<T> {
    positions: FxHashMap<T, usize>,
}

impl<T> Default for Register<T> {
    fn default() -> Self {
        Self {
            positions: FxHashMap::default(),
        }
    }
}

impl<T: Eq + Hash> Register<T> {
    fn position(&mut self, item: T) -> usize {
        let next = self.positions.len();
        *self.positions.entry(item).or_insert(next)
    }

    pub fn into_items(self) -> Vec<T> {
        let mut items = Vec::from_iter(self.positions);
        items.sort_unstable_by_key(|&(_, position)| position);
        items.into_iter().map(|(item, _)| item).collect()
    }
}

/// The distinct items of some lists in the order of `key`, and for each list where its items went.
pub fn united<T: Eq + Hash, K: Ord>(
    lists: impl Iterator<Item = impl Iterator<Item = T>>,
    key: impl Fn(&T) -> K,
) -> (Vec<T>, Vec<Vec<usize>>) {
    let mut register = Register::default();
    let mut places: Vec<Vec<usize>> = lists
        .map(|list| list.map(|item| register.position(item)).collect())
        .collect();
    let mut items = Vec::from_iter(register.positions);
    items.sort_by_cached_key(|(item, _)| key(item));
    let mut ranks = vec![0; items.len()];
    for (rank, &(_, position)) in items.iter().enumerate() {
        ranks[position] = rank;
    }
    places
        .iter_mut()
        .flatten()
        .for_each(|place| *place = ranks[*place]);
    (items.into_iter().map(|(item, _)| item).collect(), places)
}

/// From a scope's ids to a parcel's.
#[derive(Default)]
pub struct Tabling {
    pub entities: Register<EntityId>,
    pub documents: Register<DocumentId>,
    pub windows: Register<WindowId>,
}

impl Numbering for Tabling {
    fn entity(&mut self, entity: EntityId) -> EntityId {
        EntityId::new(self.entities.position(entity))
    }

    fn document(&mut self, document: DocumentId) -> DocumentId {
        DocumentId::new(self.documents.position(document))
    }

    fn window(&mut self, window: WindowId) -> WindowId {
        WindowId::new(self.windows.position(window))
    }
}
