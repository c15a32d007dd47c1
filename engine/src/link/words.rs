//! Words as the linker compares them: without case, accents or punctuation.

use crate::corpus::ByteSpan;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    Lower,
    Capital,
    /// Two capitals or more, and no small letter.
    Upper,
    /// Digits, or a script without case.
    None,
}

/// What stands between a word and the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// White space, a hyphen, an apostrophe or the full stop of an initial: a name may go on.
    Soft,
    /// Other punctuation.
    Hard,
    /// The end of a sentence.
    Sentence,
}

#[derive(Clone, Debug)]
pub struct Word {
    pub span: ByteSpan,
    pub folded: String,
    pub case: Case,
    pub gap: Gap,
}

impl Word {
    pub fn is_capitalised(&self) -> bool {
        matches!(self.case, Case::Capital | Case::Upper)
    }

    pub fn is_in(&self, list: &str) -> bool {
        is_listed(list, &self.folded)
    }
}

/// Whether a list of words, with spaces between them, has this one in either case.
pub fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace()
        .any(|listed| listed.eq_ignore_ascii_case(word))
}

/// The words of `text`. A word that starts one of `sentences` has [`Gap::Sentence`].
pub fn words(text: &str, sentences: &[ByteSpan]) -> Vec<Word> {
    let (mut found, mut end) = (Vec::<Word>::new(), 0);
    let mut starts = sentences.iter().map(|sentence| sentence.start).peekable();
    while let Some(span) = next_word(text, end) {
        let soft = |c: char| c.is_whitespace() || "-‐‑'’.".contains(c);
        let mut gap = if text[end..span.start].chars().all(soft) {
            Gap::Soft
        } else {
            Gap::Hard
        };
        while starts.next_if(|&start| start <= span.start).is_some() {
            gap = Gap::Sentence;
        }
        let word = &text[span.range()];
        found.push(Word {
            span,
            folded: fold(word),
            case: case(word),
            gap,
        });
        end = span.end;
    }
    found
}

fn next_word(text: &str, from: usize) -> Option<ByteSpan> {
    let start = from + text[from..].find(|c: char| is_letter(c) || c == '&')?;
    let rest = &text[start..];
    if rest.starts_with('&') {
        return Some((start..start + 1).into());
    }
    let inside = |c: char| is_letter(c) || is_combining_mark(c) || INVISIBLE.contains(&c);
    // The signs of "C++" and "F#" tell them from "C" and "F".
    let after = rest.trim_start_matches(inside);
    let signless = after.trim_start_matches(['+', '#']);
    let after = if signless.starts_with(char::is_alphanumeric) {
        after
    } else {
        signless
    };
    Some((start..text.len() - after.len()).into())
}

/// A soft hyphen, and spaces and joiners of no width.
const INVISIBLE: [char; 5] = ['\u{ad}', '\u{200b}', '\u{200c}', '\u{200d}', '\u{2060}'];

/// A footnote mark is no part of its word.
fn is_letter(c: char) -> bool {
    c.is_alphanumeric() && (c.is_ascii() || !"⁰¹²³⁴⁵⁶⁷⁸⁹".contains(c))
}

fn fold(word: &str) -> String {
    match word {
        "&" => return "and".into(),
        "Saint" => return "st".into(),
        _ => {}
    }
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let mut folded = String::new();
    for letter in word
        .nfkd()
        .filter(|&c| !is_combining_mark(c) && !INVISIBLE.contains(&c))
        .flat_map(char::to_lowercase)
    {
        // Unicode gives these letters no decomposition.
        match letter {
            'ß' => folded += "ss",
            'æ' => folded += "ae",
            'œ' => folded += "oe",
            'þ' => folded += "th",
            'ø' => folded += "o",
            'ł' => folded += "l",
            'đ' | 'ð' => folded += "d",
            'ı' => folded += "i",
            'ς' => folded += "σ",
            _ => folded.push(letter),
        }
    }
    folded
}

fn case(word: &str) -> Case {
    let capitals = word.chars().filter(|c| c.is_uppercase()).count();
    match (capitals, word.chars().any(char::is_lowercase)) {
        (0, true) => Case::Lower,
        (0, false) => Case::None,
        (2.., false) => Case::Upper,
        _ => Case::Capital,
    }
}
