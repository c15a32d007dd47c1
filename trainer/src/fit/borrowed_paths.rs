//! Extends a pair's paths with paths borrowed from other pairs. A training example gives a pair one
//! or two paths, but a real corpus gives it up to sixteen, most of which are irrelevant. The global
//! graph has to be trained on such cases.

use crate::example::Question;
use crate::random::Random;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use relweave_engine::plan::MOST_PATHS;
use relweave_engine::reason::route::Route;

/// The most pairs of one example that are extended, and the local score that one of a pair's paths
/// must reach for it to be worth training on.
const MOST_PAIRS: usize = 16;
const LEAST_BEST_SCORE: f32 = -1.5;
/// The share of extended pairs for which some borrowed paths state the same relations as the pair's
/// own.
const AGREEING: f64 = 0.3;

/// A question, its routes, and the best local score on each.
pub struct Scored<'a> {
    pub question: &'a Question,
    pub routes: &'a [Route],
    pub best: Vec<f32>,
}

impl Scored<'_> {
    pub fn best(&self) -> f32 {
        self.best.iter().copied().fold(f32::MIN, f32::max)
    }
}

/// Some of the pairs, each with its own and its borrowed routes. Only pairs across windows are
/// extended, because for a pair within windows each further path makes a relation more likely.
pub fn with_borrowed_paths<'a>(
    scored: &[Scored<'a>],
    random: &mut Random,
) -> Vec<(&'a Question, Vec<Route>)> {
    let mut across: Vec<&Scored> = scored
        .iter()
        .filter(|one| !one.routes[0].is_within())
        .collect();
    across.shuffle(random);
    let (related, unrelated): (Vec<&Scored>, Vec<&Scored>) = across
        .iter()
        .partition(|one| one.question.target.likely().next().is_some());
    let size = random.random_range(2..=2 * MOST_PATHS).min(MOST_PATHS);
    let extended = |own: &&Scored<'a>| {
        let agreeing = if random.random_bool(AGREEING) {
            random.random_range(0.0..0.6)
        } else {
            0.0
        };
        let agrees = |other: &&&Scored| {
            other
                .question
                .target
                .likely()
                .eq(own.question.target.likely())
        };
        let alike: Vec<&Scored> = related.iter().filter(agrees).copied().collect();
        let mut routes = own.routes.to_vec();
        let mut best = own.best();
        while routes.len() < size {
            let lenders = if !alike.is_empty() && random.random_bool(agreeing) {
                &alike
            } else {
                &unrelated
            };
            let lender = lenders.choose(random)?;
            let mut route = lender.routes[0].clone();
            (route.head.entity, route.tail.entity) =
                (own.question.pair.head, own.question.pair.tail);
            routes.push(route);
            best = best.max(lender.best[0]);
        }
        (best >= LEAST_BEST_SCORE).then_some((own.question, routes))
    };
    across
        .iter()
        .filter_map(extended)
        .take(MOST_PAIRS)
        .collect()
}
