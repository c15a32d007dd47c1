//! Tells English, the one language that a model reads, from the others.

use oxigraph::model::Literal;

/// A literal without a language is taken as English.
pub fn is_english(literal: &Literal) -> bool {
    literal.language().is_none_or(is_english_tag)
}

pub fn is_english_tag(tag: &str) -> bool {
    let language = tag.split(['-', '_', ' ']).next().unwrap_or(tag);
    ["en", "eng", "english", "und", "mul"]
        .iter()
        .any(|known| language.eq_ignore_ascii_case(known))
}
