//! Irrelevant paths: two documents that name a pair, share a bridge, and state nothing about it.
//!
//! They are the halves of another article, whose entities have been renamed to this one's of the
//! same class. Such a path is given to a pair only if the entities that it replaced are unrelated.

use super::scorer::{Case, Scorer};
use crate::data::{Article, Sample, Variation};
use crate::evaluation::Evaluation;
use crate::metrics::Marks;
use crate::random::{self, Random};
use anyhow::Result;
use rand::seq::SliceRandom;
use relweave_engine::corpus::{Corpus, DocumentId, EntityId, Mention};
use relweave_engine::plan::{Cutter, Pair, Question};
use relweave_engine::runtime::Graph;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::slice::from_ref;
use std::sync::Arc;

/// The strangers that are tried for one article.
const TRIES: usize = 600;
/// A stranger is taken if it serves this share of the pairs that still need paths.
const USEFUL: f32 = 0.25;

/// For each graph, its marks at each number of added paths, with the best threshold for none.
/// Only the first two graphs are scored at the numbers in between.
pub fn marks(
    dev: &[Article],
    cutter: &Cutter,
    scorer: &Scorer,
    graphs: &[(&str, Option<Graph>)],
    added: &[usize],
) -> Result<Vec<Vec<Marks>>> {
    let most = added[added.len() - 1];
    let ends = [added[0], added[added.len() - 1]];
    let levels = |graph: usize| if graph < 2 { added } else { &ends };
    let mut answers: Vec<Vec<Vec<_>>> = (0..graphs.len())
        .map(|graph| vec![Vec::new(); levels(graph).len()])
        .collect();
    let mut wanted = Vec::new();
    let mut pairs = 0;
    let mut paths = 0;
    for index in 0..dev.len() {
        let (case, counts) = case(dev, index, most, cutter, scorer)?;
        pairs += counts.len();
        paths += counts.iter().sum::<usize>();
        wanted.extend(case.wanted());
        for (graph, answers) in answers.iter_mut().enumerate() {
            for (&level, answers) in levels(graph).iter().zip(answers) {
                answers.extend(scorer.score(&case, graphs[graph].1.as_ref(), level, None)?);
            }
        }
    }
    writeln!(
        std::io::stdout(),
        "{pairs} pairs across halves got {:.1} of {most} irrelevant paths on average.\n",
        paths as f32 / pairs.max(1) as f32
    )?;
    let marked = |levels: Vec<Vec<_>>| {
        let mut marks: Vec<Marks> = levels
            .into_iter()
            .map(|answers| Marks::new(String::new(), 0.0, answers, wanted.clone()))
            .collect();
        let threshold = Marks::best(&marks[..1]).0;
        marks
            .iter_mut()
            .for_each(|marks| marks.threshold = threshold);
        marks
    };
    Ok(answers.into_iter().map(marked).collect())
}

/// The entities that only the first half of an article names, and those that only the second does.
fn sides(article: &Article) -> [Vec<EntityId>; 2] {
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

/// For some of the article's entities, a stranger's of the same class and half. The neediest choose first.
fn stand_ins(
    article: &Article,
    stranger: &Article,
    need: impl Fn(EntityId) -> usize,
    random: &mut Random,
) -> BTreeMap<EntityId, EntityId> {
    let mut found = BTreeMap::new();
    for (mut own, mut free) in sides(article).into_iter().zip(sides(stranger)) {
        free.shuffle(random);
        own.sort_by_cached_key(|&entity| std::cmp::Reverse(need(entity)));
        for entity in own {
            let fits = |other: &EntityId| {
                stranger.entities[other.index()].class == article.entities[entity.index()].class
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

/// The article's halves, and then those of strangers. For each question, up to `most` of these, by
/// the number of their first half.
fn with_strangers(
    dev: &[Article],
    index: usize,
    questions: &[Question],
    most: usize,
) -> (Corpus, Vec<Vec<usize>>) {
    let article = &dev[index];
    let mut random = random::stream(0, &format!("strangers {index}"));
    let mut corpus = Sample::apart(from_ref(article), Variation::halved).corpus;
    let mut lent = vec![Vec::new(); questions.len()];
    let others = (index + 1..index + TRIES).map(|other| other % dev.len());
    for stranger in others
        .filter(|&other| other != index)
        .map(|other| &dev[other])
    {
        let needy: Vec<usize> = (0..questions.len())
            .filter(|&at| lent[at].len() < most)
            .collect();
        let need = |entity| {
            let own = needy.iter().filter(|&&at| questions[at].head == entity);
            own.map(|&at| most - lent[at].len()).sum()
        };
        let stand_ins = stand_ins(article, stranger, need, &mut random);
        let unrelated = |&at: &usize| {
            let Question { head, tail, .. } = &questions[at];
            stand_ins
                .get(head)
                .zip(stand_ins.get(tail))
                .is_some_and(|ends| {
                    let mut triples = stranger.labels.iter().map(|label| &label.triple);
                    triples.all(|triple| (&triple.head, &triple.tail) != ends)
                })
        };
        let served: Vec<usize> = needy.iter().copied().filter(unrelated).collect();
        if !served.is_empty() && served.len() as f32 >= USEFUL * needy.len() as f32 {
            for at in served {
                lent[at].push(corpus.documents.len());
            }
            lend(&mut corpus, article, stranger, &stand_ins);
        }
    }
    (corpus, lent)
}

/// One article's case, and how many irrelevant paths each of its pairs has.
fn case(
    dev: &[Article],
    index: usize,
    most: usize,
    cutter: &Cutter,
    scorer: &Scorer,
) -> Result<(Case, Vec<usize>)> {
    let evaluation = Evaluation::across(from_ref(&dev[index]), &[], cutter)?;
    let questions = evaluation.questions.unwrap_or_default();
    let (corpus, lent) = with_strangers(dev, index, &questions, most);
    let window_index = cutter.window_index(&corpus, &())?;
    let [first_half, _] = sides(&dev[index]);
    let mut pairs = Vec::new();
    for (Question { head, tail, .. }, lent) in questions.into_iter().zip(lent) {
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
            let irrelevant = lent.into_iter().filter_map(|first| through(first).pop());
            pairs.push((Pair { head, tail, paths }, Vec::from_iter(irrelevant)));
        }
    }
    let counts = pairs
        .iter()
        .map(|(_, irrelevant)| irrelevant.len())
        .collect();
    let case = Case::new(Arc::new(window_index), pairs, evaluation.gold, scorer)?;
    Ok((case, counts))
}

/// Adds the stranger's halves, with the article's names and entities in place of their stand-ins.
fn lend(
    corpus: &mut Corpus,
    article: &Article,
    stranger: &Article,
    stand_ins: &BTreeMap<EntityId, EntityId>,
) {
    let own = |stand_in| {
        stand_ins
            .iter()
            .find(|(_, other)| **other == stand_in)
            .map(|(&own, _)| own)
    };
    let renamed = stranger.renamed(|entity| Some(&*article.entities[own(entity)?.index()].name));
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
