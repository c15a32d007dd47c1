//! An *excerpt* is one sentence of an article with only a few of its entities, as short notes and
//! sparse graphs have them. Excerpts are cheap to train on, so they can show rare relations,
//! denials and unrelated pairs far more often than whole articles do.

use super::wordings::{self, SILENT};
use super::{Article, Class, Label, denial};
use crate::random::Random;
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};
use relweave_engine::corpus::{ByteSpan, EntityId, EntityKind, Mention, RelationId};
use std::collections::{BTreeMap, BTreeSet};

/// The shares of excerpts that keep two random entities in place of the related pair, that are
/// replaced by a sentence which names the pair and states nothing, and (of the others) that are
/// rewritten as a denial or a harmless variant.
const ARBITRARY: f64 = 0.15;
const SILENCED: f64 = 0.08;
const REWRITTEN: f64 = 0.55;
/// The probability that each other named entity of the sentence is kept.
const OTHER_ENTITIES: f64 = 0.25;

/// An article, one of its sentences, and a pair that the sentence states a fact about.
type Occurrence<'a> = (&'a Article, usize, [EntityId; 2]);

/// For each relation, the sentences that state it.
pub struct Excerpts<'a>(Vec<Vec<Occurrence<'a>>>);

impl<'a> Excerpts<'a> {
    pub fn new(articles: &[&'a Article]) -> Self {
        let mut places = BTreeMap::<RelationId, Vec<Occurrence>>::new();
        for &article in articles {
            let named: Vec<_> = (0..article.sentences.len())
                .map(|sentence| entities_in(article, sentence))
                .collect();
            for label in article
                .labels
                .iter()
                .filter(|label| label.probability > 0.8)
            {
                let pair = [label.triple.head, label.triple.tail];
                let mut stating = (0..named.len()).filter(|sentence| {
                    pair.iter().all(|entity| named[*sentence].contains(entity))
                        && (label.evidence.is_empty() || label.evidence.contains(sentence))
                });
                // If several sentences mention both entities, it is not known which one states the
                // fact.
                if let (Some(sentence), None) = (stating.next(), stating.next()) {
                    places
                        .entry(label.triple.relation)
                        .or_default()
                        .push((article, sentence, pair));
                }
            }
        }
        Self(places.into_values().collect())
    }

    /// Up to `count` excerpts for one random relation.
    pub fn draw(&self, count: usize, random: &mut Random) -> Vec<Article> {
        let weight = |places: &Vec<Occurrence>| (places.len() as f32).powf(0.25);
        let places = self.0.choose_weighted(random, weight).into_iter().flatten();
        let places = places.choose_multiple(random, count).into_iter();
        places
            .filter_map(|&place| Self::varied(place, random))
            .collect()
    }

    fn varied((article, sentence, pair): Occurrence, random: &mut Random) -> Option<Article> {
        if random.random_bool(SILENCED) {
            return silent(article, pair, random);
        }
        let present = entities_in(article, sentence);
        let core = match random.random_bool(ARBITRARY) {
            true => present.iter().copied().choose_multiple(random, 2),
            false => pair.into(),
        };
        let stays = |entity: &EntityId| {
            core.contains(entity)
                || article.entities[entity.index()].kind() != EntityKind::Named
                || random.random_bool(OTHER_ENTITIES)
        };
        let excerpt = excerpt(
            article,
            sentence,
            &present.into_iter().filter(stays).collect(),
        );
        Some(
            random
                .random_bool(REWRITTEN)
                .then(|| denial::rewritten(&excerpt, random))
                .flatten()
                .unwrap_or(excerpt),
        )
    }
}

/// A "he", "she" or "it" near the start of the sentence, as a mention of the article's lead entity.
/// `None` if the sentence also names that entity.
fn pronoun(article: &Article, sentence: ByteSpan) -> Option<Mention> {
    let entity = article.lead()?;
    let pronouns = match article.entities[entity.index()].class? {
        Class::Person => &["He", "She", "he", "she"][..],
        _ => &["It"],
    };
    let span = article
        .words(sentence)
        .take(4)
        .find(|word| pronouns.contains(&&article.text[word.range()]))?;
    let is_named = article
        .mentions
        .iter()
        .any(|mention| mention.entity == entity && mention.span.overlaps(sentence));
    (!is_named && !article.is_mentioned(span)).then_some(Mention { span, entity })
}

fn entities_in(article: &Article, sentence: usize) -> BTreeSet<EntityId> {
    let span = article.sentences[sentence];
    let mentions = article
        .mentions
        .iter()
        .copied()
        .filter(|mention| mention.span.overlaps(span));
    mentions
        .chain(pronoun(article, span))
        .map(|mention| mention.entity)
        .collect()
}

/// The sentence as an article of its own, with the lead entity's name in place of its pronoun.
fn excerpt(article: &Article, sentence: usize, kept: &BTreeSet<EntityId>) -> Article {
    let span = article.sentences[sentence];
    let mut excerpt = Article {
        sentences: vec![span],
        labels: Vec::new(),
        ..article.clone()
    };
    let pronoun = pronoun(article, span);
    excerpt.mentions.extend(pronoun);
    excerpt
        .mentions
        .retain(|mention| mention.span.overlaps(span) && kept.contains(&mention.entity));
    excerpt.mentions.sort_unstable();
    for label in &article.labels {
        let pair = [label.triple.head, label.triple.tail];
        if !pair.iter().all(|entity| kept.contains(entity)) {
            continue;
        }
        if label.evidence.is_empty() || label.evidence.contains(&sentence) {
            excerpt.labels.push(Label {
                evidence: Vec::new(),
                ..*label
            });
        } else {
            excerpt.unjudged.push(pair);
        }
    }
    let name = pronoun.map(|mention| {
        (
            mention.span,
            article.entities[mention.entity.index()].name.clone(),
        )
    });
    let ends = [0..span.start, span.end..article.text.len()]
        .map(|outside| (!outside.is_empty()).then(|| (outside.into(), String::new())));
    let [before, after] = ends;
    excerpt.edited(
        &[before, name, after]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>(),
    )
}

/// A sentence that names the pair and states nothing. Two places get none, because DocRED labels
/// their relations from the names alone.
fn silent(article: &Article, mut pair: [EntityId; 2], random: &mut Random) -> Option<Article> {
    let entities = pair.map(|entity| &article.entities[entity.index()]);
    if entities
        .iter()
        .all(|entity| entity.class == Some(Class::Place))
        || entities
            .iter()
            .any(|entity| entity.kind() != EntityKind::Named)
    {
        return None;
    }
    pair.rotate_left(random.random_range(0..2));
    let text = wordings::draw(&SILENT, random);
    let mention = |slot: &str, entity| {
        text.find(slot).map(|start| Mention {
            span: (start..start + slot.len()).into(),
            entity,
        })
    };
    let mentions = vec![mention("{a}", pair[0])?, mention("{b}", pair[1])?];
    let edits: Vec<_> = mentions
        .iter()
        .map(|mention| {
            (
                mention.span,
                article.entities[mention.entity.index()].name.clone(),
            )
        })
        .collect();
    let sentences = vec![(0..text.len()).into()];
    Some(
        Article {
            text,
            sentences,
            mentions,
            labels: Vec::new(),
            ..article.clone()
        }
        .edited(&edits),
    )
}
