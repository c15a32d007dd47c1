//! Words that can be read in two ways. "Or-" at the end of a line and "len" on the next may be one
//! word or two, and "Schröder" may be labelled "Schroder" or "Schroeder". The graph's names decide.

use super::lexicon::Lexicon;
use super::names::Names;
use super::words::{Case, Word};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// The second way to read one word, or two that a line break separates.
pub struct Respelling {
    pub replaces: Range<usize>,
    pub word: Word,
}

/// All possible respellings of a text's words. They are in order and do not overlap.
pub fn respellings(text: &str, words: &[Word]) -> Vec<Respelling> {
    let (mut found, mut start) = (Vec::new(), 0);
    while let Some(word) = words.get(start) {
        let joined = words
            .get(start + 1)
            .and_then(|next| joined(text, word, next));
        let replaces = start..start + 1 + usize::from(joined.is_some());
        start = replaces.end;
        let word = joined.or_else(|| word.transliterated(text));
        found.extend(word.map(|word| Respelling { replaces, word }));
    }
    found
}

/// The two words as one, if only a hyphen and a line break are between them.
fn joined(text: &str, first: &Word, second: &Word) -> Option<Word> {
    let gap = &text[first.span.end..second.span.start];
    // A soft hyphen is already part of the first word.
    let space = match text[first.span.range()].ends_with('\u{ad}') {
        true => gap,
        false => gap.strip_prefix(['-', '‐'])?,
    };
    let is_broken = space.trim().is_empty()
        && space.matches('\n').count() == 1
        && first.case != Case::None
        && second.case != Case::None;
    is_broken.then(|| Word {
        span: (first.span.start..second.span.end).into(),
        folded: format!("{}{}", first.folded, second.folded),
        ..first.clone()
    })
}

/// The words, with the respellings that make a name of the graph. A respelling that does so once is
/// used throughout the text, so that a surname still matches its full name.
pub fn respelled(text: &str, words: Vec<Word>, names: &Names, lexicon: &Lexicon) -> Vec<Word> {
    let mut respellings = respellings(text, &words);
    if respellings.is_empty() {
        return words;
    }
    let mut name_words = FxHashSet::default();
    let (mut in_name, mut continues_name) = (vec![false; words.len()], vec![false; words.len()]);
    for range in names.ranges(&words) {
        name_words.extend(words[range.clone()].iter().map(|word| &word.folded));
        continues_name[range.start + 1..range.end].fill(true);
        in_name[range].fill(true);
    }
    let (origins, all_respelled) = applied(&words, &respellings);
    for range in names.ranges(&all_respelled) {
        let is_new = |origin: &Range<usize>| origin.len() > 1 || !in_name[origin.start];
        if origins[range.clone()].iter().any(is_new) {
            name_words.extend(all_respelled[range].iter().map(|word| &word.folded));
        }
    }
    respellings.retain(|Respelling { replaces, word }| {
        // "Ham-" and "burg" are joined even if the graph lacks Hamburg, so that "Ham" is not linked.
        // "Orlen-" and "based" are not.
        let last = replaces.end - 1;
        let ends_in_fragment = replaces.len() > 1
            && words[last].case == Case::Lower
            && !lexicon.is_common(&words[last])
            && !continues_name[last];
        ends_in_fragment || name_words.contains(&word.folded)
    });
    applied(&words, &respellings).1
}

/// The words with all of `respellings` in place, and for each, the range of `words` that it stands for.
fn applied(words: &[Word], respellings: &[Respelling]) -> (Vec<Range<usize>>, Vec<Word>) {
    let (mut pending, mut start) = (respellings.iter().peekable(), 0);
    let next = || {
        let (origin, word) = match pending.next_if(|next| next.replaces.start == start) {
            Some(Respelling { replaces, word }) => (replaces.clone(), word),
            None => (start..start + 1, words.get(start)?),
        };
        start = origin.end;
        Some((origin, word.clone()))
    };
    std::iter::from_fn(next).unzip()
}
