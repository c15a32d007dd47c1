//! Finds the mentions of a graph's entities in one text, by name.

use super::names::{Names, Spelling};
use super::namesakes::{Context, bearers_among, sole_bearer};
use super::passage::{Fit, Passage};
use super::short::{ShortForms, capitalised_run, opening_name};
use super::variants::guesses;
use super::words::words;
use super::{Hints, Lexicon, Neighbours};
use crate::corpus::{ByteSpan, EntityId, Mention};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

/// The fewest links that can be a full list of what a document mentions.
const FULL_LIST: usize = 8;

pub struct Linker<'a> {
    pub names: &'a Names,
    pub lexicon: &'a Lexicon,
    pub neighbours: Neighbours<'a>,
}

/// A stretch of words that spells a name.
struct Occurrence<'a> {
    stretch: Range<usize>,
    fit: Fit,
    spellings: Vec<&'a Spelling>,
    /// The bearers that the document links to.
    linked: Vec<EntityId>,
    /// Whether it is only a variant of its spellings.
    guessed: bool,
}

/// Stretches of words by their start, each with its end and, where that is settled, its entity.
type Found = BTreeMap<usize, (usize, Option<EntityId>)>;

impl Linker<'_> {
    /// The mentions in order. A name inside one of `values` is taken only if the document links to it.
    pub fn mentions(&self, text: &str, hints: &Hints, values: &[ByteSpan]) -> Vec<Mention> {
        let passage = Passage::new(text, self.lexicon);
        let occurrences = self.occurrences(&passage, hints, values);
        let mut whole = whole_names(&passage, &occurrences);
        // Links that cover nearly all names of a text are a full list, and the other names mean something else.
        let listed = whole
            .iter()
            .filter(|occurrence| !occurrence.linked.is_empty())
            .count();
        if hints.links.len() >= FULL_LIST && 4 * listed >= 3 * whole.len() {
            whole.retain(|occurrence| !occurrence.linked.is_empty());
        }
        let mut present = hints.links.clone();
        let sure = || {
            whole
                .iter()
                .filter(|occurrence| occurrence.fit == Fit::Sure)
        };
        present.extend(sure().filter_map(|occurrence| sole_bearer(&occurrence.spellings)));
        let context = Context {
            passage: &passage,
            hints,
            neighbours: self.neighbours,
            present,
            pointed_at: Default::default(),
            vocabulary: Default::default(),
        };
        let choose = |occurrence: &Occurrence| {
            context.choose(
                &text[passage.span(&occurrence.stretch).range()],
                &occurrence.spellings,
            )
        };

        let mut found = Found::new();
        for occurrence in &whole {
            let entity = choose(occurrence)
                .filter(|entity| occurrence.fit == Fit::Sure || context.present.contains(entity));
            found.insert(occurrence.stretch.start, (occurrence.stretch.end, entity));
        }
        add_opening(&passage, hints, &mut found);
        add_short_forms(&passage, hints, &mut found);
        let mention = |stretch: &Range<usize>, entity| Mention {
            span: passage.span(stretch),
            entity,
        };
        let mut mentions: Vec<Mention> = found
            .iter()
            .filter_map(|(&start, &(end, entity))| Some(mention(&(start..end), entity?)))
            .collect();

        // The document says that these are in it, so the best of their doubtful occurrences will do.
        let mut missing = hints.links.clone();
        mentions
            .iter()
            .for_each(|mention| _ = missing.remove(&mention.entity));
        let mut doubtful: Vec<&Occurrence> = occurrences
            .iter()
            .filter(|occurrence| !occurrence.linked.is_empty())
            .collect();
        let is_taken = |stretch: &Range<usize>| {
            found
                .range(..stretch.end)
                .next_back()
                .is_some_and(|(_, &(end, entity))| end > stretch.start && entity.is_some())
        };
        doubtful.sort_by_cached_key(|occurrence| {
            (is_taken(&occurrence.stretch), Reverse(occurrence.fit))
        });
        for occurrence in doubtful {
            if let [entity] = occurrence.linked[..]
                && missing.remove(&entity)
            {
                mentions.push(mention(&occurrence.stretch, entity));
            }
        }
        mentions.sort_unstable();
        mentions
    }

    fn occurrences(
        &self,
        passage: &Passage,
        hints: &Hints,
        values: &[ByteSpan],
    ) -> Vec<Occurrence<'_>> {
        let in_value = |span: ByteSpan| {
            values[..values.partition_point(|value| value.start <= span.start)]
                .last()
                .is_some_and(|value| span.end <= value.end)
        };
        let mut occurrences = Vec::new();
        for (stretch, spellings) in self.names.labels.occurrences(&passage.words) {
            let fits: Vec<_> = spellings
                .iter()
                .filter_map(|spelling| Some((passage.fit(&stretch, spelling)?, spelling)))
                .collect();
            let linked = bearers_among(
                &fits
                    .iter()
                    .map(|&(_, spelling)| spelling)
                    .collect::<Vec<_>>(),
                &hints.links,
            );
            let bears = |spelling: &Spelling| {
                linked.is_empty()
                    || linked
                        .iter()
                        .any(|entity| spelling.bearers.contains_key(entity))
            };
            let fits = || fits.iter().filter(|(_, spelling)| bears(spelling));
            let Some(mut fit) = fits().map(|&(fit, _)| fit).max() else {
                continue;
            };
            let spellings: Vec<&Spelling> = fits()
                .filter(|(own, _)| *own == fit)
                .map(|&(_, spelling)| spelling)
                .collect();
            let span = passage.span(&stretch);
            let as_labelled = spellings
                .iter()
                .any(|spelling| spelling.text == passage.text[span.range()]);
            if !linked.is_empty() && as_labelled && !passage.words[stretch.start].is_capitalised() {
                fit = Fit::Sure;
            }
            if !linked.is_empty() || !in_value(span) {
                occurrences.push(Occurrence {
                    stretch,
                    fit,
                    spellings,
                    linked,
                    guessed: false,
                });
            }
        }
        for (stretch, spellings) in guesses(self.names, passage) {
            // "Orange Blossom" is too little to go on for "Blossom, Orange".
            let ordinary = self.lexicon.is_ordinary(&passage.words[stretch.start]);
            occurrences.push(Occurrence {
                stretch,
                fit: if ordinary { Fit::Opening } else { Fit::Sure },
                linked: bearers_among(&spellings, &hints.links),
                spellings,
                guessed: true,
            });
        }
        occurrences
    }
}

