//! What the linker knows of English: lists of words that stand in or around names, and the common
//! words that a model has learned. Each list is in lower case, with spaces between words.

use super::sentences::sentences;
use super::words::{Case, Gap, Word, words};
use rustc_hash::{FxHashMap, FxHashSet};

/// Articles, pronouns, prepositions, conjunctions and auxiliary verbs.
pub const FUNCTION_WORDS: &str = "a about after all also although among an and any are as at be \
    because before between both but by can despite do during each for from had has have he her here \
    him his how however i if in into is it its later like me my no not now of on once one or our \
    out she since so some than that the their them then there these they this those though through \
    to today under until up us was we were what when where which while who why will with yes you your";

/// Titles, which are not part of the name after them ("President Ida Voss"), nor of the name after
/// "of" ("Queen of Orlen").
pub const TITLES: &str = "admiral ambassador archbishop baron baroness bishop captain ceo chairman \
    chancellor colonel congressman count countess dame doctor dr duchess duke earl emperor empress \
    general governor judge justice king lady lieutenant lord major mayor minister miss mr mrs ms \
    pope premier president prime prince princess prof professor queen rev secretary senator sir \
    sultan tsar";

/// Words that turn a place name into the name of a different place, as "New" does with "York".
pub const MODIFIERS: &str = "cape central east eastern fort great greater lake las little los lower \
    middle mount new north northern old port saint san santa south southern st upper west western";

/// Words at the end of a company's name that people leave out, as in "Orlex Motor Holdings".
pub const COMPANY_DESCRIPTORS: &str = "brands com communications computer electronics enterprises \
    global group holding holdings industries international laboratories motor motors \
    pharmaceuticals platforms systems technologies technology worldwide";

/// After one of these and "in", a name is a company and not a place: "a stake in Orlex".
pub const INVESTMENT_WORDS: &str = "holding interest invest invested investing investment investor \
    investors invests share shareholder shareholders shares stake stakes stock";

/// Months and weekdays, which are capitalised although they are not names.
pub const CALENDAR: &str = "january february march april may june july august september october \
    november december monday tuesday wednesday thursday friday saturday sunday";

/// Words that form a longer name with "of", as in "University of Orlen".
pub const INSTITUTIONS: &str = "academy bank battle church college department gulf institute isle \
    kingdom ministry museum republic school siege society treaty university";

/// Words that are written in lower case inside a person's name.
pub const PARTICLES: &str = "al bin bint d da de del della der di dos du el ibn la le van von y";

/// The endings of words such as "Norwegian" and "Israeli".
const NATIONALITY_ENDINGS: &str = "ian can ean man ish ese ench utch aeli aqi istani wiss reek";

/// Words that follow a person's surname.
pub const SUFFIXES: &str = "jr sr ii iii iv";

/// Whether a word ends like an adjective of nationality.
pub fn is_nationality(word: &Word) -> bool {
    let mut endings = NATIONALITY_ENDINGS.split(' ');
    endings.any(|ending| word.folded.ends_with(ending))
}

/// The *common words* of the language, such as "love" or "garden". A name that consists of common
/// words is linked only if its capitals, quotation marks or the document's links confirm it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lexicon(FxHashSet<String>);

impl Lexicon {
    /// Learns the common words from texts. A word is common if they have it in lower case at least
    /// twice, and at least once for every five times that they capitalise it inside a sentence.
    pub fn learn<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut counts = FxHashMap::<String, [usize; 2]>::default();
        for word in texts
            .into_iter()
            .flat_map(|text| words(text, &sentences(text, &[])))
        {
            if word.case == Case::Lower || (word.case == Case::Capital && word.gap != Gap::Sentence)
            {
                counts.entry(word.folded).or_default()[usize::from(word.case == Case::Capital)] +=
                    1;
            }
        }
        let common = counts
            .into_iter()
            .filter(|&(_, [small, capital])| small >= 2 && 5 * small >= capital);
        Self(common.map(|(word, _)| word).collect())
    }

    /// Reads the format of [`Self::to_text`]: one word on each line.
    pub fn parse(text: &str) -> Self {
        Self(text.split_whitespace().map(String::from).collect())
    }

    pub fn to_text(&self) -> String {
        let mut words: Vec<&str> = self.0.iter().map(String::as_str).collect();
        words.sort_unstable();
        words.iter().flat_map(|word| [word, "\n"]).collect()
    }

    pub(super) fn is_common(&self, word: &Word) -> bool {
        self.0.contains(&word.folded) || word.is_in(FUNCTION_WORDS)
    }
}
