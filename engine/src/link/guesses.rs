//! Finds the variants of labels in a text, and judges how sure each is. A variant never competes with
//! a label: it is matched only against words that are not themselves one of the graph's names.

use super::change::Change;
use super::lexicon::{FUNCTION_WORDS, INVESTMENT_WORDS, TITLES, is_nationality};
use super::names::{Names, Spelling, key};
use super::person_names::{can_be_in_name, middle_initial};
use super::split_text::{Quality, SplitText};
use super::words::Word;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The most words between "in" and a place, as "Fort Orlen" is in "in Fort Orlen, Holt".
const MAX_PLACE_WORDS: usize = 3;

/// A range of words, with the spellings that it may stand for.
pub struct Guess<'a> {
    pub range: Range<usize>,
    pub spellings: Vec<&'a Spelling>,
    /// That of its least sure spelling.
    pub quality: Quality,
}

/// Every range of words that matches a variant, or a name with a middle initial added.
pub fn guesses<'a>(names: &'a Names, split: &SplitText) -> Vec<Guess<'a>> {
    let variants = names.variants.occurrences(&split.words);
    let guesser = Guesser::new(names, split, variants.iter().map(|(range, _)| range));
    let judged = variants.iter().filter_map(|(range, spellings)| {
        guesser.guess(range, spellings, |spelling| {
            guesser.quality(range, spelling)
        })
    });
    judged.chain(guesser.with_added_initials()).collect()
}

struct Guesser<'a, 'b> {
    names: &'a Names,
    split: &'b SplitText<'b>,
    /// The ranges that look like "Mira K. Tolvan".
    with_initial: Vec<Range<usize>>,
    /// The middle initials in the text, by the key of the given name and the surname around them.
    initials: FxHashMap<u64, FxHashSet<&'b str>>,
    /// The keys of the variants that the text uses somewhere for a place or as a surname.
    not_companies: FxHashSet<u64>,
}

