//! How a spelling in the index differs from the label that it was made from.

use super::legal_forms::LegalForm;

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// The label itself, or a form of it that loses nothing.
    None,
    /// "Orlex Motor" for "Orlex Motor Corp.".
    NoLegalForm(LegalForm),
    /// "Orlex" for "Orlex Motor Corp.", or "Voss" for "The Ida Voss Company".
    ShortCompany(LegalForm),
    /// "Orlex" for "Orlex Instruments Corp.", where the word may well be a name of its own.
    FirstWordOfCompany,
    /// "US Navy" for "United States Navy", or the reverse.
    Abbreviation,
    Person(PersonChange),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PersonChange {
    /// How many words were moved to the front from after the label's comma.
    pub moved_words: usize,
    /// The middle initial that was left out.
    pub initial: Option<String>,
    /// Whether so much was left out that it could easily be someone else's name.
    pub is_doubtful: bool,
}

impl Change {
    /// Whether the spelling is a variant, and not a reliable form.
    pub fn is_guess(&self) -> bool {
        match self {
            Self::None => false,
            Self::NoLegalForm(form) => form.is_part_of_name || form.is_ambiguous,
            _ => true,
        }
    }

    /// The middle initial that was left out.
    pub fn initial(&self) -> Option<&str> {
        match self {
            Self::Person(change) => change.initial.as_deref(),
            _ => None,
        }
    }
}
