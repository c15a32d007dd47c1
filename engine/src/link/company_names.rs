//! The shorter names by which people call a company whose label has a legal form.

use super::change::Change;
use super::legal_forms::LegalForm;
use super::lexicon::{COMPANY_DESCRIPTORS, FUNCTION_WORDS, MODIFIERS, TITLES, is_nationality};
use super::words::{Case, Word};

/// Words that start a company's name and are not its founder's given name.
const NOT_GIVEN_NAMES: &str = "federal first imperial international national royal standard united";

/// `words` are those of `name`. The result is empty if the name has no legal form.
pub fn company_names(name: &str, words: &[Word]) -> Vec<(String, Change)> {
    let Some((form, end)) = LegalForm::ending(name, words) else {
        return Vec::new();
    };
    let own = match &words[..end] {
        [article, rest @ ..] if article.is_in("the") => rest,
        all => all,
    };
    let Some(first) = own.first() else {
        return Vec::new();
    };
    let text =
        |words: &[Word]| name[words[0].span.start..words[words.len() - 1].span.end].to_owned();
    let mut names = vec![(text(own), Change::NoLegalForm(form))];
    // A register writes every name in capitals, so "NIKE INC" need not be an acronym.
    if let [word] = own
        && word.folded.len() == 4
        && word.folded.is_ascii()
        && words
            .iter()
            .all(|word| word.case == Case::Upper && !word.is_dotted)
    {
        let capitalised = word.folded[..1].to_uppercase() + &word.folded[1..];
        names.push((capitalised, Change::NoLegalForm(form)));
    }
    let mut short = own;
    while let [rest @ .., last] = short
        && last.is_in(COMPANY_DESCRIPTORS)
        && rest.iter().any(can_stand_alone)
    {
        short = rest;
        names.push((text(short), Change::ShortCompany(form)));
    }
    if short.len() > 1 && can_stand_alone(first) {
        names.push((text(&own[..1]), Change::FirstWordOfCompany));
    }
    // Companies that are called "Company" are often named after a founder, and go by the surname.
    if let [given, surname] = short
        && form.is_company()
        && can_stand_alone(given)
        && !(given.is_in(NOT_GIVEN_NAMES) || is_nationality(given))
        && name[given.span.end..surname.span.start].trim().is_empty()
        && can_stand_alone(surname)
    {
        names.push((text(&short[1..]), Change::ShortCompany(form)));
    }
    names
}

fn can_stand_alone(word: &Word) -> bool {
    word.is_capitalised()
        && word.folded.chars().count() > 2
        && ![FUNCTION_WORDS, MODIFIERS, TITLES]
            .iter()
            .any(|list| word.is_in(list))
}
