//! Retrieval of reasoning paths.
//!
//! A *path* for a pair is a window that mentions both entities or, where there is none, a window
//! with the head and a window with the tail that share a *bridge*: a third, named entity.

use super::window::Slot;
use super::window_index::WindowIndex;
use crate::corpus::{DocumentId, EntityId, EntityKind, WindowId};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

/// The paper's limit on the paths of one pair.
pub const MOST_PATHS: usize = 16;

/// The windows of one entity that a search looks at. It bounds the work at hubs.
pub const MOST_HOMES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Path {
    pub head: WindowId,
    pub tail: WindowId,
}

impl Path {
    pub fn within(window: WindowId) -> Self {
        Self {
            head: window,
            tail: window,
        }
    }

    pub fn is_within(self) -> bool {
        self.head == self.tail
    }
}

/// A bridge, and its slots in the head's window and in the tail's.
#[derive(Clone, Copy, Debug)]
pub struct Bridge {
    pub entity: EntityId,
    pub near_head: Slot,
    pub near_tail: Slot,
}

impl WindowIndex {
    /// The bridges of a path, in the order of their entities. Within one window, values count too.
    pub fn bridges(
        &self,
        head: EntityId,
        tail: EntityId,
        path: Path,
    ) -> impl Iterator<Item = Bridge> {
        let far = self.window(path.tail);
        let near = self.window(path.head).entities.iter().enumerate();
        near.filter(move |&(_, &entity)| entity != head && entity != tail)
            .filter_map(move |(slot, &entity)| {
                let near_tail = if path.is_within() {
                    Slot(slot)
                } else {
                    far.slot(entity)
                        .filter(|_| self.kind(entity) == EntityKind::Named)?
                };
                Some(Bridge {
                    entity,
                    near_head: Slot(slot),
                    near_tail,
                })
            })
    }

    /// The open setting: the best paths that the whole corpus offers.
    pub fn retrieve(&self, head: EntityId, tail: EntityId) -> Vec<Path> {
        let from_head = self.spread(head) <= self.spread(tail);
        let (rare, common) = if from_head {
            (head, tail)
        } else {
            (tail, head)
        };
        let shared = self
            .homes(rare)
            .iter()
            .filter(|&&home| self.holds(home, common));
        let mut paths: Vec<Path> = shared.map(|&home| Path::within(home)).collect();
        if paths.is_empty() {
            for &near in self.homes(rare).iter().take(MOST_HOMES) {
                paths.extend(self.homes_seen_from(near, common).map(|far| {
                    if from_head {
                        Path {
                            head: near,
                            tail: far,
                        }
                    } else {
                        Path {
                            head: far,
                            tail: near,
                        }
                    }
                }));
            }
        }
        self.best(head, tail, paths)
    }

    /// The first homes of `entity` and, if it is a hub, those that a rare bridge joins to `near`.
    fn homes_seen_from(&self, near: WindowId, entity: EntityId) -> impl Iterator<Item = WindowId> {
        let bridges = if self.is_hub(entity) {
            &self.window(near).entities[..]
        } else {
            &[]
        };
        let joined = bridges
            .iter()
            .filter(|&&bridge| !self.is_hub(bridge))
            .flat_map(|&bridge| self.homes(bridge))
            .filter(move |&&far| self.holds(far, entity));
        let first = self.homes(entity).iter().take(MOST_HOMES);
        first.chain(joined).copied()
    }

    /// Whether an entity has more homes than a search looks at.
    pub fn is_hub(&self, entity: EntityId) -> bool {
        self.spread(entity) > MOST_HOMES
    }

    /// The closed setting: the paths through the given documents of the head and of the tail.
    pub fn through(
        &self,
        head: EntityId,
        tail: EntityId,
        documents: [Option<DocumentId>; 2],
    ) -> Vec<Path> {
        let [near, far] =
            [(head, documents[0]), (tail, documents[1])].map(|(entity, document)| match document {
                Some(document) => self.homes_in(document, entity),
                None => self
                    .homes(entity)
                    .iter()
                    .take(MOST_HOMES)
                    .copied()
                    .collect(),
            });
        let given = [(&near, documents[0]), (&far, documents[1])]
            .into_iter()
            .filter(|(_, given)| given.is_some());
        let shared = given
            .flat_map(|(homes, _)| homes)
            .filter(|&&home| self.holds(home, head) && self.holds(home, tail));
        let mut paths: Vec<Path> = shared.map(|&home| Path::within(home)).collect();
        if paths.is_empty() {
            for &head in near.iter().take(MOST_HOMES) {
                paths.extend(far.iter().take(MOST_HOMES).map(|&tail| Path { head, tail }));
            }
        }
        paths
    }

    pub fn homes_in(&self, document: DocumentId, entity: EntityId) -> Vec<WindowId> {
        let first = self
            .windows()
            .partition_point(|window| window.document < document);
        let last = self
            .windows()
            .partition_point(|window| window.document <= document);
        (first..last)
            .map(WindowId::new)
            .filter(|&window| self.holds(window, entity))
            .collect()
    }

    /// Keeps the paths with the rarest bridge, in powers of two, and then with the most mentions.
    pub fn best(&self, head: EntityId, tail: EntityId, mut paths: Vec<Path>) -> Vec<Path> {
        paths.sort_unstable();
        paths.dedup();
        paths.retain(|&path| {
            head != tail && (path.is_within() || self.bridges(head, tail, path).next().is_some())
        });
        if paths.len() > MOST_PATHS {
            paths.sort_by_cached_key(|&path| {
                let spread = |bridge: Bridge| self.spread(bridge.entity).ilog2();
                let rarest = if path.is_within() {
                    None
                } else {
                    self.bridges(head, tail, path).map(spread).min()
                };
                (
                    rarest,
                    Reverse(self.mentions(path.head, head) * self.mentions(path.tail, tail)),
                )
            });
            paths.truncate(MOST_PATHS);
            paths.sort_unstable();
        }
        paths
    }
}

/// A head and a tail, with the paths to read them on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pair {
    pub head: EntityId,
    pub tail: EntityId,
    pub paths: Vec<Path>,
}

impl Pair {
    pub fn is_within(&self) -> bool {
        self.paths.iter().any(|path| path.is_within())
    }

    /// The window that is its only path, if it has no other.
    pub fn sole_window(&self) -> Option<WindowId> {
        match self.paths[..] {
            [only] if only.is_within() => Some(only.head),
            _ => None,
        }
    }

    /// Both ends of each path.
    pub fn windows(&self) -> impl Iterator<Item = WindowId> {
        self.paths.iter().flat_map(|path| [path.head, path.tail])
    }
}
