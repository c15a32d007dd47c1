//! The legal form at the end of a company's name, such as "Inc.", "S.A." or "GmbH & Co. KG".

use super::words::{Case, Gap, Word};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// Each entry has the spellings of one legal form, *folded*: in lower case and without accents.
const FORMS: [&str; 26] = [
    "co company",
    "inc incorporated",
    "corp corporation",
    "ltd limited pte pty pvt",
    "bhd berhad sdn",
    "plc",
    "llc",
    "llp",
    "lp",
    "gmbh",
    "ag aktiengesellschaft",
    "kg kgaa",
    "se",
    "sa",
    "sas",
    "sarl",
    "spa",
    "srl",
    "ltda",
    "nv",
    "bv",
    "ab",
    "as asa",
    "aps",
    "oy oyj",
    "pjsc ojsc jsc",
];
/// The bit in `LegalForm::forms` for the first entry of [`FORMS`], "Co." or "Company". That word
/// says nothing about which form a company has.
const COMPANY: u32 = 1;
/// Forms that are also words or personal names. They count only in capitals or with full stops.
const NEED_CAPITALS: &str = "ab ag as asa bv kg lp nv sa sas se";
/// Forms that also end the names of products, records and places.
const AMBIGUOUS: &str = "ab as lp sa se";
/// Forms that are understood even in lower case.
const ANY_CASE: &str = "gmbh inc llc ltd plc";
/// Forms that another may follow after a full stop, as in "Co. Ltd.".
const NOT_LAST: &str = "co pte pty pvt sdn";
const MAX_WORDS: usize = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LegalForm {
    /// A bit for each entry of [`FORMS`] that it contains.
    forms: u32,
    /// Whether it is "Company" or "& Co.", which cannot safely be dropped from the name. The words
    /// before those often name something else, as in "Hudson's Bay Company" or "Ida Voss & Co.".
    pub is_part_of_name: bool,
    /// Whether it may be no legal form at all, as in the name of a car or an album.
    pub is_ambiguous: bool,
}

impl LegalForm {
    /// The legal form that starts at the word `start` and follows a name, with the index after its
    /// last word.
    pub fn at(text: &str, words: &[Word], start: usize) -> Option<(Self, usize)> {
        let (mut form, mut end) = (Self::default(), start);
        for index in start..words.len().min(start + MAX_WORDS) {
            let (previous, word) = (&words[index.checked_sub(1)?], &words[index]);
            let gap = &text[previous.span.end..word.span.start];
            let is_new_sentence =
                word.gap == Gap::Sentence && !(index > start && previous.is_in(NOT_LAST));
            if is_new_sentence
                || !gap
                    .chars()
                    .all(|c| c.is_whitespace() || c == ',' || c == '.')
            {
                break;
            }
            if word.folded == "and" {
                continue;
            }
            let Some(bit) = bit(text, word) else { break };
            // "Reno, NV" and "Denver, CO" are places.
            let is_region = gap.contains(',')
                && word.folded.len() == 2
                && !word.is_dotted
                && word.folded != "lp";
            if is_region || (previous.folded == "and" && bit != COMPANY) {
                break;
            }
            form.forms |= bit;
            end = index + 1;
        }
        (end > start).then(|| {
            form.is_part_of_name = form.is_company() && words[start].folded != "co";
            form.is_ambiguous = end == start + 1 && words[start].is_in(AMBIGUOUS);
            (form, end)
        })
    }

    /// The legal form that a name ends in, with the index of its first word.
    pub fn ending(name: &str, words: &[Word]) -> Option<(Self, usize)> {
        bit(name, words.last()?)?;
        (words.len().saturating_sub(MAX_WORDS)..words.len()).find_map(|start| {
            let (form, end) = Self::at(name, words, start)?;
            (end == words.len()).then_some((form, start))
        })
    }

    /// Whether it is only "Co." or "Company".
    pub fn is_company(self) -> bool {
        self.forms == COMPANY
    }

    /// Whether one company could be written with both forms. "Orlex Inc." and "Orlex GmbH" are
    /// different companies.
    pub fn agrees_with(self, other: Self) -> bool {
        self.forms & other.forms != 0 || self.is_company() || other.is_company()
    }
}

/// Whether a capitalised word is a legal form, and so cannot be a given name or a surname. A form
/// in `NEED_CAPITALS` counts as "SA" (`Case::Upper`), but not as "Sa" (`Case::Capital`).
pub fn is_legal_word(word: &Word) -> bool {
    position(word).is_some() && (word.case != Case::Capital || !word.is_in(NEED_CAPITALS))
}

fn position(word: &Word) -> Option<usize> {
    static POSITIONS: LazyLock<FxHashMap<&str, usize>> = LazyLock::new(|| {
        let of_form = |(position, form): (usize, &'static str)| {
            form.split(' ').map(move |spelling| (spelling, position))
        };
        FORMS.into_iter().enumerate().flat_map(of_form).collect()
    });
    POSITIONS.get(word.folded.as_str()).copied()
}

/// The word's bit, if it is written as a legal form.
fn bit(text: &str, word: &Word) -> Option<u32> {
    let is_written_so = match word.case {
        _ if word.is_dotted => true,
        _ if word.folded == "spa" => &text[word.span.range()] == "SpA",
        Case::Upper => true,
        Case::Capital => !word.is_in(NEED_CAPITALS),
        Case::Lower | Case::None => word.is_in(ANY_CASE),
    };
    // "Co-founder" is not a legal form.
    let is_prefix = text[word.span.end..].starts_with('-') && word.folded == "co";
    Some(1 << position(word).filter(|_| is_written_so && !is_prefix)?)
}
