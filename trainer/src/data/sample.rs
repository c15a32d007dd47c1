//! A sample is a small corpus made of articles, with the right answer for each pair.

use super::{Article, Entity, Variation};
use crate::lesson::{Lesson, Question, Target};
use crate::random::Random;
use crate::rules::mining::Implications;
use anyhow::Result;
use rand::Rng;
use relweave_engine::corpus::{
    ByteSpan, Corpus, Document, DocumentId, EntityId, EntityKind, Mention, Topic, Triple,
};
use relweave_engine::plan::{Cutter, Pair};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The share of unrelated pairs across two articles that is trained on.
const STRANGERS: f64 = 0.4;

#[derive(Default)]
pub struct Sample {
    pub corpus: Corpus,
    pub entities: Vec<Entity>,
    /// For each entity, the first and the last article that has it.
    articles: Vec<[usize; 2]>,
    added: usize,
    /// For each distinctive name, the first entity that has it.
    first_called: FxHashMap<Entity, usize>,
    targets: BTreeMap<(EntityId, EntityId), Target>,
    unjudged: Vec<[EntityId; 2]>,
    pub sparse: bool,
    /// For each entity, how much its pairs count.
    weights: Vec<f32>,
}

impl Sample {
    /// Articles side by side, with no entity in common.
    pub fn apart(articles: &[Article], vary: impl Fn(&Article) -> Variation) -> Self {
        let mut sample = Self::default();
        articles
            .iter()
            .for_each(|article| sample.add(article, &vary(article), false));
        sample
    }

    /// With `merge`, the article's distinctive entities become one with their namesakes so far.
    pub fn add(&mut self, article: &Article, variation: &Variation, merge: bool) {
        let ids = self.add_entities(article, merge);
        self.weights.resize(self.entities.len(), variation.weight);
        let cut = variation
            .cut
            .map(|sentence| article.sentences[sentence].start);
        let starts: Vec<usize> = [0].into_iter().chain(cut).collect();
        let first = self.corpus.documents.len();
        let place = |span: ByteSpan| {
            let part = starts.partition_point(|&start| start <= span.start) - 1;
            (
                DocumentId::new(first + part),
                ByteSpan::from(span.start - starts[part]..span.end - starts[part]),
            )
        };
        self.add_documents(article, variation, &starts, &ids);
        for mention in &variation.mentions {
            let (document, span) = place(mention.span);
            self.corpus.documents[document.index()]
                .mentions
                .push(Mention {
                    span,
                    entity: ids[mention.entity.index()],
                });
        }
        for label in &article.labels {
            let Triple {
                head,
                tail,
                relation,
            } = label.triple;
            let target = self.label(
                Triple {
                    head: ids[head.index()],
                    tail: ids[tail.index()],
                    relation,
                },
                label.probability,
            );
            target.evidence.extend(
                label
                    .evidence
                    .iter()
                    .map(|&sentence| place(article.sentences[sentence])),
            );
        }
        self.unjudged.extend(
            article
                .unjudged
                .iter()
                .map(|pair| pair.map(|entity| ids[entity.index()])),
        );
        self.sparse |= article.sparse;
    }

    /// The article's parts, which begin at `starts`, without their mentions.
    fn add_documents(
        &mut self,
        article: &Article,
        variation: &Variation,
        starts: &[usize],
        ids: &[EntityId],
    ) {
        for (part, &start) in starts.iter().enumerate() {
            let end = starts.get(part + 1).copied().unwrap_or(article.text.len());
            let topic = variation.topic.filter(|_| part > 0);
            let topic = topic.map(|topic| Topic {
                entity: ids[topic.index()],
                name: article.entities[topic.index()].name.clone(),
            });
            self.corpus.documents.push(Document {
                text: article.text[start..end].into(),
                mentions: Vec::new(),
                topic,
            });
        }
    }

    fn add_entities(&mut self, article: &Article, merge: bool) -> Vec<EntityId> {
        let number = self.added;
        self.added += 1;
        let add = |entity: &Entity| {
            let namesake = self
                .first_called
                .get(entity)
                .copied()
                .filter(|&index| merge && self.articles[index][1] != number);
            let index = namesake.unwrap_or_else(|| {
                if entity.is_distinctive() {
                    self.first_called
                        .entry(entity.clone())
                        .or_insert(self.entities.len());
                }
                self.entities.push(entity.clone());
                // Dates and numbers too are annotated with entities, as in a NIF corpus.
                self.corpus.entities.push(EntityKind::Named);
                self.articles.push([number; 2]);
                self.entities.len() - 1
            });
            self.articles[index][1] = number;
            EntityId::new(index)
        };
        article.entities.iter().map(add).collect()
    }

    /// A pair across two articles holds no relation, unless the rules imply one.
    pub fn label_strangers(&mut self, implications: &Implications) {
        for triple in implications.consequences(&self.facts()) {
            if self.are_strangers(triple.head, triple.tail) {
                self.label(triple, 1.0);
            }
        }
    }

    fn label(&mut self, triple: Triple, probability: f32) -> &mut Target {
        let target = self.targets.entry((triple.head, triple.tail)).or_default();
        let known = target.labels.entry(triple.relation).or_default();
        *known = known.max(probability);
        target
    }

    /// Whether no article has both entities.
    fn are_strangers(&self, a: EntityId, b: EntityId) -> bool {
        !self.articles[a.index()]
            .iter()
            .any(|article| self.articles[b.index()].contains(article))
    }

    pub fn lesson(mut self, cutter: &Cutter, random: &mut Random) -> Result<Lesson> {
        let atlas = cutter.atlas(&self.corpus, &())?;
        let mut questions = Vec::new();
        let present: Vec<EntityId> = (0..atlas.entities())
            .map(EntityId::new)
            .filter(|&entity| !atlas.homes(entity).is_empty())
            .collect();
        for (head, tail) in present
            .iter()
            .flat_map(|&head| present.iter().map(move |&tail| (head, tail)))
        {
            let target = self.targets.remove(&(head, tail));
            let spared = target.is_none()
                && self.are_strangers(head, tail)
                && !random.random_bool(STRANGERS);
            if !spared && !self.unjudged.contains(&[head, tail]) {
                questions.push(Question {
                    pair: Pair {
                        head,
                        tail,
                        paths: atlas.retrieve(head, tail),
                    },
                    target: target.unwrap_or_default(),
                    weight: self.weights[head.index()].min(self.weights[tail.index()]),
                });
            }
        }
        let classes = self.entities.iter().map(|entity| entity.class).collect();
        Ok(Lesson {
            atlas,
            questions,
            classes,
            sparse: self.sparse,
        })
    }

    /// The triples that are more likely true than not, in order.
    pub fn facts(&self) -> Vec<Triple> {
        let facts = self.targets.iter().flat_map(|(&(head, tail), target)| {
            target.likely().map(move |relation| Triple {
                head,
                tail,
                relation,
            })
        });
        facts.collect()
    }
}