/// The longest occurrences that do not overlap, less those that look like part of a longer name.
fn whole_names<'a>(
    passage: &Passage,
    occurrences: &'a [Occurrence<'a>],
) -> Vec<&'a Occurrence<'a>> {
    let mut ranked: Vec<&Occurrence> = occurrences
        .iter()
        .filter(|occurrence| occurrence.fit > Fit::Ordinary)
        .collect();
    ranked.sort_by_key(|occurrence| {
        (
            // A guess gives way to any name of several words.
            occurrence.guessed || occurrence.stretch.len() == 1,
            Reverse(occurrence.stretch.len()),
            occurrence.linked.is_empty(),
        )
    });
    let mut owners: Vec<Option<&Occurrence>> = vec![None; passage.words.len()];
    ranked.retain(|&occurrence| {
        let owners = &mut owners[occurrence.stretch.clone()];
        let free = owners.iter().all(Option::is_none);
        if free {
            owners.fill(Some(occurrence));
        }
        free
    });
    ranked.retain(|occurrence| {
        let borders = |index| {
            owners
                .get(index)
                .copied()
                .flatten()
                .is_some_and(|other: &Occurrence| {
                    other.stretch.len() > 1 || !other.linked.is_empty()
                })
        };
        !passage.is_embedded(&occurrence.stretch, borders)
    });
    ranked
}

fn add_opening(passage: &Passage, hints: &Hints, found: &mut Found) {
    let Some(topic) = hints.topic else { return };
    let Some(opening) = opening_name(passage, &topic.name) else {
        return;
    };
    let inside = || {
        found
            .range(..opening.end)
            .map(|(&start, &(end, entity))| (start..end, entity))
    };
    // A name that is as long stands: it is the topic's own, or the article opens with someone else.
    if !inside().any(|(stretch, entity)| {
        entity == Some(topic.entity)
            || stretch.end > opening.end
            || (stretch == opening && entity.is_some())
    }) {
        *found = found.split_off(&opening.end);
        found.insert(opening.start, (opening.end, Some(topic.entity)));
    }
}

/// Reads from left to right, because a short form follows its full name.
fn add_short_forms(passage: &Passage, hints: &Hints, found: &mut Found) {
    let mut forms = ShortForms::new(hints.topic.map(|topic| topic.entity), passage.lexicon);
    if let Some(topic) = hints.topic {
        forms.note(
            &words(topic.name.split(',').next().unwrap_or_default(), &[]),
            Some(topic.entity),
        );
    }
    let mut index = 0;
    while index < passage.words.len() {
        let known = found.get(&index).copied();
        let run = capitalised_run(passage, index);
        let next_found = found
            .range(index + 1..)
            .next()
            .map_or(usize::MAX, |(&start, _)| start);
        let stretch = index..known.map_or(run.end.clamp(index + 1, next_found), |(end, _)| end);
        let entity = known.and_then(|(_, entity)| entity);
        let last = stretch.end - 1..stretch.end;
        let alone =
            (known.is_none() || stretch.len() == 1) && !passage.is_embedded(&last, |_| false);
        let linked = entity.is_some_and(|entity| hints.links.contains(&entity));
        match forms
            .owner(passage, last.start, entity.is_some())
            .filter(|_| alone && !linked)
        {
            Some(owner) => _ = found.insert(last.start, (last.end, Some(owner))),
            None => forms.note(&passage.words[stretch.clone()], entity),
        }
        if let Some(entity) = entity {
            forms.note_bracketed(passage, &stretch, entity);
        }
        index = stretch.end;
    }
}
