//! The stages of training on articles, and the order in which each one sees them.

use crate::data::Article;
use crate::fit::in_steps;
use crate::random::Random;
use rand::seq::{IndexedRandom, SliceRandom};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Diet {
    /// The sparse articles, closed under rules, and the complete ones twice.
    Sparse,
    Complete,
    /// The sparse and unlabelled articles as the latest models label them, and the complete ones twice.
    Relabelled,
    /// The complete articles, with those that were held out for the rules three times.
    Everything,
}

#[derive(Clone, Copy)]
pub struct Round {
    pub diet: Diet,
    pub epochs: f32,
    pub rate: f32,
    pub hardship: Hardship,
    /// It trains the larger model, whose only use is to label articles.
    pub teacher: bool,
}

/// How unlike DocRED the samples are made. Each level adds to the one before. The early stages
/// only make teachers, which have little use for it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Hardship {
    None,
    /// Some articles are cut in two, or lose some entities.
    Cut,
    /// Some get denials, and the linker's mentions.
    Rewritten,
    /// Some keep only a few entities, as in a graph that knows few of a text's names.
    Bare,
    /// Rare names are swapped, and each sample has a few excerpts.
    Varied,
}

/// The last stage is always [`Diet::Everything`].
pub(super) fn rounds(sparse: bool, unlabelled: bool, teacher: bool) -> Vec<Round> {
    use Hardship::{Bare, Cut, Rewritten, Varied};
    let round = |diet, epochs, rate, hardship| Round {
        diet,
        epochs,
        rate,
        hardship,
        teacher: false,
    };
    let relabelled = |epochs, hardship| {
        [
            round(Diet::Relabelled, epochs, 1.5e-4, hardship),
            round(Diet::Complete, 1.0, 4e-5, hardship),
        ]
    };
    let mut rounds = if sparse {
        vec![
            round(Diet::Sparse, 2.0, 2e-4, Cut),
            round(Diet::Complete, 4.0, 1e-4, Cut),
        ]
    } else {
        vec![round(Diet::Complete, 24.0, 2e-4, Varied)]
    };
    if sparse || unlabelled {
        rounds.extend(
            [Cut, Rewritten, Rewritten, Bare]
                .into_iter()
                .flat_map(|hardship| relabelled(2.0, hardship)),
        );
        if teacher {
            let own = [
                round(Diet::Relabelled, 1.5, 1.4e-4, Hardship::None),
                round(Diet::Complete, 3.0, 7e-5, Hardship::None),
            ];
            rounds.extend(own.map(|round| Round { teacher, ..round }));
        }
        rounds.extend(
            [3.0, 1.5]
                .into_iter()
                .flat_map(|epochs| relabelled(epochs, Varied)),
        );
    }
    rounds.push(round(Diet::Everything, 1.0, 4e-5, Varied));
    rounds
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

impl Round {
    /// Sparse labels cannot tell which paths are irrelevant, and a teacher reads whole articles.
    pub fn trains_graph(self) -> bool {
        self.diet != Diet::Sparse && !self.teacher
    }

    pub fn is_large(self) -> bool {
        matches!(self.diet, Diet::Sparse | Diet::Relabelled)
    }

    /// The samples of each step.
    pub fn steps<'a>(self, articles: &[&'a Article], random: &mut Random) -> Vec<Vec<Group<'a>>> {
        let size = |group: &Group| group.iter().map(|article| article.text.len()).sum();
        in_steps(self.epochs, random, size, |random| {
            let mut articles = articles.to_vec();
            articles.shuffle(random);
            match self.trains_graph() {
                true => couples(&articles, random),
                false => articles.chunks(2).map(<[_]>::to_vec).collect(),
            }
        })
    }
}

/// Two by two, sharing an entity where they can, so that there are irrelevant paths to learn from.
pub(super) fn couples<'a>(articles: &[&'a Article], random: &mut Random) -> Vec<Group<'a>> {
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
    let mut taken = vec![false; articles.len()];
    let mut couples = Vec::new();
    let mut single = Vec::new();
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
