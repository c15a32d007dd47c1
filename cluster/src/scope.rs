//! What one task knows of the entities, documents and windows of the whole job, and who owns them.
//!
//! A task numbers those that it has heard of in the order that one process would. So ties break alike
//! and floats are added in the same order.

use super::Task;
use super::numbering::{Tabling, united};
use super::spelling::SentTerm;
use oxigraph::model::Term;
use relweave_engine::corpus::{DocumentId, EntityId, RelationId, WindowId};
use relweave_engine::plan::{Window, WindowIndex};
use relweave_engine::renumber::{Listed, Renumber};
use relweave_plugin::stages::kind;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// What the whole input says of an entity. Once a task has it, it goes wherever the entity does.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Profile {
    pub homes: usize,
    /// The user's triples of the model's relations that it is in.
    pub triples: usize,
    /// The relations of those of which it is the head.
    pub valued: BTreeSet<RelationId>,
    pub numeric: bool,
    /// Empty unless a domain or range makes them matter.
    pub types: Vec<SentTerm>,
}

/// One text of a document.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DocumentKey {
    pub iri: String,
    pub part: usize,
    /// Among its part's texts.
    pub rank: usize,
}

/// How much of a window is sent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Outline,
    /// With its tokens.
    Whole,
}

/// What the ids in a parcel stand for.
#[derive(Serialize, Deserialize)]
pub struct Table {
    entities: Vec<(SentTerm, Option<Profile>)>,
    documents: Vec<DocumentKey>,
    /// Each with its rank among its part's.
    windows: Vec<(usize, Window)>,
}

pub struct Scope {
    pub terms: Vec<Term>,
    pub profiles: Vec<Option<Profile>>,
    pub documents: Vec<DocumentKey>,
    pub window_index: WindowIndex,
    /// Each window's rank among its part's.
    ranks: Vec<usize>,
    /// Each entity's part.
    owners: Vec<usize>,
    pub parts: usize,
    split_above: usize,
}

impl Scope {
    pub fn of_entities(task: &Task, terms: Vec<Term>) -> Self {
        Self::of_documents(task, terms, Vec::new(), WindowIndex::new(Vec::new(), &[]))
    }

    /// `window index` has all the windows of the task's part, and no others.
    pub fn of_documents(
        task: &Task,
        terms: Vec<Term>,
        documents: Vec<DocumentKey>,
        window_index: WindowIndex,
    ) -> Self {
        Self {
            profiles: vec![None; terms.len()],
            owners: terms
                .iter()
                .map(|term| task.part_of(term.as_ref()))
                .collect(),
            ranks: (0..window_index.windows().len()).collect(),
            terms,
            documents,
            window_index,
            parts: task.parts,
            split_above: task.split_above,
        }
    }

    /// The scope of all that some tables have, and for each the ids that its own become.
    pub fn uniting(task: &Task, tables: Vec<Table>) -> (Self, Vec<Listed>) {
        let terms = tables
            .iter()
            .map(|table| table.entities.iter().map(|(term, _)| &term.0));
        let (terms, entities) = united(terms, |term| term.to_string());
        let (keys, documents) = united(tables.iter().map(|table| table.documents.iter()), |&key| {
            key
        });
        let windows = tables.iter().zip(&documents).map(|(table, documents)| {
            table
                .windows
                .iter()
                .map(|(rank, window)| (documents[window.document.index()], *rank))
        });
        let (ranks, windows) = united(windows, |&key| key);
        let lists = entities.into_iter().zip(documents).zip(windows);
        let ids: Vec<Listed> = lists
            .map(|((entities, documents), windows)| Listed {
                entities: entities.into_iter().map(EntityId::new).collect(),
                documents: documents.into_iter().map(DocumentId::new).collect(),
                windows: windows.into_iter().map(WindowId::new).collect(),
            })
            .collect();
        let mut scope = Self {
            documents: keys.into_iter().cloned().collect(),
            ranks: ranks.into_iter().map(|(_, rank)| rank).collect(),
            ..Self::of_entities(task, terms.into_iter().cloned().collect())
        };
        scope.fill(tables, &ids);
        (scope, ids)
    }

