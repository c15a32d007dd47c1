//! Lists the ways in which a text may write a label.

use super::change::Change;
use super::company_names::company_names;
use super::lexicon::TITLES;
use super::person_names::person_names;
use super::words::{Word, is_listed, words};

/// Each entry has names for one thing that texts abbreviate without explanation, longest first.
const WELL_KNOWN: [&[&str]; 6] = [
    &[
        "United States of America",
        "United States",
        "U.S.A.",
        "USA",
        "U.S.",
        "US",
    ],
    &["United Kingdom", "U.K.", "UK"],
    &["United Nations", "U.N.", "UN"],
    &["United Arab Emirates", "U.A.E.", "UAE"],
    &["European Union", "E.U.", "EU"],
    &["Soviet Union", "U.S.S.R.", "USSR"],
];

/// A form or a variant of a label.
pub struct Form {
    pub text: String,
    /// The words that a text must have. They may be transliterated where `text` is not.
    pub words: Vec<Word>,
    pub change: Change,
}

/// Splits "Paris (city)" into the name and its *qualifier*, which is empty if the label has none.
pub fn split_label(label: &str) -> (&str, &str) {
    let parts = label
        .trim()
        .strip_suffix(')')
        .and_then(|label| label.rsplit_once(" ("));
    parts.map_or((label.trim(), ""), |(name, qualifier)| {
        (name.trim_end(), qualifier)
    })
}

/// The name itself, and all its forms and variants.
pub fn forms(name: &str) -> Vec<Form> {
    let name = without_register_marks(name);
    let own = words(name, &[]);
    let mut others = company_names(name, &own);
    if others.is_empty() {
        others = person_names(name, &own);
    }
    let without_article = name.strip_prefix("The ").filter(|rest| rest.contains(' '));
    let reliable = without_article
        .map(String::from)
        .into_iter()
        .chain(without_title(name));
    others.extend(reliable.map(|text| (text, Change::None)));
    let complete = others.iter().filter(|(_, change)| !change.is_guess());
    let complete = complete.map(|(text, _)| text.as_str()).chain([name]);
    let abbreviated: Vec<String> = complete.flat_map(other_abbreviations).collect();
    others.extend(
        abbreviated
            .into_iter()
            .map(|text| (text, Change::Abbreviation)),
    );

    let mut forms = vec![Form {
        text: name.into(),
        words: own,
        change: Change::None,
    }];
    forms.extend(others.into_iter().map(|(text, change)| Form {
        words: words(&text, &[]),
        text,
        change,
    }));
    let transliterated: Vec<Form> = forms.iter().filter_map(transliterated).collect();
    forms.extend(transliterated);
    forms
}

/// Registers add the article or the state after a name: "Orlex Company, The" and "ORLEX CORP /DE/".
fn without_register_marks(name: &str) -> &str {
    let name = name.strip_suffix(", The").unwrap_or(name);
    let parts = name
        .strip_suffix('/')
        .and_then(|rest| rest.rsplit_once('/'));
    match parts {
        Some((rest, state)) if (2..=3).contains(&state.len()) => rest.trim_end(),
        _ => name,
    }
}

/// Texts write "Duke John III of Holt" for the label "John III, Duke of Holt".
fn without_title(name: &str) -> Option<String> {
    let (person, rest) = name.split_once(", ")?;
    let (title, land) = rest.split_once(" of ")?;
    is_listed(TITLES, title).then(|| format!("{person} of {land}"))
}

/// If the name starts with one of [`WELL_KNOWN`], the name with each other way to write that.
fn other_abbreviations(name: &str) -> impl Iterator<Item = String> {
    let found = WELL_KNOWN.iter().find_map(|synonyms| {
        let rest = synonyms.iter().find_map(|start| name.strip_prefix(start))?;
        (rest.is_empty() || rest.starts_with(' ')).then_some((synonyms, rest))
    });
    let names = found.into_iter().flat_map(|(synonyms, rest)| {
        // Initials match with or without their full stops.
        let undotted = synonyms.iter().filter(|start| !start.contains('.'));
        undotted.map(move |start| format!("{start}{rest}"))
    });
    names.filter(move |other| other != name)
}

/// The form with "oe" for "ö" and the like, if it has such a letter.
fn transliterated(form: &Form) -> Option<Form> {
    let changed = |word: &Word| word.transliterated(&form.text);
    form.words.iter().find_map(changed)?;
    let words = form
        .words
        .iter()
        .map(|word| changed(word).unwrap_or_else(|| word.clone()));
    Some(Form {
        text: form.text.clone(),
        words: words.collect(),
        change: form.change.clone(),
    })
}
