//! An *article* is any labelled text for training. This file also edits an article's text and keeps
//! its mentions in place.

use crate::class::Class;
use crate::example::Coverage;
use crate::random::Random;
use rand::Rng;
use rand::seq::IndexedRandom;
use relweave_engine::corpus::{ByteSpan, EntityId, EntityKind, Mention, Triple};
use relweave_engine::link::word_spans;
use std::sync::Arc;

/// When two articles are joined, how often the shared entity is the other article's lead entity.
const BRIDGED_BY_LEAD: f64 = 0.6;

/// A labelled text. Its entities are numbered from zero, independently of other articles.
#[derive(Clone, Default)]
pub struct Article {
    pub text: String,
    pub sentences: Vec<ByteSpan>,
    pub mentions: Vec<Mention>,
    pub entities: Vec<Entity>,
    pub labels: Vec<Label>,
    /// Pairs whose labels are unknown, and that the loss ignores.
    pub unjudged: Vec<[EntityId; 2]>,
    /// Single triples whose truth is unknown, and that the loss ignores.
    pub open: Vec<Triple>,
    /// Whether many true facts have no label.
    pub sparse: bool,
    /// The relations that it was labelled for. `None` means all.
    pub coverage: Option<Arc<Coverage>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Entity {
    /// The text of its longest mention.
    pub name: String,
    pub class: Option<Class>,
}

impl Entity {
    /// Whether the same name in another article is likely to be the same entity.
    pub fn is_distinctive(&self) -> bool {
        match self.class {
            Some(Class::Time | Class::Number) => false,
            Some(Class::Person) => self.name.contains(' '),
            _ => true,
        }
    }

    pub fn kind(&self) -> EntityKind {
        self.class.map_or(EntityKind::Named, Class::kind)
    }
}

#[derive(Clone)]
pub struct Label {
    pub triple: Triple,
    /// Below 1 where a model gave the label.
    pub probability: f32,
    /// Positions in [`Article::sentences`].
    pub evidence: Vec<usize>,
}

impl Label {
    pub fn without_evidence((triple, probability): (Triple, f32)) -> Self {
        Self {
            triple,
            probability,
            evidence: Vec::new(),
        }
    }
}

/// A span of text, and its replacement.
pub type Edit = (ByteSpan, String);

impl Article {
    /// The entity that is mentioned first, which the article is usually about.
    pub fn lead(&self) -> Option<EntityId> {
        self.mentions.first().map(|mention| mention.entity)
    }

    pub fn is_mentioned(&self, span: ByteSpan) -> bool {
        self.mentions
            .iter()
            .any(|mention| mention.span.overlaps(span))
    }

    /// The words in a span of the text that start with a letter.
    pub fn words(&self, span: ByteSpan) -> impl Iterator<Item = ByteSpan> {
        word_spans(&self.text[span.range()])
            .map(move |word| (span.start + word.start..span.start + word.end).into())
            .filter(|word: &ByteSpan| self.text[word.range()].starts_with(char::is_alphabetic))
    }

    /// The article with the given names in place of all mentions of some entities.
    pub fn renamed<'a>(&self, name: impl Fn(EntityId) -> Option<&'a str>) -> Self {
        let edit = |mention: &Mention| Some((mention.span, name(mention.entity)?.into()));
        let mut edits: Vec<Edit> = self.mentions.iter().filter_map(edit).collect();
        edits.dedup_by(|later, earlier| later.0.start < earlier.0.end);
        self.edited(&edits)
    }

    /// A copy in which a minor entity is renamed to an entity of `other` of the same class. The two
    /// articles then share a rare name and little else, which gives paths across documents that
    /// state nothing. `None` if there are no such entities.
    pub fn joined_to(&self, other: &Self, random: &mut Random) -> Option<Self> {
        let mut bridges = other.distinctive();
        if random.random_bool(BRIDGED_BY_LEAD) {
            bridges.truncate(1);
        }
        let bridge = &other.entities[bridges.choose(random)?.index()];
        let mut minor = self.distinctive();
        minor.retain(|&own| {
            Some(own) != self.lead() && self.entities[own.index()].class == bridge.class
        });
        let &replaced = minor.choose(random)?;
        Some(self.renamed(|entity| (entity == replaced).then_some(&*bridge.name)))
    }

    /// The distinctive entities, in the order of their first mentions.
    fn distinctive(&self) -> Vec<EntityId> {
        let mut found = Vec::new();
        for &Mention { entity, .. } in &self.mentions {
            if self.entities[entity.index()].is_distinctive() && !found.contains(&entity) {
                found.push(entity);
            }
        }
        found
    }

    /// A copy with a paragraph break after some of its sentences.
    pub fn in_paragraphs(&self, random: &mut Random) -> Self {
        let share = random.random_range(0.1..0.7);
        let gaps = self
            .sentences
            .windows(2)
            .map(|two| two[0].end..two[1].start);
        let gaps = gaps.filter(|gap| !gap.is_empty() && random.random_bool(share));
        self.edited(&Vec::from_iter(gaps.map(|gap| (gap.into(), "\n\n".into()))))
    }

    /// Applies `edits`, which must be in order and must not overlap. A mention that an edit
    /// overlaps grows to contain it. An insertion at the edge of a mention stays outside the
    /// mention, and one at the start of a sentence becomes part of the sentence.
    pub fn edited(&self, edits: &[Edit]) -> Self {
        let mut text = String::new();
        let mut next = 0;
        let mut placed = Vec::new();
        for (old, words) in edits {
            text += &self.text[next..old.start];
            placed.push((*old, ByteSpan::from(text.len()..text.len() + words.len())));
            text += words;
            next = old.end;
        }
        text += &self.text[next..];
        let moved = |offset: usize, is_start: bool, past_insertion: bool| {
            let passed = |(old, _): &&(ByteSpan, ByteSpan)| {
                old.start < offset || (past_insertion && old.end == offset)
            };
            match placed.iter().rfind(passed) {
                Some((old, new)) if offset < old.end && is_start => new.start,
                Some((old, new)) => new.end + offset.saturating_sub(old.end),
                None => offset,
            }
        };
        let mut article = Self {
            text,
            ..self.clone()
        };
        for sentence in &mut article.sentences {
            *sentence =
                (moved(sentence.start, true, false)..moved(sentence.end, false, true)).into();
        }
        for Mention { span, entity } in &mut article.mentions {
            let was_name = self.text[span.range()] == self.entities[entity.index()].name;
            *span = (moved(span.start, true, true)..moved(span.end, false, false)).into();
            if was_name {
                article.entities[entity.index()].name = article.text[span.range()].into();
            }
        }
        article
    }
}
