//! The stages of training, and the order in which each one sees its articles.

use crate::data::Article;
use crate::random::Random;
use rand::seq::{IndexedRandom, SliceRandom};
use rustc_hash::FxHashMap;

const ARTICLES_IN_STEP: usize = 4;
const WARM_UP: f32 = 0.06;

#[derive(Clone, Copy, PartialEq)]
pub enum Diet {
    /// The sparse articles, closed under rules, and the complete ones twice.
    Sparse,
    Complete,
    /// The sparse and unlabelled articles as the last stage labels them, and the complete ones twice.
    Relabelled,
    /// The complete articles, with those that were held out for the rules three times.
    Everything,
}

#[derive(Clone, Copy)]
pub struct Stage {
    pub diet: Diet,
    pub epochs: f32,
    /// The encoder's peak learning rate.
    pub rate: f32,
    pub hardship: Hardship,
}

/// How unlike DocRED the samples are made. Each level adds to the one before. The early stages
/// only make teachers, which have no use for it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Hardship {
    None,
    /// Some articles get denials, and the linker's mentions.
    Rewritten,
    /// Some keep only a few entities, as in a graph that knows few of a text's names.
    Bare,
}

/// The last stage is always [`Diet::Everything`].
pub fn stages(sparse: bool, unlabelled: bool) -> Vec<Stage> {
    let stage = |diet, epochs, rate, hardship| Stage {
        diet,
        epochs,
        rate,
        hardship,
    };
    let mut stages = if sparse {
        vec![
            stage(Diet::Sparse, 2.0, 2e-4, Hardship::None),
            stage(Diet::Complete, 4.0, 1e-4, Hardship::None),
        ]
    } else {
        vec![stage(Diet::Complete, 24.0, 2e-4, Hardship::Bare)]
    };
    if sparse || unlabelled {
        for hardship in [
            Hardship::None,
            Hardship::Rewritten,
            Hardship::Rewritten,
            Hardship::Bare,
        ] {
            stages.extend([
                stage(Diet::Relabelled, 2.0, 1.5e-4, hardship),
                stage(Diet::Complete, 1.0, 4e-5, hardship),
            ]);
        }
    }
    stages.push(stage(Diet::Everything, 1.0, 4e-5, Hardship::Bare));
    stages
}

impl Diet {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sparse => "sparse labels",
            Self::Complete => "complete labels",
            Self::Relabelled => "model labels",
            Self::Everything => "held-out articles",
        }
    }
}

/// The articles of one sample.
pub type Group<'a> = Vec<&'a Article>;

impl Stage {
    /// Sparse labels cannot tell which paths are irrelevant, so they train the local scores only.
    pub fn trains_graph(self) -> bool {
        self.diet != Diet::Sparse
    }

    /// A linear rise, then a linear fall.
    pub fn rate_at(self, step: usize, steps: usize) -> f32 {
        let done = (step as f32 + 0.5) / steps as f32;
        self.rate * (done / WARM_UP).min((1.0 - done) / (1.0 - WARM_UP))
    }

    /// The samples of each step.
    pub fn steps<'a>(self, articles: &[&'a Article], random: &mut Random) -> Vec<Vec<Group<'a>>> {
        let size = if self.trains_graph() { 2 } else { 1 };
        let wanted =
            (self.epochs * articles.len() as f32 / ARTICLES_IN_STEP as f32).ceil() as usize;
        let mut steps = Vec::new();
        while steps.len() < wanted {
            let mut articles = articles.to_vec();
            articles.shuffle(random);
            let mut groups = if size == 2 {
                couples(&articles, random)
            } else {
                articles.chunks(1).map(<[_]>::to_vec).collect()
            };
            // The samples of a step run side by side, so they should take equally long.
            for part in groups.chunks_mut(64) {
                part.sort_by_key(|group| {
                    group
                        .iter()
                        .map(|article| article.text.len())
                        .sum::<usize>()
                });
            }
            let mut epoch: Vec<Vec<Group>> = groups
                .chunks(ARTICLES_IN_STEP / size)
                .map(<[_]>::to_vec)
                .collect();
            epoch.shuffle(random);
            steps.extend(epoch);
        }
        steps.truncate(wanted);
        steps
    }
}

/// Two by two, sharing an entity where they can, so that there are irrelevant paths to learn from.
pub fn couples<'a>(articles: &[&'a Article], random: &mut Random) -> Vec<Group<'a>> {
    let distinctive = |index: usize| {
        articles[index]
            .entities
            .iter()
            .filter(|entity| entity.is_distinctive())
    };
    let mut homes = FxHashMap::<_, Vec<usize>>::default();
    for index in 0..articles.len() {
        distinctive(index).for_each(|entity| homes.entry(entity).or_default().push(index));
    }
    let (mut taken, mut couples, mut single) =
        (vec![false; articles.len()], Vec::new(), Vec::new());
    for (index, &article) in articles.iter().enumerate() {
        if std::mem::replace(&mut taken[index], true) {
            continue;
        }
        let free = |&other: &usize| !taken[other] && !std::ptr::eq(articles[other], article);
        let partners: Vec<usize> = distinctive(index)
            .filter_map(|entity| homes[entity].iter().copied().find(free))
            .collect();
        match partners.choose(random) {
            Some(&partner) => {
                taken[partner] = true;
                couples.push(vec![article, articles[partner]]);
            }
            None => single.push(article),
        }
    }
    couples.extend(single.chunks(2).map(<[_]>::to_vec));
    couples.shuffle(random);
    couples
}
