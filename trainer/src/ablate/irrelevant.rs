//! Irrelevant paths: two documents that name a pair, share a bridge, and state nothing about it.
//!
//! They are the halves of another article, whose entities have been renamed to this one's of the
//! same class. Such a path is given to a pair only if the entities that it replaced are unrelated.

use super::scorer::{Case, Scorer};
use crate::data::{Article, Edit, Sample, Variation};
use crate::exam::Exam;
use crate::metrics::Marks;
use crate::random::{self, Random};
use anyhow::Result;
use rand::seq::SliceRandom;
use relweave_engine::corpus::{DocumentId, EntityId, Mention};
use relweave_engine::plan::{Cutter, Pair, Path};
use relweave_engine::runtime::Graph;
use std::collections::{BTreeMap, BTreeSet};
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
    let (most, ends) = (added[added.len() - 1], [added[0], added[added.len() - 1]]);
    let levels = |graph: usize| if graph < 2 { added } else { &ends };
    let mut answers: Vec<Vec<Vec<_>>> = (0..graphs.len())
        .map(|graph| vec![Vec::new(); levels(graph).len()])
        .collect();
    let (mut wanted, mut pairs, mut paths) = (Vec::new(), 0, 0);
    for index in 0..dev.len() {
        let (case, counts) = case(dev, index, most, cutter, scorer)?;
        (pairs, paths) = (pairs + counts.len(), paths + counts.iter().sum::<usize>());
        wanted.extend(case.wanted());
        for (graph, answers) in answers.iter_mut().enumerate() {
            for (&level, answers) in levels(graph).iter().zip(answers) {
                answers.extend(scorer.score(&case, graphs[graph].1.as_ref(), level, None)?);
            }
        }
    }
    println!(
        "{pairs} pairs across halves got {:.1} of {most} irrelevant paths on average.\n",
        paths as f32 / pairs.max(1) as f32
    );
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

/// One article's case, and how many irrelevant paths each of its pairs has.
fn case(
    dev: &[Article],
    index: usize,
    most: usize,
    cutter: &Cutter,
    scorer: &Scorer,
) -> Result<(Case, Vec<usize>)> {
    let (article, mut random) = (
        &dev[index],
        random::stream(0, &format!("strangers {index}")),
    );
    let exam = Exam::across(from_ref(article), &[], cutter)?;
    let questions = exam.questions.unwrap_or_default();
    let mut corpus = Sample::apart(from_ref(article), Variation::halved).corpus;
    let mut lent: Vec<Vec<[usize; 2]>> = vec![Vec::new(); questions.len()];
    let [first_half, _] = sides(article);
    for stranger in (index + 1..index + TRIES)
        .filter(|other| other % dev.len() != index)
        .map(|other| &dev[other % dev.len()])
    {
        let needy: Vec<usize> = (0..questions.len())
            .filter(|&at| lent[at].len() < most)
            .collect();
        let need = |entity| {
            needy
                .iter()
                .filter(|&&at| questions[at].head == entity)
                .map(|&at| most - lent[at].len())
                .sum()
        };
        let stand_ins = stand_ins(article, stranger, need, &mut random);
        let unrelated = |at: &&usize| {
            let ends = stand_ins
                .get(&questions[**at].head)
                .zip(stand_ins.get(&questions[**at].tail));
            ends.is_some_and(|(head, tail)| {
                stranger
                    .labels
                    .iter()
                    .all(|label| (&label.triple.head, &label.triple.tail) != (head, tail))
            })
        };
        let served: Vec<&usize> = needy.iter().filter(unrelated).collect();
        if !served.is_empty() && served.len() as f32 >= USEFUL * needy.len() as f32 {
            let start = corpus.documents.len();
            lend(&mut corpus, article, stranger, &stand_ins);
            served.into_iter().for_each(|&at| {
                lent[at].push(if first_half.contains(&questions[at].head) {
                    [start, start + 1]
                } else {
                    [start + 1, start]
                })
            });
        }
    }
    let atlas = cutter.atlas(&corpus, &())?;
    let pairs = questions.iter().zip(lent).map(|(question, lent)| {
        let (head, tail) = (question.head, question.tail);
        let paths = |documents: [usize; 2]| {
            atlas.best(
                head,
                tail,
                atlas.through(
                    head,
                    tail,
                    documents.map(|index| Some(DocumentId::new(index))),
                ),
            )
        };
        let irrelevant: Vec<Path> = lent
            .into_iter()
            .filter_map(|documents| paths(documents).pop())
            .collect();
        (
            Pair {
                head,
                tail,
                paths: paths(if first_half.contains(&head) {
                    [0, 1]
                } else {
                    [1, 0]
                }),
            },
            irrelevant,
        )
    });
    let pairs: Vec<_> = pairs.filter(|(pair, _)| !pair.paths.is_empty()).collect();
    let counts = pairs
        .iter()
        .map(|(_, irrelevant)| irrelevant.len())
        .collect();
    Ok((
        Case::new(Arc::new(atlas), pairs, exam.gold, scorer)?,
        counts,
    ))
}

/// Adds the stranger's halves, with the article's names and entities in place of their stand-ins.
fn lend(
    corpus: &mut relweave_engine::corpus::Corpus,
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
    let edits = stranger.mentions.iter().filter_map(|mention| {
        Some((
            mention.span,
            article.entities[own(mention.entity)?.index()].name.clone(),
        ))
    });
    let mut edits: Vec<Edit> = edits.collect();
    edits.dedup_by(|later, earlier| later.0.start < earlier.0.end);
    let mut halves = Sample::apart(&[stranger.edited(&edits)], Variation::halved).corpus;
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
