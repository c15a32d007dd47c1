//! Measures how scores change as irrelevant paths are added. An *irrelevant path* is two documents
//! that name a pair and share a bridge, but state nothing about the pair.
//!
//! They are the halves of another article, the *donor*, in which some entities are renamed to this
//! article's entities of the same class. A pair gets the path only if the two entities that it
//! replaces have no relation in the donor.

use super::encoded::{Condition, EncodedPairs};
use crate::data::{Article, Sample, Variation};
use crate::evaluation::Evaluation;
use crate::metrics::Predictions;
use crate::random::{self, Random};
use anyhow::Result;
use rand::seq::SliceRandom;
use relweave_engine::Engine;
use relweave_engine::corpus::{Corpus, DocumentId, EntityId, Mention};
use relweave_engine::plan::{Cutter, Pair, Question};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::slice::from_ref;
use std::sync::Arc;

/// The number of donors that are tried for each article.
const DONORS_TRIED: usize = 600;
/// A donor is used only if it gives a path to this share of the pairs that still need one.
const MIN_SHARE_SERVED: f32 = 0.25;

/// For each of the global `graphs`, the results with each number of `added` paths, all at the
/// threshold that is best for the first number. Graphs after the first two are scored only with the
/// first and the last number.
pub fn predictions(
    dev: &[Article],
    engine: &Engine,
    cutter: &Cutter,
    graphs: &[Option<&Engine>],
    added: &[usize],
) -> Result<Vec<Vec<Predictions>>> {
    let max_paths = added[added.len() - 1];
    let ends = [added[0], added[added.len() - 1]];
    let levels = |graph: usize| if graph < 2 { added } else { &ends };
    let mut answers: Vec<Vec<Vec<_>>> = (0..graphs.len())
        .map(|graph| vec![Vec::new(); levels(graph).len()])
        .collect();
    let mut wanted = Vec::new();
    let mut pairs = 0;
    let mut paths = 0;
    for index in 0..dev.len() {
        let (encoded, counts) = encode(dev, index, max_paths, cutter, engine)?;
        pairs += counts.len();
        paths += counts.iter().sum::<usize>();
        wanted.extend(encoded.gold_relations());
        for (graph, answers) in answers.iter_mut().enumerate() {
            for (&level, answers) in levels(graph).iter().zip(answers) {
                answers.extend(encoded.answers(Condition {
                    global: graphs[graph],
                    added_paths: level,
                    masking: None,
                })?);
            }
        }
    }
    writeln!(
        std::io::stdout(),
        "{pairs} pairs across halves got {:.1} of {max_paths} irrelevant paths on average.\n",
        paths as f32 / pairs.max(1) as f32
    )?;
    let with_threshold = |levels: Vec<Vec<_>>| {
        let mut predictions: Vec<Predictions> = levels
            .into_iter()
            .map(|answers| Predictions::new(String::new(), 0.0, answers, wanted.clone()))
            .collect();
        let threshold = Predictions::best(&predictions[..1]).0;
        predictions
            .iter_mut()
            .for_each(|predictions| predictions.threshold = threshold);
        predictions
    };
    Ok(answers.into_iter().map(with_threshold).collect())
}

/// The entities that only the first half of an article mentions, and those that only the second
/// does. Both are empty if the halves share no entity, and so have no bridge.
fn entities_by_half(article: &Article) -> [Vec<EntityId>; 2] {
    let cut = article
        .sentences
        .get(article.sentences.len() / 2)
        .map_or(0, |sentence| sentence.start);
    let named = |first| {
        article
            .mentions
            .iter()
            .filter(|mention| (mention.span.start < cut) == first)
            .map(|mention| mention.entity)
            .collect::<BTreeSet<_>>()
    };
    let (first, second) = (named(true), named(false));
    if first.is_disjoint(&second) {
        return Default::default();
    }
    [&first - &second, &second - &first].map(Vec::from_iter)
}

/// Maps entities of the article to entities of the donor that have the same class and are in the
/// same half. Those that lack the most paths choose first.
fn substitutes(
    article: &Article,
    donor: &Article,
    missing_paths: impl Fn(EntityId) -> usize,
    random: &mut Random,
) -> BTreeMap<EntityId, EntityId> {
    let mut found = BTreeMap::new();
    for (mut own, mut free) in entities_by_half(article)
        .into_iter()
        .zip(entities_by_half(donor))
    {
        free.shuffle(random);
        own.sort_by_cached_key(|&entity| std::cmp::Reverse(missing_paths(entity)));
        for entity in own {
            let fits = |other: &EntityId| {
                donor.entities[other.index()].class == article.entities[entity.index()].class
            };
            found.extend(
                free.iter()
                    .position(fits)
                    .map(|at| (entity, free.swap_remove(at))),
            );
        }
    }
    found
}

