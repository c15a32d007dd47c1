//! Names that the graph does not list but a document introduces: a surname or acronym after the
//! full name, and the long form of its topic's name with which an article opens.

use super::legal_forms::is_legal_word;
use super::lexicon::{FUNCTION_WORDS, Lexicon, MODIFIERS, PARTICLES, SUFFIXES};
use super::split_text::SplitText;
use super::words::{Case, Gap, Word, words};
use crate::corpus::EntityId;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The surnames and acronyms of the full names read so far, each with the entity that it stands
/// for. One that two different names share stands for no entity.
pub struct ShortForms<'a> {
    lexicon: &'a Lexicon,
    /// The last words of names that start with a common word, such as "Hotel Orlen". They may well
    /// not be surnames.
    doubtful: FxHashSet<String>,
    surnames: FxHashMap<String, Option<EntityId>>,
    acronyms: FxHashMap<String, Option<EntityId>>,
    topic: Option<EntityId>,
}

impl<'a> ShortForms<'a> {
    /// A short form of the topic stands for the topic even if another name shares it.
    pub fn new(topic: Option<EntityId>, lexicon: &'a Lexicon) -> Self {
        let (doubtful, surnames, acronyms) = Default::default();
        Self {
            lexicon,
            doubtful,
            surnames,
            acronyms,
            topic,
        }
    }

    /// Records the short forms of a full name. `entity` is `None` if the graph lacks the name.
    pub fn record(&mut self, name: &[Word], entity: Option<EntityId>) {
        self.doubtful.extend(
            surname(name)
                .filter(|_| self.lexicon.is_common(&name[0]))
                .map(|word| word.folded.clone()),
        );
        let topic = self.topic;
        let add = |entities_by_form: &mut FxHashMap<_, _>, form: Option<String>| {
            let Some(form) = form else { return };
            let owner = entities_by_form.entry(form).or_insert(entity);
            if *owner != entity && (topic.is_none() || *owner != topic) {
                *owner = entity.filter(|_| entity == topic);
            }
        };
        add(
            &mut self.surnames,
            surname(name).map(|word| word.folded.clone()),
        );
        add(&mut self.acronyms, acronym(name));
        // A company's acronym may or may not have a letter for its legal form.
        if let [rest @ .., last] = name
            && is_legal_word(last)
        {
            add(&mut self.acronyms, acronym(rest));
        }
    }

    /// Records the acronym in "Full Name (FN)", whose letters need not be the name's initials.
    pub fn record_bracketed(&mut self, split: &SplitText, range: &Range<usize>, entity: EntityId) {
        if let Some(word) = split.words.get(range.end)
            && word.case == Case::Upper
            && split.text[split.span(range).end..word.span.start].trim() == "("
            && split.text[word.span.end..].trim_start().starts_with(')')
            && split.words[range.clone()]
                .iter()
                .any(|own| own.folded.chars().next() == word.folded.chars().next())
        {
            self.acronyms.insert(word.folded.clone(), Some(entity));
        }
    }

    /// The entity that the word at `index` is short for. `is_other_name` says that the word is also
    /// the whole name of some entity.
    pub fn entity_for(
        &self,
        split: &SplitText,
        index: usize,
        is_other_name: bool,
    ) -> Option<EntityId> {
        let word = &split.words[index];
        let entities_by_form = if word.case == Case::Upper {
            &self.acronyms
        } else {
            &self.surnames
        };
        let owner = entities_by_form
            .get(&word.folded)
            .copied()
            .flatten()
            .filter(|_| word.is_capitalised())?;
        let follows = |list| split.before(index).is_some_and(|before| before.is_in(list));
        let no_person = follows("the a an in at near")
            || (is_other_name && (follows("from of") || self.doubtful.contains(&word.folded)));
        (word.case == Case::Upper || !no_person).then_some(owner)
    }
}

/// The surname, if the words look like a person's name.
fn surname(name: &[Word]) -> Option<&Word> {
    let name = match name {
        [rest @ .., last] if last.is_in(SUFFIXES) => rest,
        _ => name,
    };
    let [first, middle @ .., last] = name else {
        return None;
    };
    let personal = middle.len() <= 3
        && (first.case == Case::Capital || (first.is_dotted && first.is_capitalised()))
        && last.case == Case::Capital
        && !is_legal_word(last)
        && middle
            .iter()
            .all(|word| word.is_capitalised() || word.is_in(PARTICLES))
        && !first.is_in(MODIFIERS)
        && (first.folded.len() == 1 || !first.is_in(FUNCTION_WORDS))
        && last.gap == Gap::Soft;
    (personal && last.folded.len() > 1 && !last.is_in(FUNCTION_WORDS)).then_some(last)
}

/// The initials of the capitalised words, if there are at least two.
fn acronym(name: &[Word]) -> Option<String> {
    let capitals = name
        .iter()
        .filter(|word| word.is_capitalised() && !word.is_in(FUNCTION_WORDS));
    let initials: String = capitals
        .flat_map(|word| {
            word.folded
                .chars()
                .take(if word.is_dotted { usize::MAX } else { 1 })
        })
        .collect();
    (initials.chars().count() > 1).then_some(initials)
}

/// The consecutive capitalised words from `start` on, with any particles such as "van" between
/// them.
pub fn capitalised_run(split: &SplitText, start: usize) -> Range<usize> {
    let mut end = start;
    for (index, word) in (start..).zip(&split.words[start..]) {
        if (index > start && word.gap != Gap::Soft)
            || !(word.is_capitalised() || (index > start && word.is_in(PARTICLES)))
        {
            break;
        }
        if word.is_capitalised() {
            end = index + 1;
        }
    }
    start..end
}

/// The words of a topic's name up to any comma, so "Orlen" for "Orlen, Norway".
pub fn topic_words(name: &str) -> Vec<Word> {
    words(name.split(',').next().unwrap_or(name), &[])
}

/// The name at the very start of a text, if it is a form of `topic`: "Ida Maria Voss" in an article
/// about "Ida Voss".
pub fn opening_name(split: &SplitText, topic: &str) -> Option<Range<usize>> {
    let mut run = capitalised_run(split, 0);
    // A nickname in quotation marks does not end the name.
    while let Some(next) = split.words.get(run.end).filter(|_| !run.is_empty())
        && next.is_capitalised()
        && next.gap == Gap::Hard
        && split.text[split.span(&run).end..next.span.start]
            .chars()
            .all(|c| c.is_whitespace() || "\"“”".contains(c))
    {
        run.end = capitalised_run(split, run.end).end;
    }
    let topic = topic_words(topic);
    let topic: Vec<&Word> = topic
        .iter()
        .filter(|word| !word.is_in(FUNCTION_WORDS))
        .collect();
    let shared = |word: &&&Word| {
        split.words[run.clone()]
            .iter()
            .any(|own| own.folded == word.folded)
    };
    let possessive = split.after(run.end).is_some_and(|word| word.folded == "s");
    let described = split
        .words
        .get(run.end)
        .is_some_and(|next| next.gap == Gap::Hard || next.is_in("is was"));
    let shared = topic.iter().filter(shared).count();
    (shared > 0
        && !possessive
        && (shared == topic.len() || (described && 2 * shared >= topic.len())))
    .then_some(run)
}
