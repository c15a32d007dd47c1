//! Lends a pair the paths of other pairs. A few articles give a pair one or two paths, while a real
//! corpus gives it up to sixteen, most of which say nothing; the graph must have seen such crowds.

use crate::example::Question;
use crate::random::Random;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use relweave_engine::plan::MOST_PATHS;
use relweave_engine::reason::route::Route;

/// The crowds of one example, and the best local score that makes a crowd worth training on.
const MOST_PAIRS: usize = 16;
const LEAST_BEST_SCORE: f32 = -1.5;
/// The share of crowds in which some of the lent paths state the same relations.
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

/// Only pairs across windows get crowds. Within windows, each further path makes a relation likelier.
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
