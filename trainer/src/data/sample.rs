//! A *sample* is a small corpus made of several articles, with the right answer for each pair.

use super::{Article, Entity, Variation};
use crate::example::{Coverage, Example, Hint, Question, Target, Truth};
use crate::mining::Implications;
use anyhow::Result;
use relweave_engine::corpus::{
    ByteSpan, Corpus, Document, DocumentId, EntityId, EntityKind, Mention, Topic, Triple,
};
use relweave_engine::plan::{Cutter, Pair};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

/// How many times the implications are applied to their own results.
const ROUNDS: usize = 2;

#[derive(Default)]
pub struct Sample {
    pub corpus: Corpus,
    pub entities: Vec<Entity>,
    /// For each entity, the articles that have it.
    articles: Vec<Vec<usize>>,
    /// For each article.
    coverages: Vec<Option<Arc<Coverage>>>,
    /// For each distinctive name, the first entity that has it. Later entities of that name may be
    /// merged with it.
    first_called: FxHashMap<Entity, usize>,
    targets: BTreeMap<(EntityId, EntityId), Target>,
    unjudged: Vec<[EntityId; 2]>,
    pub sparse: bool,
    /// For each entity, the weight of its pairs in the loss.
    weights: Vec<f32>,
}

impl Sample {
    /// A sample in which no two articles share an entity.
    pub fn apart(articles: &[Article], vary: impl Fn(&Article) -> Variation) -> Self {
        let mut sample = Self::default();
        articles
            .iter()
            .for_each(|article| sample.add(article, &vary(article), false));
        sample
    }

