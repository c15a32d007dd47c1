//! A sample is a small corpus made of articles, with the right answer for each pair.

use super::{Article, Entity, Variation};
use crate::rules::mining::Implications;
use relweave_engine::corpus::{
    ByteSpan, Corpus, Document, DocumentId, EntityId, EntityKind, Mention, RelationId, Topic,
    Triple,
};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Target {
    pub relations: BTreeMap<RelationId, f32>,
    pub evidence: Vec<(DocumentId, ByteSpan)>,
}

#[derive(Default)]
pub struct Sample {
    pub corpus: Corpus,
    pub entities: Vec<Entity>,
    /// For each entity, the first and the last article that has it.
    articles: Vec<[usize; 2]>,
    added: usize,
    pub targets: BTreeMap<(EntityId, EntityId), Target>,
    pub unjudged: Vec<[EntityId; 2]>,
    pub sparse: bool,
    /// Its articles have kept only a few entities.
    pub bare: bool,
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

    fn add_entities(&mut self, article: &Article, merge: bool) -> Vec<EntityId> {
        let (number, earlier) = (self.added, if merge { self.entities.len() } else { 0 });
        self.added += 1;
        let add = |entity: &Entity| {
            let same = |&index: &usize| {
                self.entities[index] == *entity && self.articles[index][1] != number
            };
            let index = (0..earlier)
                .find(same)
                .filter(|_| entity.is_distinctive())
                .unwrap_or_else(|| {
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
        let known = target.relations.entry(triple.relation).or_default();
        *known = known.max(probability);
        target
    }

    /// Whether no article has both entities.
    pub fn are_strangers(&self, a: EntityId, b: EntityId) -> bool {
        !self.articles[a.index()]
            .iter()
            .any(|article| self.articles[b.index()].contains(article))
    }

    /// The triples that are more likely true than not, in order.
    pub fn facts(&self) -> Vec<Triple> {
        let facts = self.targets.iter().flat_map(|(&(head, tail), target)| {
            let likely = target
                .relations
                .iter()
                .filter(|&(_, &probability)| probability > 0.5);
            likely.map(move |(&relation, _)| Triple {
                head,
                tail,
                relation,
            })
        });
        facts.collect()
    }
}
