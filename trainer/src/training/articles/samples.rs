//! Makes the examples of a stage from its articles.

use super::schedule::{Augmentation, Group, StagePlan};
use crate::data::{Article, BETWEEN_ITEMS, Excerpts, RareNames, Sample, Splits, Variation, denial};
use crate::example::Example;
use crate::learner::Learner;
use crate::random::Random;
use anyhow::Result;
use rand::Rng;
use rand::seq::IndexedRandom;

/// The shares of articles in which a sentence is rewritten, whose mentions the linker finds, that
/// keep only a few entities, whose rare names are swapped, and that are set in paragraphs.
const DENIED: f64 = 0.25;
const RELINKED: f64 = 0.25;
const BARE: f64 = 0.15;
const SWAPPED: f64 = 0.5;
const IN_PARAGRAPHS: f64 = 0.12;
/// The shares of article pairs that are given a rare name in common, and that are put in one
/// document.
const JOINED: f64 = 0.6;
const ADJACENT: f64 = 0.1;
/// The most excerpts in one sample.
const MOST_EXCERPTS: usize = 4;
/// How many draws from the written passages each sample gets.
const WRITTEN: usize = 7;
/// How many documents of single sentences each sample gets.
const SENTENCE_DOCUMENTS: usize = 8;

pub struct Sampler<'a> {
    learner: &'a Learner,
    plan: StagePlan,
    splits: &'a Splits,
    varied: Option<(RareNames, Excerpts<'a>)>,
}

impl<'a> Sampler<'a> {
    pub fn new(
        learner: &'a Learner,
        plan: StagePlan,
        splits: &'a Splits,
        articles: &[&'a Article],
    ) -> Self {
        let varied = || {
            (
                RareNames::new(articles.iter().copied()),
                Excerpts::new(articles),
            )
        };
        Self {
            learner,
            plan,
            splits,
            varied: (plan.augmentation >= Augmentation::Varied).then(varied),
        }
    }

    pub fn example(&self, group: &Group, random: &mut Random) -> Result<Example> {
        let mut sample = Sample::default();
        self.add_articles(&mut sample, group, random);
        if let Some((_, excerpts)) = &self.varied {
            let count = random.random_range(1..=MOST_EXCERPTS);
            self.add_excerpts(&mut sample, excerpts.draw(count, random), random);
            for written in self.splits.written.iter().cycle().take(WRITTEN) {
                written.add_to(&mut sample, random);
            }
            for _ in 0..SENTENCE_DOCUMENTS {
                self.splits.sentences.add_to(&mut sample, random);
            }
        }
        if self.plan.trains_graph() {
            sample.label_across_articles(self.splits.implications());
        }
        sample.example(&self.learner.cutter)
    }

    fn add_articles(&self, sample: &mut Sample, group: &Group, random: &mut Random) {
        let (augmentation, together) = (self.plan.augmentation, self.plan.trains_graph());
        let mut articles =
            Vec::from_iter(group.iter().map(|article| self.rewritten(article, random)));
        self.swap_names(&mut articles, random);
        if let [first, second] = &mut articles[..]
            && together
            && random.random_bool(JOINED)
            && let Some(joined) = second.joined_to(first, random)
        {
            *second = joined;
        }
        let bare = augmentation >= Augmentation::Bare && random.random_bool(BARE);
        for article in &articles {
            let mut variation = match augmentation {
                Augmentation::None => Variation::whole(article),
                _ if bare => Variation::bare(article, random),
                _ => Variation::random(article, random),
            };
            if augmentation >= Augmentation::Rewritten && random.random_bool(RELINKED) {
                variation.relink(article, &self.learner.lexicon, random.random());
            }
            if together && random.random_bool(ADJACENT) {
                variation.follows = BETWEEN_ITEMS.choose(random).copied();
            }
            sample.add(article, &variation, together);
        }
    }

    /// Adds the excerpts as one document.
    fn add_excerpts(&self, sample: &mut Sample, mut excerpts: Vec<Article>, random: &mut Random) {
        self.swap_names(&mut excerpts, random);
        let between = BETWEEN_ITEMS.choose(random).copied();
        for (index, excerpt) in excerpts.iter().enumerate() {
            let variation = Variation {
                follows: between.filter(|_| index > 0),
                ..Variation::small(excerpt)
            };
            sample.add(excerpt, &variation, self.plan.trains_graph());
        }
    }

    fn rewritten(&self, article: &Article, random: &mut Random) -> Article {
        if self.plan.augmentation < Augmentation::Rewritten {
            return article.clone();
        }
        let denied = random
            .random_bool(DENIED)
            .then(|| denial::rewritten(article, random));
        let article = denied.flatten().unwrap_or_else(|| article.clone());
        match random.random_bool(IN_PARAGRAPHS) {
            true => article.in_paragraphs(random),
            false => article,
        }
    }

    fn swap_names(&self, articles: &mut [Article], random: &mut Random) {
        if let Some((names, _)) = self.varied.as_ref().filter(|_| random.random_bool(SWAPPED)) {
            names.swap(articles, random);
        }
    }
}
