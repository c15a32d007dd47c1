//! Undoes typesetting: broken words, ligatures and invisible characters.

use super::PAGE_MARK;
use super::alignment::Alignment;
use super::hyphens::broken_words;
use std::ops::Range;

/// None if there is nothing to repair.
pub fn for_reading(source: &str) -> Option<(String, Alignment)> {
    repaired(source, |c| match c {
        PAGE_MARK => Some(""),
        c => replacement(c),
    })
}

/// Keeps the page marks, and drops the control characters that XML cannot hold.
pub fn for_storing(source: &str) -> Option<String> {
    let replace = |c: char| match c {
        '\n' => None,
        '\u{fffe}' | '\u{ffff}' => Some(""),
        c if c.is_control() => Some(""),
        c => replacement(c),
    };
    repaired(source, replace).map(|(text, _)| text)
}

fn replacement(c: char) -> Option<&'static str> {
    Some(match c {
        'ﬀ' => "ff",
        'ﬁ' => "fi",
        'ﬂ' => "fl",
        'ﬃ' => "ffi",
        'ﬄ' => "ffl",
        'ﬅ' | 'ﬆ' => "st",
        '\u{ad}' => "",
        _ => return None,
    })
}

fn repaired(
    source: &str,
    replace: impl Fn(char) -> Option<&'static str>,
) -> Option<(String, Alignment)> {
    let characters = source.char_indices();
    let mut edits: Vec<(Range<usize>, &str)> = characters
        .filter_map(|(at, c)| Some((at..at + c.len_utf8(), replace(c)?)))
        .chain(broken_words(source).into_iter().map(|gap| (gap, "")))
        .collect();
    if edits.is_empty() {
        return None;
    }
    edits.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
    edits.push((source.len()..source.len(), ""));
    let (mut text, mut alignment, mut done) = (String::new(), Alignment::default(), 0);
    for (range, new) in edits {
        // A soft hyphen at the end of a line has gone with that line's break.
        if range.start < done {
            continue;
        }
        let kept = done..range.start;
        done = range.end;
        for (range, part) in [(kept.clone(), &source[kept]), (range, new)] {
            text += part;
            alignment.add(source, range, &text, part.len());
        }
    }
    Some((text, alignment))
}