    /// Takes the most that any table has of each entity and window.
    fn fill(&mut self, tables: Vec<Table>, ids: &[Listed]) {
        let mut windows: Vec<Option<Window>> = vec![None; self.ranks.len()];
        for (table, mut ids) in tables.into_iter().zip(ids) {
            for ((_, profile), id) in table.entities.into_iter().zip(&ids.entities) {
                let known = &mut self.profiles[id.index()];
                *known = known.take().or(profile);
            }
            for ((_, mut window), id) in table.windows.into_iter().zip(&ids.windows) {
                let known = &mut windows[id.index()];
                if known
                    .as_ref()
                    .is_none_or(|known| known.tokens.len() < window.tokens.len())
                {
                    window.renumber(&mut ids);
                    *known = Some(window);
                }
            }
        }
        let kinds: Vec<_> = self.terms.iter().map(kind).collect();
        let spreads = self
            .profiles
            .iter()
            .map(|profile| profile.as_ref().map_or(0, |profile| profile.homes));
        self.window_index = WindowIndex::new(windows.into_iter().flatten().collect(), &kinds)
            .with_window_frequencies(spreads.collect());
    }

    pub fn table(&self, mut tabling: Tabling, detail: Detail) -> Table {
        let ids = std::mem::take(&mut tabling.windows);
        let window = |id: WindowId| {
            let mut window = in_detail(self.window_index.window(id), detail);
            window.renumber(&mut tabling);
            (self.ranks[id.index()], window)
        };
        let windows = ids.into_items().into_iter().map(window).collect();
        let entity = |id: EntityId| {
            (
                SentTerm(self.term(id).clone()),
                self.profiles[id.index()].clone(),
            )
        };
        let document = |id: DocumentId| self.documents[id.index()].clone();
        Table {
            entities: tabling
                .entities
                .into_items()
                .into_iter()
                .map(entity)
                .collect(),
            documents: tabling
                .documents
                .into_items()
                .into_iter()
                .map(document)
                .collect(),
            windows,
        }
    }

    pub fn entities(&self) -> impl Iterator<Item = EntityId> + use<> {
        (0..self.terms.len()).map(EntityId::new)
    }

    pub fn windows(&self) -> impl Iterator<Item = WindowId> + use<> {
        (0..self.ranks.len()).map(WindowId::new)
    }

    /// Each entity with each relation for which the user's graph gives it a value.
    pub fn valued(&self) -> impl Iterator<Item = (EntityId, RelationId)> {
        let profiles = self.entities().zip(&self.profiles);
        profiles.flat_map(|(entity, profile)| {
            let relations = profile.iter().flat_map(|profile| &profile.valued);
            relations.map(move |&relation| (entity, relation))
        })
    }

    pub fn term(&self, entity: EntityId) -> &Term {
        &self.terms[entity.index()]
    }

    pub fn owner_of_entity(&self, entity: EntityId) -> usize {
        self.owners[entity.index()]
    }

    pub fn owner_of_document(&self, document: DocumentId) -> usize {
        self.documents[document.index()].part
    }

    pub fn owner_of_window(&self, window: WindowId) -> usize {
        self.owner_of_document(self.window_index.window(window).document)
    }

    /// Whether its pairs are too many for one part.
    pub fn is_split(&self, entity: EntityId) -> bool {
        let profile = self.profiles[entity.index()].as_ref();
        profile.is_some_and(|profile| profile.homes + profile.triples > self.split_above)
    }

    /// The head's, or else the tail's, unless they are split. It needs their profiles.
    pub fn owner_of_pair(&self, head: EntityId, tail: EntityId) -> usize {
        match [head, tail].into_iter().find(|&end| !self.is_split(end)) {
            Some(whole) => self.owner_of_entity(whole),
            None => self.owner_of_question(head, tail),
        }
    }

    /// Where the paths of an asked pair are searched.
    pub fn owner_of_question(&self, head: EntityId, tail: EntityId) -> usize {
        (self.owner_of_entity(head) + self.owner_of_entity(tail)) % self.parts
    }
}

fn in_detail(window: &Window, detail: Detail) -> Window {
    fn kept<T: Clone>(items: &[T], wanted: bool) -> Vec<T> {
        if wanted { items.to_vec() } else { Vec::new() }
    }
    Window {
        tokens: kept(&window.tokens, detail == Detail::Whole),
        roles: kept(&window.roles, detail == Detail::Whole),
        markers: window.markers.clone(),
        entities: window.entities.clone(),
        sentences: window.sentences.clone(),
        ..*window
    }
}