/// A corpus of the article's two halves, followed by those of its donors. Also, for each question,
/// up to `max_paths` donors, each given by the document number of its first half.
fn with_donors(
    dev: &[Article],
    index: usize,
    questions: &[Question],
    max_paths: usize,
) -> (Corpus, Vec<Vec<usize>>) {
    let article = &dev[index];
    let mut random = random::stream(0, &format!("strangers {index}"));
    let mut corpus = Sample::apart(from_ref(article), Variation::halved).corpus;
    let mut donated = vec![Vec::new(); questions.len()];
    let others = (index + 1..index + DONORS_TRIED).map(|other| other % dev.len());
    for donor in others
        .filter(|&other| other != index)
        .map(|other| &dev[other])
    {
        let lacking: Vec<usize> = (0..questions.len())
            .filter(|&at| donated[at].len() < max_paths)
            .collect();
        let missing_paths = |entity| {
            let own = lacking.iter().filter(|&&at| questions[at].head == entity);
            own.map(|&at| max_paths - donated[at].len()).sum()
        };
        let substitutes = substitutes(article, donor, missing_paths, &mut random);
        let unrelated = |&at: &usize| {
            let Question { head, tail, .. } = &questions[at];
            substitutes
                .get(head)
                .zip(substitutes.get(tail))
                .is_some_and(|ends| {
                    let mut triples = donor.labels.iter().map(|label| &label.triple);
                    triples.all(|triple| (&triple.head, &triple.tail) != ends)
                })
        };
        let served: Vec<usize> = lacking.iter().copied().filter(unrelated).collect();
        if !served.is_empty() && served.len() as f32 >= MIN_SHARE_SERVED * lacking.len() as f32 {
            for at in served {
                donated[at].push(corpus.documents.len());
            }
            add_donor(&mut corpus, article, donor, &substitutes);
        }
    }
    (corpus, donated)
}

/// Encodes one article with its donors, and returns how many irrelevant paths each pair has.
fn encode<'a>(
    dev: &[Article],
    index: usize,
    max_paths: usize,
    cutter: &Cutter,
    engine: &'a Engine,
) -> Result<(EncodedPairs<'a>, Vec<usize>)> {
    let evaluation = Evaluation::across(from_ref(&dev[index]), &[], cutter)?;
    let questions = evaluation.questions.unwrap_or_default();
    let (corpus, donated) = with_donors(dev, index, &questions, max_paths);
    let window_index = cutter.window_index(&corpus, &())?;
    let [first_half, _] = entities_by_half(&dev[index]);
    let mut pairs = Vec::new();
    for (Question { head, tail, .. }, donated) in questions.into_iter().zip(donated) {
        let halves = if first_half.contains(&head) {
            [0, 1]
        } else {
            [1, 0]
        };
        let through = |first: usize| {
            let documents = halves.map(|half| Some(DocumentId::new(first + half)));
            window_index.best(head, tail, window_index.through(head, tail, documents))
        };
        let paths = through(0);
        if !paths.is_empty() {
            let irrelevant = donated.into_iter().filter_map(|first| through(first).pop());
            pairs.push((Pair { head, tail, paths }, Vec::from_iter(irrelevant)));
        }
    }
    let counts = pairs
        .iter()
        .map(|(_, irrelevant)| irrelevant.len())
        .collect();
    let encoded = EncodedPairs::new(engine, Arc::new(window_index), pairs, evaluation.gold)?;
    Ok((encoded, counts))
}

/// Adds the donor's halves to the corpus, with the article's names and entities in place of their
/// substitutes.
fn add_donor(
    corpus: &mut Corpus,
    article: &Article,
    donor: &Article,
    substitutes: &BTreeMap<EntityId, EntityId>,
) {
    let own = |substitute| {
        substitutes
            .iter()
            .find(|(_, other)| **other == substitute)
            .map(|(&own, _)| own)
    };
    let renamed = donor.renamed(|entity| Some(&*article.entities[own(entity)?.index()].name));
    let mut halves = Sample::apart(&[renamed], Variation::halved).corpus;
    for Mention { entity, .. } in halves
        .documents
        .iter_mut()
        .flat_map(|document| &mut document.mentions)
    {
        *entity = own(*entity).unwrap_or(EntityId::new(corpus.entities.len() + entity.index()));
    }
    corpus.documents.extend(halves.documents);
    corpus.entities.extend(halves.entities);
}
