//! Finds the reasoning paths of a pair, and keeps the best.

use super::window::Slot;
use super::window_index::WindowIndex;
use crate::corpus::{DocumentId, EntityId, EntityKind, WindowId};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

/// The paper's limit on the paths of one pair.
pub const MOST_PATHS: usize = 16;

/// A search looks at no more than this many of an entity's windows, which bounds the work at hubs.
pub const MAX_POSTINGS: usize = 64;

/// The window in which the head is read, and the one in which the tail is. They may be the same.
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
    /// The bridges of a path, ordered by entity. In a path of one window, every other entity is a
    /// bridge, even a date or a number.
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

    /// The best paths for a pair in the whole corpus, which the paper calls the open setting.
    pub fn retrieve(&self, head: EntityId, tail: EntityId) -> Vec<Path> {
        let from_head = self.window_frequency(head) <= self.window_frequency(tail);
        let (rare, common) = if from_head {
            (head, tail)
        } else {
            (tail, head)
        };
        let shared = self
            .postings(rare)
            .iter()
            .filter(|&&window| self.has_entity(window, common));
        let mut paths: Vec<Path> = shared.map(|&window| Path::within(window)).collect();
        if paths.is_empty() {
            for &near in self.postings(rare).iter().take(MAX_POSTINGS) {
                paths.extend(self.postings_to_try(near, common).map(|far| {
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

    /// The windows of `entity` to try as the other end of a path from `near`: its first postings
    /// and, if it is a hub, any others that share a bridge with `near` which is not a hub.
    fn postings_to_try(&self, near: WindowId, entity: EntityId) -> impl Iterator<Item = WindowId> {
        let bridges = if self.is_hub(entity) {
            &self.window(near).entities[..]
        } else {
            &[]
        };
        let joined = bridges
            .iter()
            .filter(|&&bridge| !self.is_hub(bridge))
            .flat_map(|&bridge| self.postings(bridge))
            .filter(move |&&far| self.has_entity(far, entity));
        let first = self.postings(entity).iter().take(MAX_POSTINGS);
        first.chain(joined).copied()
    }

    /// Whether an entity has more postings than a search looks at.
    pub fn is_hub(&self, entity: EntityId) -> bool {
        self.window_frequency(entity) > MAX_POSTINGS
    }

    /// The possible paths through the given documents of the head and of the tail. They are not yet
    /// checked for a bridge; [`Self::best`] does that.
    pub fn through(
        &self,
        head: EntityId,
        tail: EntityId,
        documents: [Option<DocumentId>; 2],
    ) -> Vec<Path> {
        let [near, far] =
            [(head, documents[0]), (tail, documents[1])].map(|(entity, document)| match document {
                Some(document) => self.postings_in(document, entity),
                None => self
                    .postings(entity)
                    .iter()
                    .take(MAX_POSTINGS)
                    .copied()
                    .collect(),
            });
        let given = [(&near, documents[0]), (&far, documents[1])]
            .into_iter()
            .filter(|(_, given)| given.is_some());
        let shared = given
            .flat_map(|(postings, _)| postings)
            .filter(|&&window| self.has_entity(window, head) && self.has_entity(window, tail));
        let mut paths: Vec<Path> = shared.map(|&window| Path::within(window)).collect();
        if paths.is_empty() {
            for &head in near.iter().take(MAX_POSTINGS) {
                paths.extend(
                    far.iter()
                        .take(MAX_POSTINGS)
                        .map(|&tail| Path { head, tail }),
                );
            }
        }
        paths
    }

    /// The windows of one document that mention an entity.
    pub fn postings_in(&self, document: DocumentId, entity: EntityId) -> Vec<WindowId> {
        let first = self
            .windows()
            .partition_point(|window| window.document < document);
        let last = self
            .windows()
            .partition_point(|window| window.document <= document);
        (first..last)
            .map(WindowId::new)
            .filter(|&window| self.has_entity(window, entity))
            .collect()
    }

    /// Drops the paths between two windows that have no bridge, and keeps at most [`MOST_PATHS`]. A
    /// rarer bridge is better. Among bridges whose window frequencies are in the same power of two,
    /// more mentions of the head and tail are better.
    pub fn best(&self, head: EntityId, tail: EntityId, mut paths: Vec<Path>) -> Vec<Path> {
        paths.sort_unstable();
        paths.dedup();
        paths.retain(|&path| {
            head != tail && (path.is_within() || self.bridges(head, tail, path).next().is_some())
        });
        if paths.len() > MOST_PATHS {
            paths.sort_by_cached_key(|&path| {
                let window_frequency =
                    |bridge: Bridge| self.window_frequency(bridge.entity).ilog2();
                let rarest = if path.is_within() {
                    None
                } else {
                    self.bridges(head, tail, path).map(window_frequency).min()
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

    /// The pair's window, if its only path is a single window.
    pub fn sole_window(&self) -> Option<WindowId> {
        match self.paths[..] {
            [only] if only.is_within() => Some(only.head),
            _ => None,
        }
    }

    /// The head's and the tail's window of each path, with repeats.
    pub fn windows(&self) -> impl Iterator<Item = WindowId> {
        self.paths.iter().flat_map(|path| [path.head, path.tail])
    }
}
