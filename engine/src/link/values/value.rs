//! What a date or number in a text stands for.

use crate::corpus::EntityKind;

/// A date or number, in the canonical lexical form of its XML Schema type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Date(String),
    YearMonth(String),
    Year(String),
    Decimal(String),
    /// A decimal with its unit: a symbol such as `km` or `%`, an ISO 4217 code, or the sign of a
    /// currency that the text leaves open, such as `$`.
    Amount(String, &'static str),
}

impl Value {
    pub fn kind(&self) -> EntityKind {
        if matches!(self, Self::Decimal(_) | Self::Amount(..)) {
            EntityKind::Number
        } else {
            EntityKind::Date
        }
    }
}