impl<'a, 'b> Guesser<'a, 'b> {
    fn new<'c>(
        names: &'a Names,
        split: &'b SplitText,
        variants: impl Iterator<Item = &'c Range<usize>>,
    ) -> Self {
        let mut guesser = Self {
            names,
            split,
            with_initial: Vec::new(),
            initials: FxHashMap::default(),
            not_companies: FxHashSet::default(),
        };
        for (start, three) in split.words.windows(3).enumerate() {
            if let Some(initial) = middle_initial(split.text, three) {
                guesser
                    .initials
                    .entry(key(ends(three)))
                    .or_default()
                    .insert(initial);
                guesser.with_initial.push(start..start + 3);
            }
        }
        for range in variants {
            if guesser.is_used_as_place(range) || guesser.is_used_as_surname(range) {
                guesser
                    .not_companies
                    .insert(key(&split.words[range.clone()]));
            }
        }
        guesser
    }

    /// The guess made of those spellings that `quality` accepts, unless the words are a label.
    fn guess(
        &self,
        range: &Range<usize>,
        spellings: &'a [Spelling],
        quality: impl Fn(&Spelling) -> Option<Quality>,
    ) -> Option<Guess<'a>> {
        if !self
            .names
            .labels
            .get(&self.split.words[range.clone()])
            .is_empty()
        {
            return None;
        }
        let (qualities, spellings): (Vec<Quality>, _) = spellings
            .iter()
            .filter_map(|spelling| Some((quality(spelling)?, spelling)))
            .unzip();
        Some(Guess {
            range: range.clone(),
            spellings,
            quality: qualities.into_iter().min()?,
        })
    }

    fn quality(&self, range: &Range<usize>, spelling: &Spelling) -> Option<Quality> {
        match &spelling.change {
            Change::Person(_) => self.person_quality(range, spelling),
            Change::Abbreviation => self.split.quality(range, spelling),
            _ => self.company_quality(range, spelling),
        }
    }

    /// "Mira K. Tolvan" in the text, where the graph has "Mira Tolvan".
    fn with_added_initials(&self) -> impl Iterator<Item = Guess<'a>> {
        self.with_initial.iter().filter_map(|range| {
            let pair = ends(&self.split.words[range.clone()]);
            let (labels, variants) = (self.names.labels.get(pair), self.names.variants.get(pair));
            // If the graph or the text has the name with another initial, the initial matters and
            // cannot be ignored.
            if self.initials[&key(pair)].len() > 1
                || variants
                    .iter()
                    .any(|other| other.change.initial().is_some())
            {
                return None;
            }
            let spellings = if labels.is_empty() { variants } else { labels };
            self.guess(range, spellings, |spelling| match spelling.change {
                Change::None | Change::Person(_) => self.person_quality(range, spelling),
                _ => None,
            })
        })
    }

    fn person_quality(&self, range: &Range<usize>, spelling: &Spelling) -> Option<Quality> {
        let words = &self.split.words[range.clone()];
        let (moved_words, is_doubtful) = match &spelling.change {
            Change::Person(change) => (change.moved_words, change.is_doubtful),
            _ => (0, false),
        };
        // In a text that has "Mira J. Tolvan", "Mira Tolvan" is not short for "Mira K. Tolvan".
        let has_other_initial = spelling.change.initial().is_some_and(|own| {
            let mut written = self.initials.get(&key(ends(words))).into_iter().flatten();
            written.any(|initial| *initial != own)
        });
        // "Paris, Texas" is not a person called Texas Paris if the graph has the name "Texas".
        let is_place = !self.names.labels.get(&words[..moved_words]).is_empty();
        if has_other_initial || is_place || !self.is_written_as_person(range, spelling) {
            return None;
        }
        // "Orange Blossom" is probably not the person "Blossom, Orange".
        match is_doubtful || self.split.lexicon.is_common(&words[0]) {
            true => Some(Quality::Doubtful),
            false => Some(Quality::Sure),
        }
    }

    /// Whether the words are capitalised, have no punctuation between them, and have as many hyphens
    /// between them as the spelling.
    fn is_written_as_person(&self, range: &Range<usize>, spelling: &Spelling) -> bool {
        let hyphens = |text: &str, words: &[Word]| {
            let gaps = words
                .windows(2)
                .map(|pair| &text[pair[0].span.end..pair[1].span.start]);
            gaps.filter(|gap| gap.contains(['-', '‐', '‑'])).count()
        };
        let words = &self.split.words[range.clone()];
        words[0].is_capitalised()
            && words.iter().all(can_be_in_name)
            && (range.start + 1..range.end).all(|index| self.split.after(index).is_some())
            && hyphens(self.split.text, words) == hyphens(&spelling.text, &spelling.words)
    }

    fn company_quality(&self, range: &Range<usize>, spelling: &Spelling) -> Option<Quality> {
        let words = &self.split.words[range.clone()];
        let quality = self.split.quality(range, spelling)?;
        if !words.iter().any(Word::is_capitalised) || self.not_companies.contains(&key(words)) {
            return None;
        }
        let [word] = words else {
            return Some(quality);
        };
        let is_common = self.split.lexicon.is_common(word);
        if spelling.change == Change::FirstWordOfCompany {
            // "A Boston firm" is not Boston Instruments Inc.
            let has_article = self
                .split
                .before(range.start)
                .is_some_and(|word| word.is_in("a an the"));
            return (!is_common && !has_article).then_some(quality.min(Quality::Doubtful));
        }
        match is_common || is_nationality(word) {
            true => Some(quality.min(Quality::Doubtful)),
            false => Some(quality),
        }
    }

    /// Whether the range ends a phrase such as "in Holt" or "near Orlen, Holt".
    fn is_used_as_place(&self, range: &Range<usize>) -> bool {
        let continues = |next: &Word| next.is_capitalised() || next.folded == "s";
        let before = self.split.words[..range.start].iter().rev();
        let mut before = before
            .take(MAX_PLACE_WORDS + 2)
            .skip_while(|word| word.is_capitalised() && !word.is_in(FUNCTION_WORDS));
        !self.split.after(range.end).is_some_and(continues)
            && before.next().is_some_and(|word| word.is_in("in near"))
            && !before
                .next()
                .is_some_and(|word| word.is_in(INVESTMENT_WORDS))
    }

    /// Whether the range is one word after a title or a given name, as in "Mr Voss" or "Karl Voss",
    /// and the two are not the start of a company's name.
    fn is_used_as_surname(&self, range: &Range<usize>) -> bool {
        let split = self.split;
        let Some(previous) = split.before(range.start).filter(|_| range.len() == 1) else {
            return false;
        };
        let only_starts_sentence = split.is_always_capitalised(range.start - 1)
            && split.lexicon.is_common(previous)
            && !previous.is_in(TITLES);
        let pair = self
            .names
            .variants
            .get([previous, &split.words[range.start]]);
        previous.is_capitalised()
            && !previous.is_in(FUNCTION_WORDS)
            && !only_starts_sentence
            && !pair.iter().any(|other| {
                matches!(
                    other.change,
                    Change::NoLegalForm(_) | Change::ShortCompany(_)
                )
            })
    }
}

/// The first and the last word.
fn ends(words: &[Word]) -> [&Word; 2] {
    [&words[0], &words[words.len() - 1]]
}
