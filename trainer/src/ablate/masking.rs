//! Removes some of a pair's bridges, to test whether those with a low causal effect matter least.

use crate::random;
use anyhow::Result;
use rand::Rng;
use relweave_engine::reason::encoding::Encodings;
use relweave_engine::reason::route::Route;
use relweave_engine::reason::{GatedPair, Reasoner};
use relweave_engine::sigmoid;

#[derive(Clone, Copy)]
pub struct Masking {
    /// The share of a pair's bridges to remove, counted over all its paths.
    pub share: f32,
    /// Whether they are chosen at random, and not by lowest effect.
    pub at_random: bool,
}

impl Masking {
    /// A bridge's effect is how far its path's local probabilities fall without it, summed over the
    /// relations.
    pub fn apply(
        self,
        pair: &mut GatedPair,
        reasoner: &Reasoner,
        encodings: &Encodings,
    ) -> Result<()> {
        let GatedPair { routes, local } = pair;
        let bridges: Vec<(usize, usize)> = routes
            .iter()
            .enumerate()
            .flat_map(|(path, route)| (0..route.bridges.len()).map(move |bridge| (path, bridge)))
            .collect();
        let count = (self.share * bridges.len() as f32) as usize;
        if count == 0 {
            return Ok(());
        }
        let without = |&(path, bridge): &(usize, usize)| {
            let mut route = routes[path].clone();
            route.bridges.remove(bridge);
            route
        };
        let treated: Vec<Route> = bridges.iter().map(without).collect();
        let treated = reasoner.score_locally(&Vec::from_iter(&treated), encodings)?;
        let mut random = random::stream(
            0,
            &format!("{:?} {:?}", routes[0].head.entity, routes[0].tail.entity),
        );
        let mut ranked = Vec::new();
        for (&(path, bridge), after) in bridges.iter().zip(treated.chunks(reasoner.relations)) {
            let falls = local[path * reasoner.relations..]
                .iter()
                .zip(after)
                .map(|(&before, &after)| (sigmoid(before) - sigmoid(after)).max(0.0));
            let rank: f32 = if self.at_random {
                random.random()
            } else {
                falls.sum()
            };
            ranked.push((rank, path, routes[path].bridges[bridge].entity));
        }
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        for &(_, path, entity) in &ranked[..count] {
            routes[path]
                .bridges
                .retain(|bridge| bridge.entity != entity);
        }
        Ok(())
    }
}
