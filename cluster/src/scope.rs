//! What one task knows of the entities, texts and windows of the job, and which part owns each.

use crate::task::Task;
use crate::wire::WireQuad;
use oxigraph::model::Term;
use relweave_engine::corpus::{DocumentId, EntityId, RelationId, WindowId};
use relweave_engine::plan::WindowIndex;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};

/// What the whole input says of an entity. Once a task has it, it is sent along with the entity.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Profile {
    /// How many windows mention it.
    pub windows: usize,
    /// How many known triples it is in, and the relations of those whose head it is.
    pub triples: usize,
    pub relations: BTreeSet<RelationId>,
    /// Whether some text mentions it with a digit.
    pub is_numeric: bool,
    /// What readers have declared for `Role::FactEntity`.
    pub quads: Vec<WireQuad>,
}

/// Identifies a text in the whole job. Keys sort as the texts of one process do.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TextKey {
    pub document: String,
    pub part: usize,
    /// Its position among the texts of its part.
    pub rank: usize,
}

/// The lists that a task's ids are positions in.
pub struct Scope {
    pub terms: Vec<Term>,
    pub profiles: Vec<Option<Profile>>,
    pub texts: Vec<TextKey>,
    pub index: WindowIndex,
    /// Each window's position among the windows of its own part.
    pub window_ranks: Vec<usize>,
    entity_owners: Vec<usize>,
    pub part: usize,
    pub parts: usize,
    split_above: usize,
}

impl Scope {
    /// A scope with entities only.
    pub fn new(task: &Task, terms: Vec<Term>) -> Self {
        let owner = |term| (hashed(term) % task.parts as u64) as usize;
        Self {
            profiles: vec![None; terms.len()],
            entity_owners: terms.iter().map(owner).collect(),
            terms,
            texts: Vec::new(),
            index: WindowIndex::new(Vec::new(), &[]),
            window_ranks: Vec::new(),
            part: task.part,
            parts: task.parts,
            split_above: task.split_above,
        }
    }

    pub fn entities(&self) -> impl Iterator<Item = EntityId> + use<> {
        (0..self.terms.len()).map(EntityId::new)
    }

    /// The entities whose profiles the task has.
    pub fn profiled(&self) -> impl Iterator<Item = (EntityId, &Profile)> {
        let all = self.entities().zip(&self.profiles);
        all.filter_map(|(entity, profile)| Some((entity, profile.as_ref()?)))
    }

    /// Whether an entity has too many pairs for one part. Its profile must be known.
    pub fn is_split(&self, entity: EntityId) -> bool {
        let profile = self.profiles[entity.index()].as_ref();
        profile.is_some_and(|profile| profile.windows + profile.triples > self.split_above)
    }

    pub fn owner(&self, of: impl Into<Address>) -> usize {
        match of.into() {
            Address::Part(part) => part,
            Address::Hash(hash) => (hash % self.parts as u64) as usize,
            Address::Entity(entity) => self.entity_owners[entity.index()],
            Address::Text(text) => self.texts[text.index()].part,
            Address::Window(window) => self.owner(self.index.window(window).document),
            Address::Pair((head, _)) if !self.is_split(head) => self.owner(head),
            Address::Pair((_, tail)) if !self.is_split(tail) => self.owner(tail),
            Address::Pair((head, tail)) => self.searcher(head, tail),
        }
    }

    pub fn owns(&self, item: impl Into<Address>) -> bool {
        self.owner(item) == self.part
    }

    /// The part that searches the paths of an asked pair. Unlike its owner, it depends on no profile.
    pub fn searcher(&self, head: EntityId, tail: EntityId) -> usize {
        (self.owner(head) + self.owner(tail)) % self.parts
    }
}

/// Defines [`Address`], with a conversion from the content of each variant.
macro_rules! addresses {
    ($($variant:ident($type:ty)),+) => {
        /// A part, or something that a part owns.
        #[derive(Clone, Copy)]
        pub enum Address { $($variant($type)),+ }
        $(impl From<$type> for Address {
            fn from(value: $type) -> Self { Self::$variant(value) }
        })+
    };
}

addresses! { Part(usize), Hash(u64), Entity(EntityId), Text(DocumentId), Window(WindowId), Pair((EntityId, EntityId)) }

/// The address of a node of the graph, or of any other value that is placed by its hash.
pub fn hashed(key: &impl Hash) -> u64 {
    FxBuildHasher.hash_one(key)
}