    /// Adds an article. With `merge`, each of its distinctive entities becomes the same entity as
    /// an earlier one of that name and class.
    pub fn add(&mut self, article: &Article, variation: &Variation, merge: bool) {
        let ids = self.add_entities(article, merge);
        self.weights.resize(self.entities.len(), variation.weight);
        let cuts = variation
            .cuts
            .iter()
            .map(|&cut| article.sentences[cut].start);
        let starts: Vec<usize> = [0].into_iter().chain(cuts).collect();
        let places = self.add_documents(article, variation, &starts, &ids);
        let place = |span: ByteSpan| {
            let part = starts.partition_point(|&start| start <= span.start) - 1;
            let (document, offset) = places[part];
            let [start, end] = [span.start, span.end].map(|at| at - starts[part] + offset);
            (document, ByteSpan::from(start..end))
        };
        let renumbered = |triple: Triple| Triple {
            head: ids[triple.head.index()],
            tail: ids[triple.tail.index()],
            ..triple
        };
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
            let target = self.label(renumbered(label.triple), label.probability);
            target.evidence.extend(
                label
                    .evidence
                    .iter()
                    .map(|&sentence| place(article.sentences[sentence])),
            );
        }
        for open in article.open.iter().copied().map(renumbered) {
            let target = self.targets.entry((open.head, open.tail)).or_default();
            target.hints.insert(open.relation, Hint::NONE);
        }
        self.unjudged.extend(
            article
                .unjudged
                .iter()
                .map(|pair| pair.map(|entity| ids[entity.index()])),
        );
        self.sparse |= article.sparse;
    }

    /// Adds the article's parts, which begin at the offsets `starts`, without their mentions.
    /// Returns each part's document, and its offset in that document.
    fn add_documents(
        &mut self,
        article: &Article,
        variation: &Variation,
        starts: &[usize],
        ids: &[EntityId],
    ) -> Vec<(DocumentId, usize)> {
        let documents = &mut self.corpus.documents;
        let add = |(part, &start): (usize, &usize)| {
            let end = starts.get(part + 1).copied().unwrap_or(article.text.len());
            match (part, variation.follows, documents.last_mut()) {
                (0, Some(between), Some(last)) => last.text += between,
                _ => documents.push(Document {
                    topic: variation.topic.filter(|_| part > 0).map(|topic| Topic {
                        entity: ids[topic.index()],
                        name: article.entities[topic.index()].name.clone(),
                    }),
                    ..Document::default()
                }),
            }
            let last = documents.len() - 1;
            let offset = documents[last].text.len();
            documents[last].text += &article.text[start..end];
            (DocumentId::new(last), offset)
        };
        starts.iter().enumerate().map(add).collect()
    }

    fn add_entities(&mut self, article: &Article, merge: bool) -> Vec<EntityId> {
        let number = self.coverages.len();
        self.coverages.push(article.coverage.clone());
        let add = |entity: &Entity| {
            let namesake = self
                .first_called
                .get(entity)
                .copied()
                .filter(|&index| merge && !self.articles[index].contains(&number));
            let index = namesake.unwrap_or_else(|| {
                if entity.is_distinctive() {
                    self.first_called
                        .entry(entity.clone())
                        .or_insert(self.entities.len());
                }
                self.entities.push(entity.clone());
                // Dates and numbers are annotated entities too, as they are in a NIF corpus.
                self.corpus.entities.push(EntityKind::Named);
                self.articles.push(Vec::new());
                self.entities.len() - 1
            });
            self.articles[index].push(number);
            EntityId::new(index)
        };
        article.entities.iter().map(add).collect()
    }

    /// The triples that the rules imply between entities that share no article. No other relation
    /// holds between such entities.
    pub fn implied(&self, implications: &Implications) -> BTreeMap<Triple, f32> {
        let probability =
            |fact: &Triple| self.targets[&(fact.head, fact.tail)].labels[&fact.relation];
        let facts = self
            .facts()
            .into_iter()
            .map(|fact| (fact, probability(&fact)));
        let mut implied = implications.consequences(facts, ROUNDS);
        implied.retain(|triple, _| self.share_no_article(triple.head, triple.tail));
        implied
    }

    pub fn label_across_articles(&mut self, implications: &Implications) {
        for (triple, probability) in self.implied(implications) {
            self.label(triple, probability);
        }
    }

    fn label(&mut self, triple: Triple, probability: f32) -> &mut Target {
        let target = self.targets.entry((triple.head, triple.tail)).or_default();
        let known = target.labels.entry(triple.relation).or_default();
        *known = known.max(probability);
        target
    }

    /// Whether the labels leave a triple undecided.
    pub fn is_open(&self, triple: Triple) -> bool {
        let target = self.targets.get(&(triple.head, triple.tail)).cloned();
        match self
            .with_coverage(target, triple.head, triple.tail)
            .truth(triple.relation)
        {
            Truth::Label(label) => label > 0.0 && label <= 0.5,
            Truth::Hint(_) | Truth::Unchecked(_) => true,
        }
    }

    /// A pair's target, with the coverage of the first article that has both entities.
    fn with_coverage(&self, target: Option<Target>, head: EntityId, tail: EntityId) -> Target {
        let coverage = |article: usize| self.coverages[article].clone();
        Target {
            coverage: self.shared_article(head, tail).and_then(coverage),
            ..target.unwrap_or_default()
        }
    }

    fn shared_article(&self, a: EntityId, b: EntityId) -> Option<usize> {
        let mut articles = self.articles[a.index()].iter().copied();
        articles.find(|article| self.articles[b.index()].contains(article))
    }

    /// Whether no article has both entities.
    pub fn share_no_article(&self, a: EntityId, b: EntityId) -> bool {
        self.shared_article(a, b).is_none()
    }

    pub fn example(mut self, cutter: &Cutter) -> Result<Example> {
        let window_index = cutter.window_index(&self.corpus, &())?;
        let mut questions = Vec::new();
        let present: Vec<EntityId> = (0..window_index.entities())
            .map(EntityId::new)
            .filter(|&entity| !window_index.postings(entity).is_empty())
            .collect();
        for (head, tail) in present
            .iter()
            .flat_map(|&head| present.iter().map(move |&tail| (head, tail)))
        {
            let target = self.targets.remove(&(head, tail));
            // No job asks about a date or number as the head, so such pairs are trained only within
            // an article.
            let spared = self.entities[head.index()].kind() != EntityKind::Named
                && self.share_no_article(head, tail);
            let paths = window_index.retrieve(head, tail);
            if !spared && !paths.is_empty() && !self.unjudged.contains(&[head, tail]) {
                questions.push(Question {
                    pair: Pair { head, tail, paths },
                    target: self.with_coverage(target, head, tail),
                    weight: self.weights[head.index()].min(self.weights[tail.index()]),
                });
            }
        }
        let classes = self.entities.iter().map(|entity| entity.class).collect();
        Ok(Example {
            window_index,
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
