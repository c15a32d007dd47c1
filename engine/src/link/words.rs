//! Splits a text into words, and *folds* each: case and accents are removed, so that different ways
//! to write a word compare equal.

use crate::corpus::ByteSpan;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    Lower,
    /// Has a capital letter, and is not [`Self::Upper`].
    Capital,
    /// Two capitals or more, and no lower-case letter.
    Upper,
    /// Digits, or a script without case.
    None,
}

/// What stands between a word and the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// White space, a hyphen, an apostrophe or a full stop inside a sentence. A name may continue
    /// across these.
    Soft,
    /// Other punctuation, such as a comma or a bracket.
    Hard,
    /// The end of a sentence.
    Sentence,
}

#[derive(Clone, Debug)]
pub struct Word {
    pub span: ByteSpan,
    /// The word as it is compared: in lower case and without accents.
    pub folded: String,
    pub case: Case,
    pub gap: Gap,
    /// Whether it is several initials with full stops, such as "U.S." or "J. K.".
    pub is_dotted: bool,
}

impl Word {
    pub fn is_capitalised(&self) -> bool {
        matches!(self.case, Case::Capital | Case::Upper)
    }

    /// Whether `list` has the word. Initials are in no list, so "U.S." is not the pronoun "us".
    pub fn is_in(&self, list: &str) -> bool {
        !self.is_dotted && is_listed(list, &self.folded)
    }

    /// The word folded with "oe" for "ö" and the like, if it has such a letter. `text` is the text
    /// that the word is from.
    pub fn transliterated(&self, text: &str) -> Option<Self> {
        let written = &text[self.span.range()];
        if written.is_ascii() {
            return None;
        }
        let mut spelled = String::new();
        for letter in written.nfc().flat_map(char::to_lowercase) {
            match letter {
                'ä' => spelled += "ae",
                'ö' | 'ø' => spelled += "oe",
                'ü' => spelled += "ue",
                'å' => spelled += "aa",
                _ => spelled.push(letter),
            }
        }
        let folded = fold(&spelled);
        (folded != self.folded).then(|| Self {
            folded,
            ..self.clone()
        })
    }
}

/// Whether `list`, whose words are separated by spaces, contains `word`. Case is ignored.
pub fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace()
        .any(|listed| listed.eq_ignore_ascii_case(word))
}

/// The words of `text`. A word that starts one of `sentences` gets [`Gap::Sentence`].
pub fn words(text: &str, sentences: &[ByteSpan]) -> Vec<Word> {
    let (mut found, mut end) = (Vec::<Word>::new(), 0);
    let mut starts = sentences.iter().map(|sentence| sentence.start).peekable();
    for span in word_spans(text) {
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
            is_dotted: word.contains('.'),
        });
        end = span.end;
    }
    found
}

/// Where the words of `text` are. A word is a run of letters and digits, or "&". Consecutive
/// initials are one word, so that "J. K.", "J.K." and "JK" compare equal.
pub fn word_spans(text: &str) -> impl Iterator<Item = ByteSpan> {
    std::iter::successors(next_word(text, 0), |word| next_word(text, word.end))
}

/// The letters at the very start of `text`, which may be none.
pub fn leading_letters(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches(char::is_alphabetic).len()]
}

/// The letters at the very end of `text`, which may be none.
pub fn trailing_letters(text: &str) -> &str {
    &text[text.trim_end_matches(char::is_alphabetic).len()..]
}

fn next_word(text: &str, from: usize) -> Option<ByteSpan> {
    let start = from + text[from..].find(|c: char| is_letter(c) || c == '&')?;
    let rest = &text[start..];
    if rest.starts_with('&') {
        return Some((start..start + 1).into());
    }
    if let Some(length) = initials(rest) {
        return Some((start..start + length).into());
    }
    // Trailing signs belong to the word, so that "C++" and "F#" differ from "C" and "F".
    let after = rest.trim_start_matches(is_inside_word);
    let signless = after.trim_start_matches(['+', '#']);
    let after = if signless.starts_with(char::is_alphanumeric) {
        after
    } else {
        signless
    };
    Some((start..text.len() - after.len()).into())
}

/// The length of the two or more initials that `text` starts with, without their last full stop.
fn initials(text: &str) -> Option<usize> {
    fn after_single_letter(text: &str) -> Option<&str> {
        text.strip_prefix(char::is_alphabetic)
            .filter(|rest| !rest.starts_with(is_inside_word))
    }
    fn after_unspaced(text: &str) -> Option<&str> {
        after_single_letter(text.strip_prefix('.')?)
    }
    // With a space, only a capital and a full stop show that the letter is an initial.
    fn after_spaced(text: &str) -> Option<&str> {
        let next = text.strip_prefix('.')?.strip_prefix(char::is_whitespace)?;
        let next = next.strip_prefix('\n').unwrap_or(next);
        next.strip_prefix(char::is_uppercase)
            .filter(|rest| rest.starts_with('.'))
    }
    let first = after_single_letter(text)?;
    // The Danish and Norwegian legal form.
    if text.starts_with("A/S") {
        return after_single_letter(&text[2..]).map(|_| 3);
    }
    let after_next = if after_unspaced(first).is_none() && text.starts_with(char::is_uppercase) {
        after_spaced
    } else {
        after_unspaced
    };
    let rest = std::iter::successors(after_next(first), |rest| after_next(rest)).last()?;
    Some(text.len() - rest.len())
}

fn is_inside_word(c: char) -> bool {
    is_letter(c) || is_combining_mark(c) || INVISIBLE.contains(&c)
}

/// A soft hyphen, and zero-width spaces and joiners.
const INVISIBLE: [char; 5] = ['\u{ad}', '\u{200b}', '\u{200c}', '\u{200d}', '\u{2060}'];

/// Whether a character can start a word. Superscript digits mark footnotes, so they cannot.
fn is_letter(c: char) -> bool {
    c.is_alphanumeric() && (c.is_ascii() || !"⁰¹²³⁴⁵⁶⁷⁸⁹".contains(c))
}

/// Words that names have in full or abbreviated, each with the one spelling that is compared.
const EQUIVALENTS: [(&str, &str); 9] = [
    ("bros", "brothers"),
    ("dept", "department"),
    ("ft", "fort"),
    ("intl", "international"),
    ("mfg", "manufacturing"),
    ("mt", "mount"),
    ("saint", "st"),
    ("sainte", "ste"),
    ("univ", "university"),
];

fn fold(word: &str) -> String {
    if word == "&" {
        return "and".into();
    }
    let mut folded = without_case_and_accents(word);
    folded.retain(|c| !c.is_whitespace() && c != '.' && c != '/');
    let equivalent = EQUIVALENTS.iter().find(|(written, _)| *written == folded);
    match equivalent {
        // "300 ft" and "a saint" are not parts of names.
        Some(&(_, compared)) if word.starts_with(char::is_uppercase) && !word.contains('.') => {
            compared.into()
        }
        _ => folded,
    }
}

fn without_case_and_accents(word: &str) -> String {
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
