//! Judges a range of words by its capitals, punctuation and neighbours: is it written as a name,
//! and is it the whole name?

use super::legal_forms::LegalForm;
use super::lexicon::{
    CALENDAR, FUNCTION_WORDS, INSTITUTIONS, Lexicon, MODIFIERS, TITLES, is_nationality,
};
use super::names::{Names, Spelling};
use super::respelling::respelled;
use super::sentences::sentences;
use super::words::{Case, Gap, Word, words};
use crate::corpus::ByteSpan;
use std::ops::Range;

/// A line with fewer bytes than this, such as a heading, was ended on purpose and not wrapped.
const SHORT_LINE: usize = 50;

/// How sure it is that words which match a label are meant as a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quality {
    /// They are written as common words, as "love" is when the label is the film "Love".
    CommonWord,
    /// They may or may not be a name, like a common word that is capitalised at the start of a
    /// sentence.
    Doubtful,
    Sure,
}

/// A text, split into words. A `Range<usize>` in the linker is always a range of these words.
pub struct SplitText<'a> {
    pub text: &'a str,
    pub words: Vec<Word>,
    pub lexicon: &'a Lexicon,
}

impl<'a> SplitText<'a> {
    /// Where words can be read in two ways, as when one is broken at the end of a line, `names`
    /// decides: see [`respelled`].
    pub fn new(text: &'a str, names: &Names, lexicon: &'a Lexicon) -> Self {
        Self {
            text,
            words: respelled(text, words(text, &sentences(text, &[])), names, lexicon),
            lexicon,
        }
    }

    pub fn span(&self, range: &Range<usize>) -> ByteSpan {
        (self.words[range.start].span.start..self.words[range.end - 1].span.end).into()
    }

