//! Translates ids between tasks.
//!
//! Ids mean something only within one task's [`Scope`], so each frame of messages has a table of what
//! its ids stand for. The receiver merges all tables, and numbers their contents in the order that one
//! process would. Ties are then broken alike, and floats are added in the same order.

use crate::scope::{Profile, Scope, TextKey};
use crate::task::Task;
use crate::wire::WireTerm;
use oxigraph::model::Term;
use relweave_engine::corpus::{DocumentId, EntityId, WindowId};
use relweave_engine::plan::{Window, WindowIndex};
use relweave_engine::renumber::{IdLists, Numbering, Renumber};
use relweave_plugin::stages::kind;
use serde::{Deserialize, Serialize};

pub type IndexSet<T> = indexmap::IndexSet<T, rustc_hash::FxBuildHasher>;

/// The sender's ids that a frame uses. In the frame, each is replaced by its position here.
#[derive(Default)]
pub struct UsedIds(IndexSet<EntityId>, IndexSet<DocumentId>, IndexSet<WindowId>);

impl Numbering for UsedIds {
    fn entity(&mut self, entity: EntityId) -> EntityId {
        EntityId::new(self.0.insert_full(entity).0)
    }

    fn document(&mut self, document: DocumentId) -> DocumentId {
        DocumentId::new(self.1.insert_full(document).0)
    }

    fn window(&mut self, window: WindowId) -> WindowId {
        WindowId::new(self.2.insert_full(window).0)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Table {
    entities: Vec<(WireTerm, Option<Profile>)>,
    texts: Vec<TextKey>,
    /// Each with its position among the windows of its own part.
    windows: Vec<(usize, Window)>,
}

impl Table {
    pub fn new(scope: &Scope, mut used: UsedIds, with_tokens: bool) -> Self {
        let mut table = Self::default();
        for id in std::mem::take(&mut used.2) {
            let mut window = scope.index.window(id).clone();
            if !with_tokens {
                (window.tokens, window.roles) = Default::default();
            }
            window.renumber(&mut used);
            table.windows.push((scope.window_ranks[id.index()], window));
        }
        for at in used.0.iter().map(|entity| entity.index()) {
            let term = scope.terms[at].clone().into();
            table.entities.push((term, scope.profiles[at].clone()));
        }
        let key = |text: &DocumentId| scope.texts[text.index()].clone();
        table.texts = used.1.iter().map(key).collect();
        table
    }

    fn window_keys(&self) -> impl Iterator<Item = (&TextKey, usize)> {
        let windows = self.windows.iter();
        windows.map(|(rank, window)| (&self.texts[window.document.index()], *rank))
    }

    /// One scope for the contents of all tables, and for each table the new ids of its contents.
    pub fn merge(task: &Task, tables: &[Self]) -> (Scope, Vec<IdLists>) {
        let entities = tables.iter().flat_map(|table| &table.entities);
        let mut terms = IndexSet::from_iter(entities.map(|(term, _)| term));
        let mut texts = IndexSet::from_iter(tables.iter().flat_map(|table| &table.texts));
        let mut keys = IndexSet::from_iter(tables.iter().flat_map(Self::window_keys));
        terms.sort_by_cached_key(|&term| Term::from(term.clone()).to_string());
        texts.sort_unstable();
        keys.sort_unstable();

        let mut scope = Scope::new(task, terms.iter().map(|&t| t.clone().into()).collect());
        let mut windows: Vec<Option<Window>> = vec![None; keys.len()];
        let mut all_ids = Vec::new();
        for table in tables {
            let mut ids = IdLists::default();
            // Everything is in its set already, so `insert_full` only finds its position.
            for (term, profile) in &table.entities {
                let at = terms.insert_full(term).0;
                scope.profiles[at] = scope.profiles[at].take().or_else(|| profile.clone());
                ids.entities.push(EntityId::new(at));
            }
            let text_id = |key| DocumentId::new(texts.insert_full(key).0);
            ids.documents = table.texts.iter().map(text_id).collect();
            for (key, (_, window)) in table.window_keys().zip(&table.windows) {
                let at = keys.insert_full(key).0;
                if windows[at].is_none() || !window.tokens.is_empty() {
                    windows[at].insert(window.clone()).renumber(&mut &ids);
                }
                ids.windows.push(WindowId::new(at));
            }
            all_ids.push(ids);
        }
        let kinds = Vec::from_iter(scope.terms.iter().map(kind));
        let frequency = |profile: &Option<Profile>| profile.as_ref().map_or(0, |p| p.windows);
        scope.index = WindowIndex::new(windows.into_iter().flatten().collect(), &kinds)
            .with_window_frequencies(scope.profiles.iter().map(frequency).collect());
        scope.texts = texts.into_iter().cloned().collect();
        scope.window_ranks = keys.into_iter().map(|(_, rank)| rank).collect();
        (scope, all_ids)
    }
}
