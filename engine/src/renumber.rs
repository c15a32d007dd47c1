//! Translates the ids inside a value. An id is a position in one job's list of entities, documents
//! or windows, so it must change when the value goes into a cache or to another cluster task.

use crate::corpus::{Document, DocumentId, EntityId, Mention, Topic, Triple, WindowId};
use crate::plan::{Pair, Path, Window};
use crate::reading::ReadPair;
use crate::rules::{Derivation, Fact, PremiseSource};
use crate::scored_triple::{Citation, ScoredTriple};

/// Maps each old id to a new one.
pub trait Numbering {
    fn entity(&mut self, entity: EntityId) -> EntityId;

    fn document(&mut self, document: DocumentId) -> DocumentId {
        document
    }

    fn window(&mut self, window: WindowId) -> WindowId {
        window
    }
}

pub trait Renumber {
    fn renumber(&mut self, new: &mut impl Numbering);
}

/// Implements [`Renumber`] for structs, given the fields that hold ids.
#[macro_export]
macro_rules! renumber_fields {
    ($($name:ty { $($field:tt),* })*) => {$(
        impl $crate::renumber::Renumber for $name {
            fn renumber(&mut self, _new: &mut impl $crate::renumber::Numbering) {
                $($crate::renumber::Renumber::renumber(&mut self.$field, _new);)*
            }
        }
    )*};
}

renumber_fields! {
    Document { mentions, topic }
    Mention { entity }
    Topic { entity }
    Triple { head, tail }
    Path { head, tail }
    Pair { head, tail, paths }
    ReadPair { head, tail }
    Window { document, topic, entities }
    Citation { document, bridge }
    ScoredTriple { triple, evidence }
    Derivation { premises }
    Fact { triple, derivations }
}

impl Renumber for EntityId {
    fn renumber(&mut self, new: &mut impl Numbering) {
        *self = new.entity(*self);
    }
}

impl Renumber for DocumentId {
    fn renumber(&mut self, new: &mut impl Numbering) {
        *self = new.document(*self);
    }
}

impl Renumber for WindowId {
    fn renumber(&mut self, new: &mut impl Numbering) {
        *self = new.window(*self);
    }
}

impl Renumber for PremiseSource {
    fn renumber(&mut self, new: &mut impl Numbering) {
        if let Self::Known(triple) = self {
            triple.renumber(new);
        }
    }
}

impl<T: Renumber> Renumber for Option<T> {
    fn renumber(&mut self, new: &mut impl Numbering) {
        self.iter_mut().for_each(|item| item.renumber(new));
    }
}

impl<T: Renumber> Renumber for Vec<T> {
    fn renumber(&mut self, new: &mut impl Numbering) {
        self.iter_mut().for_each(|item| item.renumber(new));
    }
}

/// Maps each id to its position in a sorted list of entities, or of documents.
pub(crate) struct Ranks<'a>(pub &'a [EntityId], pub &'a [DocumentId]);

impl Numbering for Ranks<'_> {
    fn entity(&mut self, entity: EntityId) -> EntityId {
        EntityId::new(self.0.partition_point(|&other| other < entity))
    }

    fn document(&mut self, document: DocumentId) -> DocumentId {
        DocumentId::new(self.1.partition_point(|&other| other < document))
    }
}

/// Maps each position in these lists to the id at that position. It is the inverse of `Ranks`.
#[derive(Default)]
pub struct IdLists {
    pub entities: Vec<EntityId>,
    pub documents: Vec<DocumentId>,
    pub windows: Vec<WindowId>,
}

impl Numbering for &IdLists {
    fn entity(&mut self, entity: EntityId) -> EntityId {
        self.entities[entity.index()]
    }

    fn document(&mut self, document: DocumentId) -> DocumentId {
        self.documents[document.index()]
    }

    fn window(&mut self, window: WindowId) -> WindowId {
        self.windows[window.index()]
    }
}
