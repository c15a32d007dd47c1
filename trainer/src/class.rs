//! The types of entity that DocRED distinguishes.

use relweave_engine::corpus::EntityKind;

/// An entity's type. The network learns to predict it as an auxiliary task. It is never an input,
/// because users' graphs lack it.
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

    pub fn kind(self) -> EntityKind {
        match self {
            Self::Time => EntityKind::Date,
            Self::Number => EntityKind::Number,
            _ => EntityKind::Named,
        }
    }
}
