//! Finds the variants of labels in a text. A variant never competes with a label: it is matched only
//! against words that are not themselves one of the graph's names.

use super::names::{Names, Spelling};
use super::split_text::SplitText;
use super::variants::{can_be_in_name, middle_initial};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// Every range of words that matches a variant, or a name with a middle initial added. Each comes
/// with the spellings that it may stand for.
pub fn guesses<'a>(names: &'a Names, split: &SplitText) -> Vec<(Range<usize>, Vec<&'a Spelling>)> {
    let words = &split.words;
    let ends =
        |range: &Range<usize>| [range.start, range.end - 1].map(|index| &*words[index].folded);
    let mut initialled = Vec::new();
    let mut initials = FxHashMap::<_, FxHashSet<&str>>::default();
    for (start, three) in words.windows(3).enumerate() {
        if let Some(initial) = middle_initial(split.text, three) {
            let range = start..start + 3;
            initials.entry(ends(&range)).or_default().insert(initial);
            initialled.push(range);
        }
    }

    let mut found = Vec::new();
    for (range, spellings) in names.variants.occurrences(words) {
        // In a text that has "Mira J. Tolvan", "Mira Tolvan" is not short for "Mira K. Tolvan".
        let agrees =
            |spelling: &&Spelling| match (&spelling.change.initial, initials.get(&ends(&range))) {
                (Some(own), Some(written)) => written.iter().all(|initial| initial == own),
                _ => true,
            };
        let spellings = spellings.iter().filter(agrees).collect();
        found.push((range, spellings));
    }
    for range in initialled {
        let pair = [&words[range.start], &words[range.end - 1]];
        let (labelled, varied) = (names.labels.get(pair), names.variants.get(pair));
        // If the graph or the text has the name with another initial, the initial matters and
        // cannot be ignored.
        if initials[&ends(&range)].len() == 1
            && varied.iter().all(|other| other.change.initial.is_none())
        {
            let spellings = if labelled.is_empty() {
                varied
            } else {
                labelled
            };
            found.push((range, Vec::from_iter(spellings)));
        }
    }
    found.retain_mut(|(range, spellings)| {
        let written = &words[range.clone()];
        // "Paris, Texas" is not a person called Texas Paris if the graph has the name "Texas".
        spellings.retain(|spelling| {
            names
                .labels
                .get(&written[..spelling.change.moved_words])
                .is_empty()
                && is_written_as(split, range, spelling)
        });
        !spellings.is_empty() && names.labels.get(written).is_empty()
    });
    found
}

/// Whether the words are capitalised, have no punctuation between them, and are hyphenated like the
/// spelling.
fn is_written_as(split: &SplitText, range: &Range<usize>, spelling: &Spelling) -> bool {
    let spaced = |text: &str| text.split_whitespace().count();
    let written = &split.text[split.span(range).range()];
    let words = &split.words[range.clone()];
    words[0].is_capitalised()
        && words.iter().all(can_be_in_name)
        && (range.start + 1..range.end).all(|index| split.after(index).is_some())
        && spaced(written) + spelling.words.len() == spaced(&spelling.text) + words.len()
}
