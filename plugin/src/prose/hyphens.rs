//! Finds the words that a hyphen breaks at the end of a line, and tells "Lis-bon" from "Lisbon-based".

use super::PAGE_MARK;
use std::cell::LazyCell;
use std::collections::HashSet;
use std::ops::Range;

const HYPHENS: [char; 2] = ['-', '‐'];
const SOFT_HYPHEN: char = '\u{ad}';

/// Words that usually start a compound, and that usually end one.
const FIRST_PARTS: &str = "anti award best full half high long low non self short singer then vice well \
    first second third two three four five six twenty thirty forty fifty";
const LAST_PARTS: &str = "based born built class controlled known language largest law led level like made \
    owned related run speaking style term time winning year";
/// Words from the middle of a longer compound, such as "Stoke-on-Trent".
const MIDDLE_PARTS: &str = "and by de in of on the to upon";
/// After these the hyphen stands for a word that follows, as in "pre- and post-war".
const CONJUNCTIONS: &str = "and or to";

/// What to remove to make each broken word whole: its line break and, unless it is a compound, its hyphen.
pub fn broken_words(text: &str) -> Vec<Range<usize>> {
    let words = LazyCell::new(|| whole_words(text));
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let (mut found, mut start) = (Vec::new(), 0);
    for pair in lines.windows(2) {
        let (line, next) = (pair[0].trim_end(), pair[1].trim_start_matches([' ', '\t']));
        let gap_end = start + pair[0].len() + pair[1].len() - next.len();
        if let Some(before) = line.strip_suffix([HYPHENS[0], HYPHENS[1], SOFT_HYPHEN]) {
            let left = &before[before.trim_end_matches(is_in_word).len()..];
            let after = next.trim_start_matches(PAGE_MARK);
            let right = &after[..after.len() - after.trim_start_matches(is_in_word).len()];
            if left.chars().nth(1).is_some()
                && left.ends_with(char::is_alphanumeric)
                && right.starts_with(char::is_alphanumeric)
                && !is_listed(CONJUNCTIONS, right)
            {
                let keeps_hyphen = !line.ends_with(SOFT_HYPHEN) && is_compound(left, right, &words);
                found.push(start + if keeps_hyphen { line } else { before }.len()..gap_end);
            }
        }
        start += pair[0].len();
    }
    found
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || HYPHENS.contains(&c)
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|own| own.eq_ignore_ascii_case(word))
}

/// In small letters, and with their hyphens.
fn whole_words(text: &str) -> HashSet<String> {
    let words = text.split(|c| !is_in_word(c));
    words.map(str::to_lowercase).collect()
}

/// How the text spells the word elsewhere decides. Without that, its look does.
fn is_compound(left: &str, right: &str, words: &HashSet<String>) -> bool {
    let has = |joint| words.contains(&format!("{left}{joint}{right}").to_lowercase());
    let looks_like_one = || {
        !left.ends_with(char::is_alphabetic)
            || !right.starts_with(char::is_lowercase)
            || left
                .rsplit_once(HYPHENS)
                .is_some_and(|(_, part)| is_listed(MIDDLE_PARTS, part))
            || right
                .split_once(HYPHENS)
                .is_some_and(|(part, _)| is_listed(MIDDLE_PARTS, part))
            || is_listed(FIRST_PARTS, left)
            || is_listed(LAST_PARTS, right)
    };
    has("-") || !has("") && looks_like_one()
}
