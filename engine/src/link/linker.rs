//! Finds the mentions of a graph's entities in one text, by name.

use super::disambiguation::{Disambiguator, only_entity};
use super::hints::{Hints, Neighbours};
use super::lexicon::Lexicon;
use super::names::Names;
use super::occurrences::{Occurrence, occurrences, whole_names};
use super::short_forms::{ShortForms, capitalised_run, opening_name, topic_words};
use super::split_text::{Quality, SplitText};
use crate::corpus::{ByteSpan, EntityId, Mention};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

/// A document with fewer links than this is never taken to list all the entities that it mentions.
const MIN_COMPLETE_LINKS: usize = 8;

/// Links texts against one graph's names.
pub struct Linker<'a> {
    pub names: &'a Names,
    pub lexicon: &'a Lexicon,
    pub neighbours: Neighbours<'a>,
}

/// The names found so far, by the index of their first word. Each has the index after its last
/// word, and its entity if one was chosen.
type Found = BTreeMap<usize, (usize, Option<EntityId>)>;

impl Linker<'_> {
    /// The mentions in `text`, in order. `values` are the spans of its dates and numbers; a name
    /// inside one of those is linked only if the document links to its entity.
    pub fn mentions(&self, text: &str, hints: &Hints, values: &[ByteSpan]) -> Vec<Mention> {
        let split = SplitText::new(text, self.names, self.lexicon);
        let occurrences = occurrences(self.names, &split, hints, values);
        let mut whole = whole_names(&split, &occurrences);
        // If the document's links cover three quarters of its names, they are taken as a complete
        // list, and the remaining names as referring to entities that the graph lacks.
        let listed = whole
            .iter()
            .filter(|occurrence| !occurrence.linked.is_empty())
            .count();
        if hints.links.len() >= MIN_COMPLETE_LINKS && 4 * listed >= 3 * whole.len() {
            whole.retain(|occurrence| !occurrence.linked.is_empty());
        }
        let mut present = hints.links.clone();
        let sure = || {
            whole
                .iter()
                .filter(|occurrence| occurrence.quality == Quality::Sure)
        };
        present.extend(sure().filter_map(|occurrence| only_entity(&occurrence.spellings)));
        let disambiguator = Disambiguator {
            split: &split,
            hints,
            neighbours: self.neighbours,
            present,
            incoming_links: Default::default(),
            vocabulary: Default::default(),
        };
        let choose = |occurrence: &Occurrence| {
            disambiguator.choose(
                &text[split.span(&occurrence.range).range()],
                &occurrence.spellings,
            )
        };

        let mut found = Found::new();
        for occurrence in &whole {
            let entity = choose(occurrence).filter(|&entity| {
                // A triple or a qualifier is enough to confirm a guess of several words.
                let is_confirmed = || {
                    occurrence.guessed
                        && occurrence.range.len() > 1
                        && disambiguator.connections(entity, &occurrence.spellings) > 0
                };
                occurrence.quality == Quality::Sure
                    || disambiguator.present.contains(&entity)
                    || is_confirmed()
            });
            found.insert(occurrence.range.start, (occurrence.range.end, entity));
        }
        add_opening(&split, hints, &mut found);
        add_short_forms(&split, hints, &mut found);
        let mention = |range: &Range<usize>, entity| Mention {
            span: split.span(range),
            entity,
        };
        let mut mentions: Vec<Mention> = found
            .iter()
            .filter_map(|(&start, &(end, entity))| Some(mention(&(start..end), entity?)))
            .collect();

        // The document links to these entities, so it must mention them. For each that has no
        // mention yet, the best of its rejected occurrences is taken.
        let mut missing = hints.links.clone();
        mentions
            .iter()
            .for_each(|mention| _ = missing.remove(&mention.entity));
        let mut doubtful: Vec<&Occurrence> = occurrences
            .iter()
            .filter(|occurrence| !occurrence.linked.is_empty())
            .collect();
        let is_taken = |range: &Range<usize>| {
            found
                .range(..range.end)
                .next_back()
                .is_some_and(|(_, &(end, entity))| end > range.start && entity.is_some())
        };
        doubtful.sort_by_cached_key(|occurrence| {
            (is_taken(&occurrence.range), Reverse(occurrence.quality))
        });
        for occurrence in doubtful {
            if let [entity] = occurrence.linked[..]
                && missing.remove(&entity)
            {
                mentions.push(mention(&occurrence.range, entity));
            }
        }
        mentions.sort_unstable();
        mentions
    }
}

/// Links the name that a document opens with to its topic, even if it is longer than the label.
fn add_opening(split: &SplitText, hints: &Hints, found: &mut Found) {
    let Some(topic) = hints.topic else { return };
    let Some(opening) = opening_name(split, &topic.name) else {
        return;
    };
    let inside = || {
        found
            .range(..opening.end)
            .map(|(&start, &(end, entity))| (start..end, entity))
    };
    // Nothing changes if the topic is linked there already, or another name covers the opening.
    if !inside().any(|(range, entity)| {
        entity == Some(topic.entity)
            || range.end > opening.end
            || (range == opening && entity.is_some())
    }) {
        *found = found.split_off(&opening.end);
        found.insert(opening.start, (opening.end, Some(topic.entity)));
    }
}

/// Links surnames and acronyms. It reads from left to right, because a short form is only
/// understood after its full name.
fn add_short_forms(split: &SplitText, hints: &Hints, found: &mut Found) {
    let mut forms = ShortForms::new(hints.topic.map(|topic| topic.entity), split.lexicon);
    if let Some(topic) = hints.topic {
        forms.record(&topic_words(&topic.name), Some(topic.entity));
    }
    let mut index = 0;
    while index < split.words.len() {
        let known = found.get(&index).copied();
        let run = capitalised_run(split, index);
        let next_found = found
            .range(index + 1..)
            .next()
            .map_or(usize::MAX, |(&start, _)| start);
        let range = index..known.map_or(run.end.clamp(index + 1, next_found), |(end, _)| end);
        let entity = known.and_then(|(_, entity)| entity);
        let last = range.end - 1..range.end;
        let alone = (known.is_none() || range.len() == 1) && !split.is_embedded(&last, |_| false);
        let linked = entity.is_some_and(|entity| hints.links.contains(&entity));
        match forms
            .entity_for(split, last.start, entity.is_some())
            .filter(|_| alone && !linked)
        {
            Some(owner) => _ = found.insert(last.start, (last.end, Some(owner))),
            None => forms.record(&split.words[range.clone()], entity),
        }
        if let Some(entity) = entity {
            forms.record_bracketed(split, &range, entity);
        }
        index = range.end;
    }
}
