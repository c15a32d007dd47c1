//! The stages of training on articles, and the order in which each stage sees the articles.

use crate::data::Article;
use crate::fit::in_steps;
use crate::random::Random;
use rand::seq::{IndexedRandom, SliceRandom};
use rustc_hash::FxHashMap;

/// The articles that a stage trains on.
#[derive(Clone, Copy, PartialEq)]
pub enum StageData {
    /// The sparse articles with the labels that rules add, and two copies of the complete ones.
    Sparse,
    Complete,
    /// The sparse and unlabelled articles with soft labels from the latest models, and two copies
    /// of the complete ones.
    Relabelled,
}

/// The data and hyperparameters of one stage.
#[derive(Clone, Copy)]
pub struct StagePlan {
    pub data: StageData,
    pub epochs: f32,
    pub rate: f32,
    pub augmentation: Augmentation,
    /// Whether it trains the teacher: the larger model, which is only used to label articles.
    pub teacher: bool,
    /// The share of the starting model's weights that is mixed back in afterwards, so that less is forgotten.
    pub kept: f32,
    /// Whether the model's own latest stage is among those that label the articles.
    pub self_training: bool,
}

/// How much the samples are changed from DocRED's articles. Each level includes the ones before it.
/// Early stages need little, because their models are only used to label articles.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Augmentation {
    None,
    /// Some articles are cut in two, or lose some entities.
    Cut,
    /// Some get a denied sentence, or the mentions that the linker finds.
    Rewritten,
    /// Some keep only a few entities, as in a graph that knows few of a text's names.
    Bare,
    /// Rare names are swapped, and each sample also gets a few excerpts and written passages.
    Varied,
}

/// What training starts from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Encoder,
    /// A trained model. It can label articles at once, so the stages that lead up to that are
    /// skipped.
    Model,
    /// A trained model that cannot read descriptions yet.
    ModelWithoutDescriber,
}

pub(super) fn plans(
    sparse: bool,
    unlabelled: bool,
    teacher: bool,
    origin: Origin,
) -> Vec<StagePlan> {
    use Augmentation::{Bare, Cut, Rewritten, Varied};
    let plan = |data, epochs, rate, augmentation| StagePlan {
        data,
        epochs,
        rate,
        augmentation,
        teacher: false,
        kept: 0.0,
        self_training: true,
    };
    let relabelled = |epochs, augmentation| {
        [
            plan(StageData::Relabelled, epochs, 1.5e-4, augmentation),
            plan(StageData::Complete, 1.0, 4e-5, augmentation),
        ]
    };
    let alone = plan(StageData::Complete, 24.0, 2e-4, Varied);
    if !sparse && !unlabelled {
        return vec![alone];
    }
    let teaching = [
        plan(StageData::Relabelled, 1.5, 1.4e-4, Augmentation::None),
        plan(StageData::Complete, 3.0, 7e-5, Augmentation::None),
    ];
    let teaching = teaching
        .into_iter()
        .filter(|_| teacher)
        .map(|plan| StagePlan { teacher, ..plan });
    if origin == Origin::ModelWithoutDescriber {
        // The starting weights are mixed back in only at the end, because they cannot read descriptions.
        // The model does not label for itself, because its scores would drift downward.
        let own = [(0.6, 1.5e-4, 0.0), (0.55, 1.5e-4, 0.0), (0.55, 1e-4, 0.2)].map(
            |(epochs, rate, kept)| StagePlan {
                kept,
                self_training: false,
                ..plan(StageData::Relabelled, epochs, rate, Varied)
            },
        );
        return teaching.chain(own).collect();
    }
    if origin == Origin::Model {
        let own = [(1.5, 1.5e-4, 0.3), (3.8, 9e-5, 0.15)].map(|(epochs, rate, kept)| StagePlan {
            kept,
            ..plan(StageData::Relabelled, epochs, rate, Varied)
        });
        return teaching.chain(own).collect();
    }
    let mut plans = match sparse {
        true => vec![
            plan(StageData::Sparse, 2.0, 2e-4, Cut),
            plan(StageData::Complete, 4.0, 1e-4, Cut),
        ],
        false => vec![alone],
    };
    plans.extend(
        [Cut, Rewritten, Rewritten, Bare]
            .into_iter()
            .flat_map(|augmentation| relabelled(2.0, augmentation)),
    );
    plans.extend(teaching);
    plans.extend(
        [3.0, 1.5]
            .into_iter()
            .flat_map(|epochs| relabelled(epochs, Varied)),
    );
    plans
}

impl StageData {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sparse => "sparse labels",
            Self::Complete => "complete labels",
            Self::Relabelled => "model labels",
        }
    }
}

/// The articles of one sample.
pub type Group<'a> = Vec<&'a Article>;

impl StagePlan {
    /// Whether the global graph is trained. Sparse labels cannot tell which paths are irrelevant,
    /// and a teacher only ever reads whole articles.
    pub fn trains_graph(self) -> bool {
        self.data != StageData::Sparse && !self.teacher
    }

    pub fn is_large(self) -> bool {
        matches!(self.data, StageData::Sparse | StageData::Relabelled)
    }

    /// The samples of each step.
    pub fn steps<'a>(self, articles: &[&'a Article], random: &mut Random) -> Vec<Vec<Group<'a>>> {
        let size = |group: &Group| group.iter().map(|article| article.text.len()).sum();
        in_steps(self.epochs, random, size, |random| {
            let mut articles = articles.to_vec();
            articles.shuffle(random);
            match self.trains_graph() {
                true => article_pairs(&articles, random),
                false => articles.chunks(2).map(<[_]>::to_vec).collect(),
            }
        })
    }
}

/// Puts the articles in twos that share an entity where possible, and preferably a rare one. That
/// gives irrelevant paths to learn from.
fn article_pairs<'a>(articles: &[&'a Article], random: &mut Random) -> Vec<Group<'a>> {
    let distinctive = |index: usize| {
        articles[index]
            .entities
            .iter()
            .filter(|entity| entity.is_distinctive())
    };
    let mut postings = FxHashMap::<_, Vec<usize>>::default();
    for index in 0..articles.len() {
        distinctive(index).for_each(|entity| postings.entry(entity).or_default().push(index));
    }
    let mut taken = vec![false; articles.len()];
    let mut article_pairs = Vec::new();
    let mut single = Vec::new();
    for (index, &article) in articles.iter().enumerate() {
        if std::mem::replace(&mut taken[index], true) {
            continue;
        }
        let free = |&other: &usize| !taken[other] && !std::ptr::eq(articles[other], article);
        let partner = |entity| {
            Some((
                postings[entity].iter().copied().find(free)?,
                postings[entity].len(),
            ))
        };
        let partners: Vec<(usize, usize)> = distinctive(index).filter_map(partner).collect();
        match partners.choose_weighted(random, |&(_, postings)| (postings as f32).sqrt().recip()) {
            Ok(&(partner, _)) => {
                taken[partner] = true;
                article_pairs.push(vec![article, articles[partner]]);
            }
            Err(_) => single.push(article),
        }
    }
    article_pairs.extend(single.chunks(2).map(<[_]>::to_vec));
    article_pairs.shuffle(random);
    article_pairs
}
