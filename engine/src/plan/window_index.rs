//! The index of windows that planning searches.

use super::window::Window;
use crate::corpus::{EntityId, EntityKind, WindowId};
use std::cmp::Reverse;
use std::sync::OnceLock;

/// The windows of a job, and an inverted index from each entity to the windows that mention it.
pub struct WindowIndex {
    windows: Vec<Window>,
    kinds: Vec<EntityKind>,
    /// For each entity, its windows, with those that mention it most often first.
    postings: Vec<Vec<WindowId>>,
    window_frequencies: Vec<usize>,
    /// For each window, the windows that are tied to it. They are computed when first needed.
    pub(super) ties: Vec<OnceLock<Vec<WindowId>>>,
}

impl WindowIndex {
    /// `windows` must be ordered by document. `kinds` has the kind of each entity.
    pub fn new(windows: Vec<Window>, kinds: &[EntityKind]) -> Self {
        let mut postings = vec![Vec::new(); kinds.len()];
        for (index, window) in windows.iter().enumerate() {
            for entity in &window.entities {
                postings[entity.index()].push(WindowId::new(index));
            }
        }
        let mut window_index = Self {
            ties: vec![OnceLock::new(); windows.len()],
            windows,
            kinds: kinds.to_vec(),
            window_frequencies: postings.iter().map(Vec::len).collect(),
            postings: Vec::new(),
        };
        for (entity, postings) in postings.iter_mut().enumerate() {
            postings.sort_by_cached_key(|&window| {
                Reverse(window_index.mentions(window, EntityId::new(entity)))
            });
        }
        window_index.postings = postings;
        window_index
    }

    /// Sets each entity's window frequency in the whole corpus, for an index that holds only a part
    /// of it.
    pub fn with_window_frequencies(self, window_frequencies: Vec<usize>) -> Self {
        Self {
            window_frequencies,
            ..self
        }
    }

    /// An index of only these windows, which must be in ascending order. Its entities are
    /// renumbered, and the returned list has the old number of each.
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

    /// The number of entities.
    pub fn entities(&self) -> usize {
        self.kinds.len()
    }

    pub fn windows(&self) -> &[Window] {
        &self.windows
    }

    pub fn window(&self, id: WindowId) -> &Window {
        &self.windows[id.index()]
    }

    /// The windows that mention an entity, with those that mention it most often first.
    pub fn postings(&self, entity: EntityId) -> &[WindowId] {
        &self.postings[entity.index()]
    }

    /// How many windows of the whole corpus mention an entity.
    pub fn window_frequency(&self, entity: EntityId) -> usize {
        self.window_frequencies[entity.index()]
    }

    pub fn kind(&self, entity: EntityId) -> EntityKind {
        self.kinds[entity.index()]
    }

    pub(super) fn has_entity(&self, window: WindowId, entity: EntityId) -> bool {
        self.window(window).slot(entity).is_some()
    }

    /// How often a window mentions an entity.
    pub(super) fn mentions(&self, window: WindowId, entity: EntityId) -> usize {
        let window = self.window(window);
        window
            .slot(entity)
            .map_or(0, |slot| window.markers_of(slot).count())
    }
}
