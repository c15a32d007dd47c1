//! Retrieval of reasoning paths.
//!
//! A *path* for a pair is a window that mentions both entities or, where there is none, a window
//! with the head and a window with the tail that share a *bridge*: a third, named entity.

use super::window::{Slot, Window};
use crate::corpus::{DocumentId, EntityId, EntityKind, WindowId};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::sync::OnceLock;

/// The paper's limit on the paths of one pair.
pub const MOST_PATHS: usize = 16;

/// The windows of one entity that a search looks at. It bounds the work at hubs.
pub const MOST_HOMES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

/// The windows of a job, and for each entity its *homes*: the windows that mention it.
pub struct Atlas {
    windows: Vec<Window>,
    kinds: Vec<EntityKind>,
    /// Those with the most mentions first.
    homes: Vec<Vec<WindowId>>,
    /// For each window. These two are worked out when they are first needed.
    pub(super) ties: Vec<OnceLock<Vec<WindowId>>>,
    pub(super) word_weights: OnceLock<FxHashMap<u32, f32>>,
}

impl Atlas {
    /// `windows` are in the order of their documents.
    pub fn new(windows: Vec<Window>, kinds: &[EntityKind]) -> Self {
        let mut homes = vec![Vec::new(); kinds.len()];
        for (index, window) in windows.iter().enumerate() {
            for entity in &window.entities {
                homes[entity.index()].push(WindowId::new(index));
            }
        }
        let mut atlas = Self {
            ties: vec![OnceLock::new(); windows.len()],
            word_weights: OnceLock::new(),
            windows,
            kinds: kinds.to_vec(),
            homes: Vec::new(),
        };
        for (entity, homes) in homes.iter_mut().enumerate() {
            homes.sort_by_cached_key(|&home| Reverse(atlas.mentions(home, EntityId::new(entity))));
        }
        atlas.homes = homes;
        atlas
    }

    /// The atlas of some windows, which are in order. Its entities are numbered anew, and come with it.
    pub fn part(&self, windows: &[WindowId]) -> (Self, Vec<EntityId>) {
        let mut windows: Vec<Window> = windows.iter().map(|&id| self.window(id).clone()).collect();
        let mut entities: Vec<EntityId> = windows
            .iter()
            .flat_map(|window| window.entities.clone())
            .collect();
        entities.sort_unstable();
        entities.dedup();
        let renumbered = |entity| entities.binary_search(&entity).ok().map(EntityId::new);
        for window in &mut windows {
            window.topic = window.topic.and_then(renumbered);
            window.entities = window
                .entities
                .iter()
                .copied()
                .filter_map(renumbered)
                .collect();
        }
        let kinds: Vec<EntityKind> = entities.iter().map(|&entity| self.kind(entity)).collect();
        (Self::new(windows, &kinds), entities)
    }

    pub fn entities(&self) -> usize {
        self.kinds.len()
    }

    pub fn windows(&self) -> &[Window] {
        &self.windows
    }

    pub fn window(&self, id: WindowId) -> &Window {
        &self.windows[id.index()]
    }

    pub fn homes(&self, entity: EntityId) -> &[WindowId] {
        &self.homes[entity.index()]
    }

    pub fn kind(&self, entity: EntityId) -> EntityKind {
        self.kinds[entity.index()]
    }

    fn holds(&self, window: WindowId, entity: EntityId) -> bool {
        self.window(window).slot(entity).is_some()
    }

    fn mentions(&self, window: WindowId, entity: EntityId) -> usize {
        let window = self.window(window);
        window
            .slot(entity)
            .map_or(0, |slot| window.markers_of(slot).count())
    }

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
        let from_head = self.homes(head).len() <= self.homes(tail).len();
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
        let homes = self.homes(entity);
        let bridges = if homes.len() > MOST_HOMES {
            &self.window(near).entities[..]
        } else {
            &[]
        };
        let joined = bridges
            .iter()
            .map(|&bridge| self.homes(bridge))
            .filter(|homes| homes.len() <= MOST_HOMES);
        let joined = joined
            .flatten()
            .filter(move |&&far| self.holds(far, entity));
        homes.iter().take(MOST_HOMES).chain(joined).copied()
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

    fn homes_in(&self, document: DocumentId, entity: EntityId) -> Vec<WindowId> {
        let first = self
            .windows
            .partition_point(|window| window.document < document);
        let last = self
            .windows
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
                let spread = |bridge: Bridge| self.homes(bridge.entity).len().ilog2();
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
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pair {
    pub head: EntityId,
    pub tail: EntityId,
    pub paths: Vec<Path>,
}
