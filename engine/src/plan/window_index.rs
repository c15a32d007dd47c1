//! The index of windows that planning searches.

use super::window::Window;
use crate::corpus::{EntityId, EntityKind, WindowId};
use std::cmp::Reverse;
use std::sync::OnceLock;

/// The windows of a job, and for each entity its *homes*: the windows that mention it.
pub struct WindowIndex {
    windows: Vec<Window>,
    kinds: Vec<EntityKind>,
    /// Those with the most mentions first.
    homes: Vec<Vec<WindowId>>,
    spreads: Vec<usize>,
    /// For each window. They are worked out when they are first needed.
    pub(super) ties: Vec<OnceLock<Vec<WindowId>>>,
}

impl WindowIndex {
    /// `windows` are in the order of their documents.
    pub fn new(windows: Vec<Window>, kinds: &[EntityKind]) -> Self {
        let mut homes = vec![Vec::new(); kinds.len()];
        for (index, window) in windows.iter().enumerate() {
            for entity in &window.entities {
                homes[entity.index()].push(WindowId::new(index));
            }
        }
        let mut window_index = Self {
            ties: vec![OnceLock::new(); windows.len()],
            windows,
            kinds: kinds.to_vec(),
            spreads: homes.iter().map(Vec::len).collect(),
            homes: Vec::new(),
        };
        for (entity, homes) in homes.iter_mut().enumerate() {
            homes.sort_by_cached_key(|&home| {
                Reverse(window_index.mentions(home, EntityId::new(entity)))
            });
        }
        window_index.homes = homes;
        window_index
    }

    /// For a window index that has only some windows of a corpus: each entity's homes in all of it.
    pub fn with_spreads(self, spreads: Vec<usize>) -> Self {
        Self { spreads, ..self }
    }

    /// The window index of some windows, which are in order. Its entities are numbered anew, and come with it.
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

    /// How many homes an entity has in the whole corpus.
    pub fn spread(&self, entity: EntityId) -> usize {
        self.spreads[entity.index()]
    }

    pub fn kind(&self, entity: EntityId) -> EntityKind {
        self.kinds[entity.index()]
    }

    pub(super) fn holds(&self, window: WindowId, entity: EntityId) -> bool {
        self.window(window).slot(entity).is_some()
    }

    pub(super) fn mentions(&self, window: WindowId, entity: EntityId) -> usize {
        let window = self.window(window);
        window
            .slot(entity)
            .map_or(0, |slot| window.markers_of(slot).count())
    }
}
