//! Finds the ranges of words that match the graph's names, and keeps those that are whole names.

use super::change::Change;
use super::disambiguation::entities_among;
use super::guesses::{Guess, guesses};
use super::hints::Hints;
use super::names::{Names, Spelling};
use super::split_text::{Quality, SplitText};
use crate::corpus::{ByteSpan, EntityId};
use std::cmp::Reverse;
use std::ops::Range;

/// A range of words that matches one or more of the graph's names.
pub struct Occurrence<'a> {
    pub range: Range<usize>,
    pub quality: Quality,
    pub spellings: Vec<&'a Spelling>,
    /// The entities with this name that the document links to.
    pub linked: Vec<EntityId>,
    /// Whether the words match only a variant of a label.
    pub guessed: bool,
}

/// Every range of words that matches a name or a variant of one. They may overlap. One that lies
/// inside one of `values` is kept only if the document links to its entity.
pub fn occurrences<'a>(
    names: &'a Names,
    split: &SplitText,
    hints: &Hints,
    values: &[ByteSpan],
) -> Vec<Occurrence<'a>> {
    let labels = names.labels.occurrences(&split.words).into_iter();
    let mut found: Vec<Occurrence> = labels
        .filter_map(|(range, spellings)| of_label(split, hints, range, spellings))
        .collect();
    let companies = names.ranges(&split.words).into_iter();
    found.extend(companies.filter_map(|range| with_legal_form(names, split, hints, range)));
    found.extend(guesses(names, split).into_iter().map(
        |Guess {
             range,
             spellings,
             quality,
         }| Occurrence {
            range,
            quality,
            linked: entities_among(&spellings, &hints.links),
            spellings,
            guessed: true,
        },
    ));
    let in_value = |span: ByteSpan| {
        values[..values.partition_point(|value| value.start <= span.start)]
            .last()
            .is_some_and(|value| span.end <= value.end)
    };
    found.retain(|occurrence| {
        !occurrence.linked.is_empty() || !in_value(split.span(&occurrence.range))
    });
    found
}

/// The occurrence of those `spellings` that match best. Those of entities that the document links to
/// come before all others.
fn of_label<'a>(
    split: &SplitText,
    hints: &Hints,
    range: Range<usize>,
    spellings: &'a [Spelling],
) -> Option<Occurrence<'a>> {
    let mut matches: Vec<(Quality, &Spelling)> = spellings
        .iter()
        .filter_map(|spelling| Some((split.quality(&range, spelling)?, spelling)))
        .collect();
    let all = Vec::from_iter(matches.iter().map(|&(_, spelling)| spelling));
    let linked = entities_among(&all, &hints.links);
    matches.retain(|(_, spelling)| {
        linked.is_empty()
            || linked
                .iter()
                .any(|entity| spelling.entities.contains_key(entity))
    });
    let mut quality = matches.iter().map(|&(quality, _)| quality).max()?;
    matches.retain(|&(own, _)| own == quality);
    let spellings = Vec::from_iter(matches.into_iter().map(|(_, spelling)| spelling));
    // A linked entity whose label is in lower case, such as "jazz", is meant where the text has it so.
    let written = &split.text[split.span(&range).range()];
    if !linked.is_empty()
        && !split.words[range.start].is_capitalised()
        && spellings.iter().any(|spelling| spelling.text == written)
    {
        quality = Quality::Sure;
    }
    Some(Occurrence {
        range,
        quality,
        spellings,
        linked,
        guessed: false,
    })
}

/// The occurrence of a name together with the legal form that follows it in the text.
fn with_legal_form<'a>(
    names: &'a Names,
    split: &SplitText,
    hints: &Hints,
    name: Range<usize>,
) -> Option<Occurrence<'a>> {
    let (written, end) = split.legal_form_after(&name)?;
    // The best is a label with the same legal form, then one with none, and then a longer name.
    let rank = |spelling: &Spelling| match spelling.change {
        Change::NoLegalForm(own) if own.agrees_with(written) => Some(0),
        Change::None | Change::Abbreviation if !written.is_part_of_name => Some(1),
        Change::ShortCompany(own) if own.agrees_with(written) => Some(2),
        _ => None,
    };
    let words = &split.words[name.clone()];
    let all = names
        .labels
        .get(words)
        .iter()
        .chain(names.variants.get(words));
    let mut spellings: Vec<&Spelling> = all
        .filter(|spelling| split.quality(&name, spelling) > Some(Quality::CommonWord))
        .collect();
    let best = spellings
        .iter()
        .filter_map(|spelling| rank(spelling))
        .min()?;
    spellings.retain(|spelling| rank(spelling) == Some(best));
    Some(Occurrence {
        range: name.start..end,
        quality: Quality::Sure,
        linked: entities_among(&spellings, &hints.links),
        spellings,
        guessed: false,
    })
}

/// Resolves overlaps in favour of the longest occurrence, and then drops the occurrences that look
/// like part of a longer, unknown name.
pub fn whole_names<'a>(
    split: &SplitText,
    occurrences: &'a [Occurrence<'a>],
) -> Vec<&'a Occurrence<'a>> {
    let mut ranked: Vec<&Occurrence> = occurrences
        .iter()
        .filter(|occurrence| occurrence.quality > Quality::CommonWord)
        .collect();
    ranked.sort_by_key(|occurrence| {
        (
            // An exact name of several words comes before any variant.
            occurrence.guessed || occurrence.range.len() == 1,
            Reverse(occurrence.range.len()),
            occurrence.linked.is_empty(),
        )
    });
    let mut owners: Vec<Option<&Occurrence>> = vec![None; split.words.len()];
    ranked.retain(|&occurrence| {
        let owners = &mut owners[occurrence.range.clone()];
        let free = owners.iter().all(Option::is_none);
        if free {
            owners.fill(Some(occurrence));
        }
        free
    });
    ranked.retain(|occurrence| {
        let in_other_name = |index| {
            owners
                .get(index)
                .copied()
                .flatten()
                .is_some_and(|other: &Occurrence| other.range.len() > 1 || !other.linked.is_empty())
        };
        !split.is_embedded(&occurrence.range, in_other_name)
    });
    ranked
}
