//! Data augmentation: how an article is cut into documents and which mentions it keeps, so that it
//! looks more like users' data.

use super::Article;
use crate::random::Random;
use rand::Rng;
use rand::seq::IteratorRandom;
use relweave_engine::corpus::{ByteSpan, EntityId, EntityKind, Mention};
use relweave_engine::link::{Hints, Lexicon, Linker, Names, values};
use rustc_hash::FxHashSet;

/// The shares of articles that are cut in two, of second parts that get the lead entity as their
/// topic, and of articles that lose some entities, as they would in a graph that lacks them.
const CUT: f64 = 0.45;
const HEADED: f64 = 0.25;
const THINNED: f64 = 0.2;

pub struct Variation {
    pub mentions: Vec<Mention>,
    /// The sentences at which another document starts.
    pub cuts: Vec<usize>,
    /// If set, the article is appended to the sample's last document, after this separator.
    pub follows: Option<&'static str>,
    /// The topic of the documents after a cut.
    pub topic: Option<EntityId>,
    /// The weight of each of its pairs in the loss.
    pub weight: f32,
}

impl Variation {
    pub fn whole(article: &Article) -> Self {
        Self {
            mentions: article.mentions.clone(),
            cuts: Vec::new(),
            follows: None,
            topic: None,
            weight: 1.0,
        }
    }

    /// The whole article, at a higher weight. One with few entities has few pairs, and would
    /// otherwise add little to the loss.
    pub fn small(article: &Article) -> Self {
        Self {
            weight: 3.0,
            ..Self::whole(article)
        }
    }

    pub fn halved(article: &Article) -> Self {
        Self {
            cuts: Vec::from_iter(Some(article.sentences.len() / 2).filter(|&cut| cut > 0)),
            ..Self::whole(article)
        }
    }

    pub fn random(article: &Article, random: &mut Random) -> Self {
        let mut variation = Self::whole(article);
        let lead = article.lead();
        if article.sentences.len() > 1 && random.random_bool(CUT) {
            variation
                .cuts
                .push(random.random_range(1..article.sentences.len()));
            variation.topic = lead.filter(|_| random.random_bool(HEADED));
        }
        if random.random_bool(THINNED) {
            let share = random.random_range(0.2..0.8);
            let kept: Vec<bool> = article
                .entities
                .iter()
                .map(|_| random.random_bool(share))
                .collect();
            variation
                .mentions
                .retain(|mention| Some(mention.entity) == lead || kept[mention.entity.index()]);
        }
        variation
    }

    /// Keeps only the lead entity and one to five others. If the article is cut, the lead entity is
    /// usually the second part's topic.
    pub fn bare(article: &Article, random: &mut Random) -> Self {
        let mut variation = Self::small(article);
        let lead = article.lead();
        let count = random.random_range(1..=5);
        let kept = (0..article.entities.len())
            .map(EntityId::new)
            .filter(|&entity| Some(entity) != lead)
            .choose_multiple(random, count);
        variation
            .mentions
            .retain(|mention| Some(mention.entity) == lead || kept.contains(&mention.entity));
        if article.sentences.len() > 1 && random.random_bool(0.5) {
            variation.cuts.push(
                random
                    .random_range(1..article.sentences.len())
                    .min(random.random_range(1..article.sentences.len())),
            );
            variation.topic = lead.filter(|_| random.random_bool(0.8));
        }
        variation
    }

    /// Replaces the labelled mentions by those that the linker finds for the same entities. With
    /// `with_links`, the linker is told which entities the document mentions.
    pub fn relink(&mut self, article: &Article, lexicon: &Lexicon, with_links: bool) {
        let mut names = Names::default();
        self.mentions
            .iter()
            .for_each(|mention| names.add(mention.entity, &article.text[mention.span.range()]));
        let is_value =
            |entity: EntityId| article.entities[entity.index()].kind() != EntityKind::Named;
        let entities = self.mentions.iter().map(|mention| mention.entity);
        let links: FxHashSet<EntityId> = entities
            .filter(|&entity| with_links || is_value(entity))
            .collect();
        let values: Vec<ByteSpan> = values(&article.text)
            .into_iter()
            .map(|(span, _)| span)
            .collect();
        let linker = Linker {
            names: &names,
            lexicon,
            neighbours: &|_| Vec::new(),
        };
        self.mentions = linker.mentions(&article.text, &Hints { topic: None, links }, &values);
        for cut in self.cuts.iter().map(|&cut| article.sentences[cut].start) {
            self.mentions
                .retain(|mention| mention.span.end <= cut || cut <= mention.span.start);
        }
    }
}
