//! A labelled text, and changes to its words.

use relweave_engine::corpus::{ByteSpan, EntityId, EntityKind, Mention, Triple};

/// A text with entities of its own, numbered from zero.
#[derive(Clone)]
pub struct Article {
    pub text: String,
    pub sentences: Vec<ByteSpan>,
    pub mentions: Vec<Mention>,
    pub entities: Vec<Entity>,
    pub labels: Vec<Label>,
    /// Heads and tails that the loss leaves out.
    pub unjudged: Vec<[EntityId; 2]>,
    /// Many true facts have no label.
    pub sparse: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Entity {
    /// Its longest mention.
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
        match self.class {
            Some(Class::Time) => EntityKind::Date,
            Some(Class::Number) => EntityKind::Number,
            _ => EntityKind::Named,
        }
    }
}

/// An entity's type. It is a target in training and never an input, since users' graphs lack it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Class {
    Person,
    Organisation,
    Place,
    Time,
    Number,
    Other,
}

impl Class {
    pub const COUNT: usize = Self::Other as usize + 1;
}

#[derive(Clone)]
pub struct Label {
    pub triple: Triple,
    /// Below 1 where a model gave the label.
    pub probability: f32,
    /// Positions in [`Article::sentences`].
    pub evidence: Vec<usize>,
}

/// A stretch of text, and what takes its place.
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

    /// The runs of letters in a stretch of the text.
    pub fn words(&self, span: ByteSpan) -> impl Iterator<Item = ByteSpan> {
        let mut next = span.start;
        let parts = self.text[span.range()].split_inclusive(|c: char| !c.is_alphabetic());
        parts.filter_map(move |part| {
            let start = next;
            let word = part.trim_end_matches(|c: char| !c.is_alphabetic());
            next += part.len();
            (!word.is_empty()).then(|| (start..start + word.len()).into())
        })
    }

    /// `edits` are in order and do not overlap. A mention that an edit reaches into grows to hold it.
    /// An insertion at the edge of a mention stays outside it, and at the start of a sentence joins it.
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
