//! Makes the lessons of a stage from its articles.

use super::recipe::{Group, Hardship, Round};
use crate::data::{Article, Excerpts, RareNames, Sample, Variation, denial};
use crate::learner::Learner;
use crate::lesson::Lesson;
use crate::random::Random;
use crate::rules::mining::Implications;
use anyhow::Result;
use rand::Rng;
use std::borrow::Cow;

/// The shares of articles in which a sentence is rewritten, whose mentions the linker finds, that
/// keep only a few entities, and whose rare names are swapped.
const DENIED: f64 = 0.25;
const RELINKED: f64 = 0.25;
const BARE: f64 = 0.2;
const SWAPPED: f64 = 0.5;
const EXCERPTS: usize = 5;

pub struct Sampler<'a> {
    learner: &'a Learner,
    round: Round,
    implications: &'a Implications,
    varied: Option<(RareNames, Excerpts<'a>)>,
}

impl<'a> Sampler<'a> {
    pub fn new(
        learner: &'a Learner,
        round: Round,
        implications: &'a Implications,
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
            round,
            implications,
            varied: (round.hardship >= Hardship::Varied).then(varied),
        }
    }

    pub fn lesson(&self, group: &Group, random: &mut Random) -> Result<Lesson> {
        let mut sample = Sample::default();
        let hardship = self.round.hardship;
        let bare = hardship >= Hardship::Bare && random.random_bool(BARE);
        for &article in group {
            let denied = hardship >= Hardship::Rewritten && random.random_bool(DENIED);
            let article = denied
                .then(|| denial::rewritten(article, random))
                .flatten()
                .map_or(Cow::Borrowed(article), Cow::Owned);
            let article = self.renamed(article, random);
            let mut variation = match hardship {
                Hardship::None => Variation::whole(&article),
                _ if bare => Variation::bare(&article, random),
                _ => Variation::random(&article, random),
            };
            if hardship >= Hardship::Rewritten && random.random_bool(RELINKED) {
                variation.relink(&article, &self.learner.lexicon, random.random());
            }
            sample.add(&article, &variation, self.round.trains_graph());
        }
        if self.round.trains_graph() {
            sample.label_strangers(self.implications);
        }
        for _ in 0..EXCERPTS {
            if let Some(excerpt) = self
                .varied
                .as_ref()
                .and_then(|(_, excerpts)| excerpts.draw(random))
            {
                let excerpt = self.renamed(Cow::Owned(excerpt), random);
                sample.add(&excerpt, &Variation::small(&excerpt), false);
            }
        }
        sample.lesson(&self.learner.cutter, random)
    }

    fn renamed<'b>(&self, article: Cow<'b, Article>, random: &mut Random) -> Cow<'b, Article> {
        match &self.varied {
            Some((names, _)) if random.random_bool(SWAPPED) => {
                Cow::Owned(names.swapped(&article, random))
            }
            _ => article,
        }
    }
}
