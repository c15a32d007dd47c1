//! Judges a stretch of words by its look: is it written as a name, and is it the whole name?

use super::lexicon::{
    CALENDAR, FUNCTION_WORDS, INSTITUTIONS, LEGAL_FORMS, Lexicon, MODIFIERS, TITLES,
};
use super::names::Spelling;
use super::sentences;
use super::words::{Case, Gap, Word, words};
use crate::corpus::ByteSpan;
use std::ops::Range;

const SHORT_LINE: usize = 50;

/// How well a stretch's case and place fit a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// An ordinary word, as "love" is for the film "Love".
    Ordinary,
    /// Capitalised, but only as any word is at the start of a sentence.
    Opening,
    Sure,
}

pub struct Passage<'a> {
    pub text: &'a str,
    pub words: Vec<Word>,
    pub lexicon: &'a Lexicon,
}

impl<'a> Passage<'a> {
    pub fn new(text: &'a str, lexicon: &'a Lexicon) -> Self {
        Self {
            text,
            words: words(text, &sentences(text, &[])),
            lexicon,
        }
    }

    pub fn span(&self, stretch: &Range<usize>) -> ByteSpan {
        (self.words[stretch.start].span.start..self.words[stretch.end - 1].span.end).into()
    }

    /// None where the words differ, or punctuation parts what the name joins.
    pub fn fit(&self, stretch: &Range<usize>, name: &Spelling) -> Option<Fit> {
        let found = &self.words[stretch.clone()];
        let pairs = || found.iter().zip(&name.words);
        let punctuated = |index: usize| {
            name.words[index].gap != Gap::Soft
                || name.text[name.words[index - 1].span.end..].starts_with('.')
        };
        let joined = (1..found.len()).all(|index| {
            index < name.words.len() && (found[index].gap == Gap::Soft || punctuated(index))
        });
        if !joined
            || found.len() != name.words.len()
            || pairs().any(|(found, own)| found.folded != own.folded)
        {
            return None;
        }
        if matches!(found, [word] if word.is_in(CALENDAR)) {
            return Some(Fit::Ordinary);
        }
        let initials = found.iter().all(|word| word.folded.len() <= 2)
            || (found.len() == 1
                && found[0].folded.len() <= 4
                && name.words[0].case == Case::Upper);
        if !initials
            && !found
                .iter()
                .all(|word| self.lexicon.is_ordinary(word) || word.case == Case::None)
        {
            return Some(Fit::Sure);
        }
        Some(match (found, &name.words[..]) {
            ([found], [own]) if own.case == Case::Upper && initials => {
                if found.case == Case::Upper {
                    Fit::Sure
                } else {
                    Fit::Ordinary
                }
            }
            ([found], _) if found.folded.len() == 1 || !found.is_capitalised() => Fit::Ordinary,
            ([found], _)
                if self.is_quoted(stretch)
                    || !self.opens(stretch.start) && found.case == Case::Capital =>
            {
                Fit::Sure
            }
            ([found], _) => {
                if found.is_in(FUNCTION_WORDS) {
                    Fit::Ordinary
                } else {
                    Fit::Opening
                }
            }
            _ => {
                let telling = || {
                    pairs().enumerate().filter(|&(index, (_, own))| {
                        own.is_capitalised() && (index > 0 || !own.is_in(FUNCTION_WORDS))
                    })
                };
                if telling().all(|(_, (found, _))| found.is_capitalised()) {
                    Fit::Sure
                } else {
                    Fit::Ordinary
                }
            }
        })
    }

    /// Whether any word would be capitalised here.
    pub fn opens(&self, index: usize) -> bool {
        let before = self.text[..self.words[index].span.start].trim_end();
        self.words[index].gap == Gap::Sentence || before.ends_with([':', '"', '“'])
    }

    fn is_quoted(&self, stretch: &Range<usize>) -> bool {
        let span = self.span(stretch);
        let marks = ['"', '“', '”', '*', '_'];
        self.text[..span.start].trim_end().ends_with(marks)
            && self.text[span.end..]
                .trim_start_matches([' ', ',', '.'])
                .starts_with(marks)
    }

