//! Splits a text into sentences, at Unicode's boundaries (UAX #29) except those that follow an
//! abbreviation or lie inside a name.

use crate::corpus::{ByteSpan, Mention};
use std::ops::Range;
use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

/// A sentence of more bytes than this, such as a long list, is cut into parts so that quotes stay
/// short.
const MAX_SENTENCE: usize = 500;
/// The most bytes in each of those parts.
const MAX_PART: usize = 160;

/// A sentence is ended after this many spaces and punctuation marks behind a full stop, because
/// Unicode's algorithm takes quadratic time in their number.
const MAX_TRAILING_MARKS: usize = 128;

/// Words whose full stop rarely ends a sentence.
const ABBREVIATIONS: &[&str] = &[
    "Adm", "Apr", "Aug", "Brig", "Bros", "Capt", "Col", "Dec", "Dr", "Feb", "Fig", "Fr", "Ft",
    "Gen", "Gov", "Hon", "Jan", "Lt", "Maj", "Mr", "Mrs", "Ms", "Mt", "No", "Nov", "Oct", "Op",
    "Prof", "Rep", "Rev", "Sen", "Sep", "Sept", "Sgt", "St", "Ste", "Vol", "approx", "ca", "cf",
    "fl", "lit", "no", "vol", "vs",
];

/// Words that often start a sentence. Before one of these, an abbreviation's full stop does end the
/// sentence.
const SENTENCE_STARTERS: &str = "A After Although As At By During From He Her His However In It Its On She Since The Their There These They This When";

/// The sentences of `text`, without the white space around them.
pub fn sentences(text: &str, mentions: &[Mention]) -> Vec<ByteSpan> {
    let mut names: Vec<ByteSpan> = mentions.iter().map(|mention| mention.span).collect();
    names.sort_unstable();
    let mut later_names = names.iter().peekable();
    let (mut found, mut start, mut name_end) = (Vec::new(), 0, 0);
    for (offset, part) in limit_trailing_marks(&unwrap_lines(text)).split_sentence_bound_indices() {
        let end = offset + part.len();
        while let Some(name) = later_names.next_if(|name| name.start < end) {
            name_end = name_end.max(name.end);
        }
        let is_next = |word: &str| {
            let after = text[end..].strip_prefix(word);
            after.is_some_and(|after| after.is_empty() || after.starts_with(' '))
        };
        let continues = ends_in_abbreviation(part) && !SENTENCE_STARTERS.split(' ').any(is_next);
        if end == text.len() || (name_end <= end && !continues) {
            // A closing quotation mark belongs to this sentence even if a space precedes it.
            let closes = is_next("\"")
                && later_names.peek().is_none_or(|name| name.start > end)
                && text[start..end].matches('"').count() % 2 == 1;
            let end = end + usize::from(closes);
            push_trimmed(text, start..end, &names, &mut found);
            start = end;
        }
    }
    found
}

/// Whether a text ends with a full stop or the like. Closing quotation marks and brackets may
/// follow it.
pub(crate) fn has_full_stop(text: &str) -> bool {
    let closes = |c: char| c.is_whitespace() || "\"'”’)]".contains(c);
    text.trim_end_matches(closes)
        .ends_with(['.', '!', '?', '…', '。'])
}

/// Replaces the line breaks inside a paragraph with spaces. Byte offsets stay the same.
fn unwrap_lines(text: &str) -> String {
    let mut unwrapped = String::with_capacity(text.len());
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let continues = |line: &&str, next: &&str| {
        !line.trim().is_empty() && !line.starts_with('#') && !opens_block(next)
    };
    for block in lines.chunk_by(continues) {
        let wrapped = if is_list(block) { 0 } else { block.len() - 1 };
        for line in &block[..wrapped] {
            let kept = line.trim_end_matches(['\r', '\n']);
            unwrapped.push_str(kept);
            unwrapped.extend(std::iter::repeat_n(' ', line.len() - kept.len()));
        }
        unwrapped.extend(block[wrapped..].iter().copied());
    }
    unwrapped
}

/// Whether the lines are a list, form or table, and not wrapped prose. Prose ends in a full stop or
/// a colon, and many of its lines start in lower case.
fn is_list(lines: &[&str]) -> bool {
    let last = lines[lines.len() - 1].trim_end();
    let starts_low = |line: &&&str| line.trim_start().starts_with(char::is_lowercase);
    let low = lines[1..].iter().filter(starts_low).count();
    !has_full_stop(last) && !last.ends_with(':') && 3 * low < lines.len()
}

/// Puts a line break wherever [`MAX_TRAILING_MARKS`] is reached. Byte offsets stay the same.
fn limit_trailing_marks(text: &str) -> String {
    let (mut cut, mut trail) = (String::with_capacity(text.len()), None);
    for c in text.chars() {
        trail = match c {
            '.' | '․' | '﹒' | '．' => Some(0),
            _ => trail
                .filter(|_| c != '\n' && (!c.is_alphanumeric() || is_combining_mark(c)))
                .map(|length| length + 1),
        };
        if trail == Some(MAX_TRAILING_MARKS) {
            cut.extend(std::iter::repeat_n(' ', c.len_utf8() - 1).chain(['\n']));
        } else {
            cut.push(c);
        }
    }
    cut
}

