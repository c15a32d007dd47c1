//! Sentences: Unicode's boundaries (UAX #29), less those after an abbreviation or inside a name.

use crate::corpus::{ByteSpan, Mention};
use unicode_segmentation::UnicodeSegmentation;

/// Text with no sentence end is cut at a space after this many bytes, so that a quote stays short.
const LONGEST: usize = 1200;

/// Words whose full stop rarely ends a sentence.
const ABBREVIATIONS: &[&str] = &[
    "Adm", "Apr", "Aug", "Brig", "Bros", "Capt", "Col", "Dec", "Dr", "Feb", "Fig", "Fr", "Ft",
    "Gen", "Gov", "Hon", "Jan", "Lt", "Maj", "Mr", "Mrs", "Ms", "Mt", "No", "Nov", "Oct", "Op",
    "Prof", "Rep", "Rev", "Sen", "Sep", "Sept", "Sgt", "St", "Ste", "Vol", "approx", "ca", "cf",
    "fl", "lit", "no", "vol", "vs",
];

/// The sentences of `text`, without the white space around them.
pub fn sentences(text: &str, mentions: &[Mention]) -> Vec<ByteSpan> {
    let mut names: Vec<ByteSpan> = mentions.iter().map(|mention| mention.span).collect();
    names.sort_unstable();
    let mut names = names.into_iter().peekable();
    let (mut found, mut start, mut name_end) = (Vec::new(), 0, 0);
    for (offset, part) in unwrap_lines(text).split_sentence_bound_indices() {
        let end = offset + part.len();
        while let Some(name) = names.next_if(|name| name.start < end) {
            name_end = name_end.max(name.end);
        }
        if end == text.len() || (name_end <= end && !ends_in_abbreviation(part)) {
            push_trimmed(text, start..end, &mut found);
            start = end;
        }
    }
    found
}

/// Turns the line breaks inside a paragraph into spaces, and keeps every offset.
fn unwrap_lines(text: &str) -> String {
    let mut unwrapped = String::with_capacity(text.len());
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let goes_on = !line.trim().is_empty()
            && !line.starts_with('#')
            && lines.peek().is_some_and(|next| !opens_block(next));
        let kept = if goes_on {
            line.trim_end_matches(['\r', '\n'])
        } else {
            line
        };
        unwrapped.push_str(kept);
        unwrapped.extend(std::iter::repeat_n(' ', line.len() - kept.len()));
    }
    unwrapped
}

/// An empty line, a heading, a list item or a table row.
fn opens_block(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty()
        || ["#", "- ", "* ", "• ", "|"]
            .iter()
            .any(|mark| line.starts_with(mark))
}

fn ends_in_abbreviation(part: &str) -> bool {
    let Some(before) = part.trim_end_matches(' ').strip_suffix('.') else {
        return false;
    };
    let word = before
        .rsplit(|c: char| !c.is_alphanumeric() && c != '\'')
        .next()
        .unwrap_or("");
    let initial = word.chars().count() == 1 && word.chars().all(char::is_alphabetic);
    initial || ABBREVIATIONS.contains(&word)
}

fn push_trimmed(text: &str, mut range: std::ops::Range<usize>, found: &mut Vec<ByteSpan>) {
    loop {
        range.start = range.end - text[range.clone()].trim_start().len();
        let rest = &text[range.clone()];
        let mut length = rest.floor_char_boundary(LONGEST);
        if length < rest.len() {
            length = rest[..length].rfind(char::is_whitespace).unwrap_or(length);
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
    fn a_name_is_never_split() {
        let name = Mention {
            span: (8..19).into(),
            entity: EntityId::new(0),
        };
        assert_eq!(split("She saw Stop! Thief twice.", &[name]).len(), 1);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn only_white_space_is_left_out(part in "[a-cA-Cé語 .!\n\r]{0,40}", times in 1..80usize) {
            let text = part.repeat(times);
            let found = split(&text, &[]);
            prop_assert!(found.iter().all(|s| !s.is_empty() && s.len() <= LONGEST));
            let visible = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(visible(&found.concat()), visible(&text));
        }
    }
}