    /// How well the words match a spelling, which is one way to write a name. `None` if they differ
    /// from it, or if the text has punctuation between them where the spelling has none. A
    /// [`Gap::Soft`], such as a hyphen or an apostrophe, is always allowed.
    pub fn quality(&self, range: &Range<usize>, name: &Spelling) -> Option<Quality> {
        let found = &self.words[range.clone()];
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
            return Some(Quality::CommonWord);
        }
        let initials = found.iter().all(|word| word.folded.len() <= 2)
            || (found.len() == 1
                && found[0].folded.len() <= 4
                && name.words[0].case == Case::Upper);
        if !initials
            && !found
                .iter()
                .all(|word| self.lexicon.is_common(word) || word.case == Case::None)
        {
            return Some(Quality::Sure);
        }
        Some(match (found, &name.words[..]) {
            ([found], [own]) if own.case == Case::Upper && initials => {
                if found.case == Case::Upper {
                    Quality::Sure
                } else {
                    Quality::CommonWord
                }
            }
            ([found], _) if found.folded.len() == 1 || !found.is_capitalised() => {
                Quality::CommonWord
            }
            ([found], _)
                if self.is_quoted(range)
                    || !self.is_always_capitalised(range.start) && found.case == Case::Capital =>
            {
                Quality::Sure
            }
            ([found], _) => {
                if found.is_in(FUNCTION_WORDS) {
                    Quality::CommonWord
                } else {
                    Quality::Doubtful
                }
            }
            _ => {
                let capitals = || {
                    pairs().enumerate().filter(|&(index, (_, own))| {
                        own.is_capitalised() && (index > 0 || !own.is_in(FUNCTION_WORDS))
                    })
                };
                if capitals().all(|(_, (found, _))| found.is_capitalised()) {
                    Quality::Sure
                } else {
                    Quality::CommonWord
                }
            }
        })
    }

    /// Whether the word starts a sentence or a quotation, or follows a colon, so that its capital
    /// says nothing.
    pub fn is_always_capitalised(&self, index: usize) -> bool {
        let before = self.text[..self.words[index].span.start].trim_end();
        self.words[index].gap == Gap::Sentence || before.ends_with([':', '"', '“'])
    }

    fn is_quoted(&self, range: &Range<usize>) -> bool {
        let span = self.span(range);
        let marks = ['"', '“', '”', '*', '_'];
        self.text[..span.start].trim_end().ends_with(marks)
            && self.text[span.end..]
                .trim_start_matches([' ', ',', '.'])
                .starts_with(marks)
    }

    /// The legal form that follows the range, with the index after its last word.
    pub fn legal_form_after(&self, range: &Range<usize>) -> Option<(LegalForm, usize)> {
        LegalForm::at(self.text, &self.words, range.end)
    }

    /// The word before `index`, if both could be in one name.
    pub fn before(&self, index: usize) -> Option<&Word> {
        self.words
            .get(index.checked_sub(1)?)
            .filter(|_| self.after(index).is_some())
    }

    /// The word at `index`, if it could be in one name with the word before it.
    pub fn after(&self, index: usize) -> Option<&Word> {
        let word = self.words.get(index).filter(|word| word.gap == Gap::Soft)?;
        let before = &self.text[..word.span.start];
        let line = before.trim_end();
        let short = || {
            line.len() < SHORT_LINE || line.as_bytes()[line.len() - SHORT_LINE..].contains(&b'\n')
        };
        (!(before[line.len()..].contains('\n') && short())).then_some(word)
    }

    /// Whether the range looks like part of a longer name, as "York" and "New York" are in "New
    /// York Times". `in_other_name` says whether the word at an index belongs to another name that
    /// is known to be complete, and so cannot extend this one.
    pub fn is_embedded(&self, range: &Range<usize>, in_other_name: impl Fn(usize) -> bool) -> bool {
        self.words[range.clone()].iter().any(Word::is_capitalised)
            && (self.extends_left(range, &in_other_name)
                || self.extends_right(range, &in_other_name))
    }

    fn extends_left(&self, range: &Range<usize>, in_other_name: impl Fn(usize) -> bool) -> bool {
        let Some(word) = self.before(range.start) else {
            return false;
        };
        let index = range.start - 1;
        if word.folded == "of" || self.is_connector(index) {
            // In "Bank of Orlen", `owner` is "Bank". `opening` says that it is a common word whose
            // capital may be due only to its position.
            return self.before(index).is_some_and(|owner| {
                let opening =
                    self.is_always_capitalised(index - 1) && self.lexicon.is_common(owner);
                owner.is_capitalised()
                    && (owner.is_in(INSTITUTIONS)
                        || !(owner.is_in(TITLES) || opening || in_other_name(index - 1)))
            });
        }
        if !word.is_capitalised()
            || word.is_in(TITLES)
            || word.is_in(FUNCTION_WORDS)
            || word.is_in(CALENDAR)
            || in_other_name(index)
        {
            return false;
        }
        // A descriptive word, such as a nationality before a full name, is no part of the name.
        // One of the `MODIFIERS`, such as "New" before "York", is part of it all the same.
        let long = range.len() > 1;
        let descriptive = if self.lexicon.is_common(word) {
            long || self.is_always_capitalised(index)
        } else {
            long && is_nationality(word)
        };
        word.is_in(MODIFIERS) || !descriptive
    }

    fn extends_right(&self, range: &Range<usize>, in_other_name: impl Fn(usize) -> bool) -> bool {
        if self.legal_form_after(range).is_some() {
            return true;
        }
        // A legal form such as "Ltd" ends a name. After "Company" or "& Co.", it may go on.
        let own_form = LegalForm::ending(self.text, &self.words[range.clone()]);
        if own_form.is_some_and(|(form, _)| !form.is_part_of_name) {
            return false;
        }
        let Some(word) = self.after(range.end) else {
            return false;
        };
        let takes_of = range.len() == 1 || self.words[range.end - 1].is_in(INSTITUTIONS);
        if (word.folded == "of" && takes_of)
            || (self.is_connector(range.end) && !in_other_name(range.end + 1))
        {
            return self.after(range.end + 1).is_some_and(Word::is_capitalised);
        }
        let apart = [TITLES, CALENDAR].iter().any(|list| word.is_in(list))
            || (word.folded != "i" && word.is_in(FUNCTION_WORDS));
        word.is_capitalised() && !apart && !in_other_name(range.end)
    }

    /// Whether the word joins two parts of one name, as in "Orlen & Sons", "Orlen upon Tarn" or
    /// "Orlen-on-Sea".
    fn is_connector(&self, index: usize) -> bool {
        let span = self.words[index].span;
        ["&", "upon"].contains(&&self.text[span.range()])
            || (self.words[index].is_in("on in by sur am")
                && self.text[..span.start].ends_with('-')
                && self.text[span.end..].starts_with('-'))
    }
}
