//! The ways in which an article is changed for training, to look more like what users have.

use super::Article;
use crate::random::Random;
use rand::Rng;
use rand::seq::IteratorRandom;
use relweave_engine::corpus::{ByteSpan, EntityId, EntityKind, Mention};
use relweave_engine::link::{Hints, Lexicon, Linker, Names, values};
use rustc_hash::FxHashSet;

/// The shares of articles that are cut in two, of second parts that get a heading, and of articles
/// that lose some entities, as they would in a graph that lacks them.
const CUT: f64 = 0.45;
const HEADED: f64 = 0.25;
const THINNED: f64 = 0.2;

pub struct Variation {
    pub mentions: Vec<Mention>,
    /// The sentences at which another document starts.
    pub cuts: Vec<usize>,
    /// With this between them, the article goes on in the sample's last document.
    pub follows: Option<&'static str>,
    /// What the documents after a cut are said to be about.
    pub topic: Option<EntityId>,
    /// How much each of its pairs counts.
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

    /// An article with few entities has few pairs, and would otherwise hardly count.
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

    /// Keeps the first entity and one to five others. A second part is usually headed by the first.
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

    /// Keeps the entities, and takes their mentions as the linker finds them by name: with links
    /// from the document to each, or with none.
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
