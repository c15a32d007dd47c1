//! A model-written *passage*: a text with slots in place of names, and its facts.
//! `training/README.md` has the format.

use super::relations::{find, relation_iri};
use super::slots::{Form, Kind, Name};
use super::{Article, Entity, Label, Variation};
use crate::example::Coverage;
use crate::mining::Implications;
use anyhow::{Context, Result, bail};
use relweave_engine::corpus::{EntityId, Mention, Triple};
use relweave_engine::link::sentences;
use relweave_engine::model::Relation;
use std::sync::Arc;

pub struct Passage {
    /// The words before each mention, with its slot and form.
    mentions: Vec<(String, EntityId, Form)>,
    /// The words after the last mention.
    end: String,
    pub slots: Vec<Kind>,
    /// What the text states.
    pub facts: Vec<Triple>,
    /// The stated facts, and those that they imply.
    labels: Vec<Label>,
    open: Vec<Triple>,
    pub coverage: Option<Arc<Coverage>>,
}

/// The weight of a passage's pair in the loss, against 1 for an article's. A passage has few pairs,
/// and its labels are exact.
const WEIGHT: f32 = 4.0;
/// Marks the start of another document in the text. The sentence splitter takes it for white space.
const NEXT_DOCUMENT: &str = "\n\n\u{c}";

impl Passage {
    /// Parses the text that follows an `@`. Facts whose property is not in `relations` are skipped.
    pub fn parse(block: &str, relations: &[Relation]) -> Result<Self> {
        let (_genre, rest) = block.trim().split_once('\n').context("it has no text")?;
        let (text, facts) = rest.rsplit_once("\n=").context("it has no line of facts")?;
        let text = text.trim().replace("\n---\n", NEXT_DOCUMENT);
        let (mut names, mut mentions, mut rest) = (Vec::new(), Vec::new(), &*text);
        while let Some((before, after)) = rest.split_once('{') {
            let (slot, after) = after.split_once('}').context("a slot is not closed")?;
            let (name, form) = slot.split_once('.').unzip();
            let name = name.unwrap_or(slot);
            if !names.contains(&name) {
                names.push(name);
            }
            mentions.push((before.into(), slot_of(&names, name)?, Form::named(form)?));
            rest = after;
        }
        let (mut stated, mut open) = (Vec::new(), Vec::new());
        for fact in facts
            .split(';')
            .map(str::trim)
            .filter(|fact| !fact.is_empty())
        {
            let [head, property, tail] =
                Vec::from_iter(fact.trim_start_matches('?').split_whitespace())[..]
            else {
                bail!("`{fact}` is not a head, a property and a tail");
            };
            let (head, tail) = (slot_of(&names, head)?, slot_of(&names, tail)?);
            let list = if fact.starts_with('?') {
                &mut open
            } else {
                &mut stated
            };
            let relation = find(relations, &relation_iri(property)?);
            list.extend(relation.map(|relation| Triple {
                head,
                tail,
                relation,
            }));
        }
        Ok(Self {
            end: rest.into(),
            slots: names.into_iter().map(Kind::of).collect::<Result<_>>()?,
            labels: Vec::new(),
            facts: stated,
            mentions,
            open,
            coverage: None,
        })
    }

    /// Labels the facts and all that follows from them by `implications`. The triples that
    /// `companions` add are left unjudged, because labelled articles often have them and a
    /// passage's writer does not list them.
    pub fn close(&mut self, implications: &Implications, companions: &Implications) {
        let stated = self.facts.iter().map(|&fact| (fact, 1.0));
        let mut all = implications.consequences(stated.clone(), 3);
        all.retain(|triple, _| !self.open.contains(triple));
        all.extend(stated);
        let open = self.open.iter().map(|&fact| (fact, 1.0));
        let related = all.iter().map(|(&fact, &probability)| (fact, probability));
        let related: Vec<_> = related.chain(open).collect();
        self.open
            .extend(companions.consequences(related, 1).into_keys());
        self.labels = all.into_iter().map(Label::without_evidence).collect();
    }

    fn words(&self) -> impl Iterator<Item = &String> {
        self.mentions
            .iter()
            .map(|(words, ..)| words)
            .chain([&self.end])
    }

    /// Whether it is short enough to be an item of a list.
    pub fn is_one_line(&self) -> bool {
        self.words().all(|words| !words.contains('\n'))
            && self.words().map(String::len).sum::<usize>() < 100
    }

    /// The passage with a name in each slot.
    pub fn filled(&self, names: &[Name]) -> (Article, Variation) {
        let (mut text, mut mentions) = (String::new(), Vec::new());
        for &(ref before, entity, form) in &self.mentions {
            text += before;
            let start = text.len();
            text += names[entity.index()].in_form(form);
            let span = (start..text.len()).into();
            mentions.push(Mention { span, entity });
        }
        text += &self.end;
        let entity = |(name, kind): (&Name, &Kind)| Entity {
            name: name.whole.clone(),
            class: Some(kind.class),
        };
        let article = Article {
            sentences: sentences(&text, &mentions),
            entities: names.iter().zip(&self.slots).map(entity).collect(),
            labels: self.labels.clone(),
            unjudged: Vec::new(),
            open: self.open.clone(),
            sparse: false,
            coverage: self.coverage.clone(),
            mentions,
            text,
        };
        let opens_document =
            |&at: &usize| article.text[..article.sentences[at].start].ends_with(NEXT_DOCUMENT);
        let variation = Variation {
            cuts: (0..article.sentences.len())
                .filter(opens_document)
                .collect(),
            weight: WEIGHT,
            ..Variation::whole(&article)
        };
        (article, variation)
    }
}

fn slot_of(names: &[&str], name: &str) -> Result<EntityId> {
    let position = names.iter().position(|&other| other == name);
    position
        .map(EntityId::new)
        .with_context(|| format!("the text has no slot `{name}`"))
}