/// Whether a line is empty, or is a heading, a list item or a table row.
fn opens_block(line: &str) -> bool {
    let line = line.trim_start();
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    line.is_empty()
        || line.contains(" | ")
        || ((1..=2).contains(&(line.len() - unnumbered.len()))
            && [". ", ") "].iter().any(|mark| unnumbered.starts_with(mark)))
        || ["#", "- ", "* ", "• ", "|"]
            .iter()
            .any(|mark| line.starts_with(mark))
}

fn ends_in_abbreviation(part: &str) -> bool {
    let Some(before) = part.trim_end_matches(' ').strip_suffix('.') else {
        return false;
    };
    let word = before
        .rsplit(|c: char| !c.is_alphanumeric() && !"'’".contains(c))
        .next()
        .unwrap_or("");
    let initial = word.chars().count() == 1 && word.chars().all(char::is_alphabetic);
    (initial && !before.ends_with("War I")) || ABBREVIATIONS.contains(&word)
}

/// Adds a sentence to `found` without its surrounding white space, in parts if it is too long.
fn push_trimmed(
    text: &str,
    mut range: Range<usize>,
    names: &[ByteSpan],
    found: &mut Vec<ByteSpan>,
) {
    let longest = if range.len() > MAX_SENTENCE {
        MAX_PART
    } else {
        MAX_SENTENCE
    };
    loop {
        range.start = range.end - text[range.clone()].trim_start().len();
        let rest = &text[range.clone()];
        let mut length = rest.floor_char_boundary(longest);
        if length < rest.len() {
            // The cut should be outside any name. It is best after a colon or semicolon, and next
            // best just before a name.
            let preference = |&space: &usize| {
                let next = names.partition_point(|name| name.start <= range.start + space);
                let outside = names[..next]
                    .last()
                    .is_none_or(|name| name.end <= range.start + space);
                let before_name = names
                    .get(next)
                    .is_some_and(|name| name.start == range.start + space + 1);
                (outside, rest[..space].ends_with([';', ':']), before_name)
            };
            let spaces = rest[..length]
                .match_indices(char::is_whitespace)
                .map(|(space, _)| space);
            length = spaces
                .filter(|&space| space >= longest / 4)
                .max_by_key(preference)
                .unwrap_or(length);
        }
        if length == 0 {
            return;
        }
        found.push((range.start..range.start + rest[..length].trim_end().len()).into());
        range.start += length;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::corpus::EntityId;
    use proptest::prelude::*;

    fn split<'a>(text: &'a str, mentions: &[Mention]) -> Vec<&'a str> {
        sentences(text, mentions)
            .iter()
            .map(|span| &text[span.range()])
            .collect()
    }

    #[test]
    fn abbreviations_and_initials_end_no_sentence() {
        assert_eq!(
            split("Dr. Ida R. Voss left St. Anne. She sailed.", &[]),
            ["Dr. Ida R. Voss left St. Anne.", "She sailed."]
        );
    }

    #[test]
    fn a_sentence_may_end_in_an_initial_or_a_quote() {
        assert_eq!(
            split(
                "Ida left the U.S. She said \" Go on. \" Karl stayed at Hugh’s. Omar left.",
                &[]
            ),
            [
                "Ida left the U.S.",
                "She said \" Go on. \"",
                "Karl stayed at Hugh’s.",
                "Omar left."
            ]
        );
    }

    #[test]
    fn a_wrapped_line_goes_on_and_a_paragraph_does_not() {
        assert_eq!(
            split(
                "# Life\r\nIda was born\r\nin Oslo\r\n\r\nShe sailed\n- far",
                &[]
            ),
            ["# Life", "Ida was born\r\nin Oslo", "She sailed", "- far"]
        );
    }

    #[test]
    fn each_line_of_a_plain_list_is_a_sentence() {
        let lines = [
            "Ida Voss, Oslo",
            "Karl Berg, Umeå",
            "van Dam, Delft",
            "Omar Said, Fès",
        ];
        assert_eq!(split(&lines.join("\r\n"), &[]), lines);
        assert_eq!(split("Ida married\nKarl in\nOslo.", &[]).len(), 1);
    }

    #[test]
    fn a_name_is_never_split() {
        let name = Mention {
            span: (8..19).into(),
            entity: EntityId::new(0),
        };
        assert_eq!(split("She saw Stop! Thief twice.", &[name]).len(), 1);
        let name = Mention {
            span: (7..14).into(),
            ..name
        };
        assert_eq!(split("\"Stop\n\n\" Thief", &[name]), ["\"Stop", "\" Thief"]);
    }

    #[test]
    fn a_long_trail_is_cut_between_characters() {
        let text = format!("Ida left.{} and Karl.", "”".repeat(MAX_TRAILING_MARKS));
        assert_eq!(split(&text, &[])[1..], ["and Karl."]);
    }

    /// Either takes minutes if each step looks at all that follows.
    #[test]
    fn long_gaps_and_texts_without_spaces_are_split_soon() {
        let gap = format!("Ida left.{}Karl stayed.", " ".repeat(1 << 20));
        assert_eq!(split(&gap, &[]), ["Ida left.", "Karl stayed."]);
        assert_eq!(split(&"語。".repeat(1 << 20), &[]).len(), 1 << 20);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn only_white_space_is_left_out(part in "[a-cA-Cé語 .!\"\n\r]{0,40}", times in 1..80usize) {
            let text = part.repeat(times);
            let found = split(&text, &[]);
            prop_assert!(found.iter().all(|s| !s.is_empty() && s.len() <= MAX_SENTENCE));
            let visible = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(visible(&found.concat()), visible(&text));
        }
    }
}
