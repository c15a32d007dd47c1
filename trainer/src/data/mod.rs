//! Labelled articles, and the samples that training makes of them.

pub mod denial;
pub mod docred;
mod sample;
mod splits;
mod variation;

pub use sample::{Sample, Target};
pub use splits::{Sources, Splits};
pub use variation::Variation;

use relweave_engine::corpus::{ByteSpan, EntityId, EntityKind, Mention, Triple};

/// A text with entities of its own, numbered from zero.
#[derive(Clone)]
pub struct Article {
    pub text: String,
    pub sentences: Vec<ByteSpan>,
    pub mentions: Vec<Mention>,
    pub entities: Vec<Entity>,
    pub labels: Vec<Label>,
    /// Heads and tails that the loss leaves out.
    pub unjudged: Vec<[EntityId; 2]>,
    /// Many true facts have no label.
    pub sparse: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Entity {
    /// Its longest mention.
    pub name: String,
    pub class: Option<Class>,
}

impl Entity {
    /// Whether the same name in another article is likely to be the same entity.
    pub fn is_distinctive(&self) -> bool {
        match self.class {
            Some(Class::Time | Class::Number) => false,
            Some(Class::Person) => self.name.contains(' '),
            _ => true,
        }
    }

    pub fn kind(&self) -> EntityKind {
        match self.class {
            Some(Class::Time) => EntityKind::Date,
            Some(Class::Number) => EntityKind::Number,
            _ => EntityKind::Named,
        }
    }
}

/// An entity's type. It is a target in training and never an input, since users' graphs lack it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Class {
    Person,
    Organisation,
    Place,
    Time,
    Number,
    Other,
}

impl Class {
    pub const COUNT: usize = Self::Other as usize + 1;
}

#[derive(Clone)]
pub struct Label {
    pub triple: Triple,
    /// Below 1 where a model gave the label.
    pub probability: f32,
    /// Positions in [`Article::sentences`].
    pub evidence: Vec<usize>,
}