    /// The word before this one, if a name could go on from it.
    pub fn before(&self, index: usize) -> Option<&Word> {
        self.words
            .get(index.checked_sub(1)?)
            .filter(|_| self.after(index).is_some())
    }

    /// This word, if a name could go on to it.
    pub fn after(&self, index: usize) -> Option<&Word> {
        let word = self.words.get(index).filter(|word| word.gap == Gap::Soft)?;
        // A short line, such as a heading, was ended and not wrapped.
        let before = &self.text[..word.span.start];
        let line = before.trim_end();
        let short = || {
            line.len() < SHORT_LINE || line.as_bytes()[line.len() - SHORT_LINE..].contains(&b'\n')
        };
        (!(before[line.len()..].contains('\n') && short())).then_some(word)
    }

    /// Whether the stretch looks like part of a longer name, as "York" and "New York" are in "New
    /// York Times". `borders` says whether a word belongs to another name that is surely whole.
    pub fn is_embedded(&self, stretch: &Range<usize>, borders: impl Fn(usize) -> bool) -> bool {
        self.words[stretch.clone()].iter().any(Word::is_capitalised)
            && (self.goes_left(stretch, &borders) || self.goes_right(stretch, &borders))
    }

    fn goes_left(&self, stretch: &Range<usize>, borders: impl Fn(usize) -> bool) -> bool {
        let Some(word) = self.before(stretch.start) else {
            return false;
        };
        let index = stretch.start - 1;
        if word.folded == "of" || self.is_joint(index) {
            return self.before(index).is_some_and(|owner| {
                let opening = self.opens(index - 1) && self.lexicon.is_ordinary(owner);
                owner.is_capitalised()
                    && (owner.is_in(INSTITUTIONS)
                        || !(owner.is_in(TITLES) || opening || borders(index - 1)))
            });
        }
        if !word.is_capitalised()
            || word.is_in(TITLES)
            || word.is_in(FUNCTION_WORDS)
            || word.is_in(CALENDAR)
            || borders(index)
        {
            return false;
        }
        let long = stretch.len() > 1;
        let nationality = NATIONALITIES
            .split_whitespace()
            .any(|ending| word.folded.ends_with(ending));
        let descriptive = if self.lexicon.is_ordinary(word) {
            long || self.opens(index)
        } else {
            long && nationality
        };
        word.is_in(MODIFIERS) || !descriptive
    }

    fn goes_right(&self, stretch: &Range<usize>, borders: impl Fn(usize) -> bool) -> bool {
        let Some(word) = self.after(stretch.end) else {
            return false;
        };
        let takes_of = stretch.len() == 1 || self.words[stretch.end - 1].is_in(INSTITUTIONS);
        if (word.folded == "of" && takes_of)
            || (self.is_joint(stretch.end) && !borders(stretch.end + 1))
        {
            return self
                .after(stretch.end + 1)
                .is_some_and(Word::is_capitalised);
        }
        let apart = [TITLES, LEGAL_FORMS, CALENDAR]
            .iter()
            .any(|list| word.is_in(list))
            || (word.folded != "i" && word.is_in(FUNCTION_WORDS));
        word.is_capitalised() && !apart && !borders(stretch.end)
    }

    /// The middle of "Orlen & Sons", "Orlen upon Tarn" or "Orlen-on-Sea".
    fn is_joint(&self, index: usize) -> bool {
        let span = self.words[index].span;
        ["&", "upon"].contains(&&self.text[span.range()])
            || (self.words[index].is_in("on in by sur am")
                && self.text[..span.start].ends_with('-')
                && self.text[span.end..].starts_with('-'))
    }
}

/// The endings of words such as "Norwegian" and "Israeli".
const NATIONALITIES: &str = "ian can ean man ish ese ench utch aeli aqi istani wiss reek";
