//! Fills in the labels that sparse articles lack.

use crate::data::{Article, Label, Sample, Variation};
use crate::example::soft_label;
use crate::mining::Implications;
use anyhow::Result;
use relweave_engine::corpus::{EntityId, Triple};
use relweave_engine::reason::{LOWEST_SCORE, ScoredTriple};
use relweave_engine::{Engine, Request};
use std::collections::BTreeMap;

/// A copy with labels for all that the rules imply.
pub fn closed(article: &Article, implications: &Implications) -> Article {
    let facts = article.labels.iter().map(|label| (label.triple, 1.0));
    let implied = implications.consequences(facts, 2).into_keys();
    let mut article = article.clone();
    article
        .labels
        .extend(implied.map(|triple| Label::without_evidence((triple, 1.0))));
    article
}

/// For each article, a teacher's score for each triple.
pub type TeacherScores = Vec<Vec<(Triple, f32)>>;

pub fn teacher_scores(articles: &[Article], teacher: &Engine) -> Result<TeacherScores> {
    let window_index =
        teacher.window_index(&Sample::apart(articles, Variation::whole).corpus, &())?;
    let (reading, _) = teacher.read(&window_index, &Request::default(), &())?;
    let mut rest = &reading.scored_triples[..];
    let mut first = 0;
    let mut teacher_scores = TeacherScores::new();
    for article in articles {
        let end = first + article.entities.len();
        let (own, later) = rest.split_at(
            rest.partition_point(|scored_triple| scored_triple.triple.head.index() < end),
        );
        let local = |entity: EntityId| EntityId::new(entity.index() - first);
        let local_score = |&ScoredTriple { triple, score, .. }: &ScoredTriple| {
            let triple = Triple {
                head: local(triple.head),
                tail: local(triple.tail),
                ..triple
            };
            (triple, score)
        };
        teacher_scores.push(own.iter().map(local_score).collect());
        rest = later;
        first = end;
    }
    Ok(teacher_scores)
}

/// Adds soft labels, from the mean of the teachers' scores.
pub fn relabel(articles: &mut [Article], teachers: &[TeacherScores]) {
    for (index, article) in articles.iter_mut().enumerate() {
        let mut scores = BTreeMap::new();
        for &(triple, score) in teachers
            .iter()
            .flat_map(|teacher_scores| &teacher_scores[index])
        {
            *scores.entry(triple).or_insert(LOWEST_SCORE) +=
                (score - LOWEST_SCORE) / teachers.len() as f32;
        }
        let label = |(triple, score)| Some(Label::without_evidence((triple, soft_label(score)?)));
        article.labels.extend(scores.into_iter().filter_map(label));
        article.sparse = false;
    }
}
