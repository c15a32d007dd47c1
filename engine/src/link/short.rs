//! Names that only a document gives: a surname or acronym after the full name, and the long form
//! with which an article opens.

use super::lexicon::{FUNCTION_WORDS, Lexicon, MODIFIERS, PARTICLES, SUFFIXES};
use super::passage::Passage;
use super::words::{Case, Gap, Word, words};
use crate::corpus::EntityId;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// Who a short form stands for. It is no one's once two different names have claimed it.
pub struct ShortForms<'a> {
    lexicon: &'a Lexicon,
    /// The last words of names such as "Hotel Orlen", which may well not be a person's.
    doubtful: FxHashSet<String>,
    surnames: FxHashMap<String, Option<EntityId>>,
    acronyms: FxHashMap<String, Option<EntityId>>,
    topic: Option<EntityId>,
}

impl<'a> ShortForms<'a> {
    /// The topic keeps its short forms against all others.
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

    /// Notes a full name. `entity` is none for a name that the graph lacks.
    pub fn note(&mut self, name: &[Word], entity: Option<EntityId>) {
        self.doubtful.extend(
            surname(name)
                .filter(|_| self.lexicon.is_ordinary(&name[0]))
                .map(|word| word.folded.clone()),
        );
        let forms = [
            (
                &mut self.surnames,
                surname(name).map(|word| word.folded.clone()),
            ),
            (&mut self.acronyms, acronym(name)),
        ];
        for (claims, form) in forms {
            let Some(form) = form else { continue };
            let owner = claims.entry(form).or_insert(entity);
            if *owner != entity && (self.topic.is_none() || *owner != self.topic) {
                *owner = entity.filter(|_| entity == self.topic);
            }
        }
    }

    /// Notes the acronym in "Full Name (FN)", whose letters need not be the initials.
    pub fn note_bracketed(&mut self, passage: &Passage, stretch: &Range<usize>, entity: EntityId) {
        if let Some(word) = passage.words.get(stretch.end)
            && word.case == Case::Upper
            && passage.text[passage.span(stretch).end..word.span.start].trim() == "("
            && passage.text[word.span.end..].trim_start().starts_with(')')
            && passage.words[stretch.clone()]
                .iter()
                .any(|own| own.folded.chars().next() == word.folded.chars().next())
        {
            self.acronyms.insert(word.folded.clone(), Some(entity));
        }
    }

    /// The entity that the word at `index` is short for. `rivalled` says that it is another
    /// entity's whole name.
    pub fn owner(&self, passage: &Passage, index: usize, rivalled: bool) -> Option<EntityId> {
        let word = &passage.words[index];
        let claims = if word.case == Case::Upper {
            &self.acronyms
        } else {
            &self.surnames
        };
        let owner = claims
            .get(&word.folded)
            .copied()
            .flatten()
            .filter(|_| word.is_capitalised())?;
        let follows = |list| {
            passage
                .before(index)
                .is_some_and(|before| before.is_in(list))
        };
        let no_person = follows("the a an in at near")
            || (rivalled && (follows("from of") || self.doubtful.contains(&word.folded)));
        (word.case == Case::Upper || !no_person).then_some(owner)
    }
}

/// The last word of what looks like a person's name.
fn surname(name: &[Word]) -> Option<&Word> {
    let name = match name {
        [rest @ .., last] if last.is_in(SUFFIXES) => rest,
        _ => name,
    };
    let [first, middle @ .., last] = name else {
        return None;
    };
    let personal = middle.len() <= 3
        && [first, last].iter().all(|word| word.case == Case::Capital)
        && middle
            .iter()
            .all(|word| word.is_capitalised() || word.is_in(PARTICLES))
        && !first.is_in(MODIFIERS)
        && (first.folded.len() == 1 || !first.is_in(FUNCTION_WORDS))
        && last.gap == Gap::Soft;
    (personal && last.folded.len() > 1 && !last.is_in(FUNCTION_WORDS)).then_some(last)
}

fn acronym(name: &[Word]) -> Option<String> {
    let capitals = name
        .iter()
        .filter(|word| word.is_capitalised() && !word.is_in(FUNCTION_WORDS));
    let initials: String = capitals
        .filter_map(|word| word.folded.chars().next())
        .collect();
    (initials.chars().count() > 1).then_some(initials)
}

/// The run of capitalised words from `start`, with the particles inside it.
pub fn capitalised_run(passage: &Passage, start: usize) -> Range<usize> {
    let mut end = start;
    for (index, word) in (start..).zip(&passage.words[start..]) {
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

/// "Ida Maria Voss", where an article about "Ida Voss" opens with it.
pub fn opening_name(passage: &Passage, topic: &str) -> Option<Range<usize>> {
    let mut run = capitalised_run(passage, 0);
    // A nickname in quotation marks does not end the name.
    while let Some(next) = passage.words.get(run.end).filter(|_| !run.is_empty())
        && next.is_capitalised()
        && next.gap == Gap::Hard
        && passage.text[passage.span(&run).end..next.span.start]
            .chars()
            .all(|c| c.is_whitespace() || "\"“”".contains(c))
    {
        run.end = capitalised_run(passage, run.end).end;
    }
    let topic = words(topic.split(',').next().unwrap_or(topic), &[]);
    let topic: Vec<&Word> = topic
        .iter()
        .filter(|word| !word.is_in(FUNCTION_WORDS))
        .collect();
    let shared = |word: &&&Word| {
        passage.words[run.clone()]
            .iter()
            .any(|own| own.folded == word.folded)
    };
    let possessive = passage
        .after(run.end)
        .is_some_and(|word| word.folded == "s");
    let described = passage
        .words
        .get(run.end)
        .is_some_and(|next| next.gap == Gap::Hard || next.is_in("is was"));
    let shared = topic.iter().filter(shared).count();
    (shared > 0
        && !possessive
        && (shared == topic.len() || (described && 2 * shared >= topic.len())))
    .then_some(run)
}
