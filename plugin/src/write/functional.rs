//! Chooses the one value that a job writes for a functional property.

use super::claims::Claim;
use crate::read::GraphContext;
use relweave_engine::corpus::{EntityId, Triple};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// A claim to be an entity's only value.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Bid {
    /// A position among the functional forms.
    form: usize,
    pub owner: EntityId,
    value: EntityId,
    confidence: f32,
    fact: Triple,
}

relweave_engine::renumber_fields! { Bid { owner, value, fact } }

impl Bid {
    fn all(context: &GraphContext, claim: &Claim) -> impl Iterator<Item = Self> {
        let forms = context.constraints.functional.iter().enumerate();
        forms
            .filter(|(_, form)| form.property == claim.triple.predicate)
            .filter_map(|(index, form)| {
                let (subject, object) = context.entities.ends(&claim.triple)?;
                let (owner, value) = form.turn(subject, object);
                Some(Self {
                    form: index,
                    owner,
                    value,
                    confidence: claim.fact.confidence,
                    fact: claim.fact.triple,
                })
            })
    }
}

pub struct Winners(FxHashMap<(usize, EntityId), Bid>);

impl Winners {
    /// Of two that are equally sure, the first fact wins.
    pub fn among(bids: impl IntoIterator<Item = Bid>) -> Self {
        let mut winners = FxHashMap::default();
        for bid in bids {
            let best = winners.entry((bid.form, bid.owner)).or_insert(bid);
            if (bid.confidence, best.fact) > (best.confidence, bid.fact) {
                *best = bid;
            }
        }
        Self(winners)
    }

    pub fn of(context: &GraphContext, claims: &[Claim]) -> Self {
        Self::among(claims.iter().flat_map(|claim| Bid::all(context, claim)))
    }

    pub fn bids(&self) -> impl Iterator<Item = Bid> {
        self.0.values().copied()
    }

    /// The best of the bids that this one competes with.
    pub fn over(&self, bid: Bid) -> Bid {
        *self.0.get(&(bid.form, bid.owner)).unwrap_or(&bid)
    }

    pub fn allow(&self, context: &GraphContext, claim: &Claim) -> bool {
        Bid::all(context, claim).all(|bid| self.over(bid).value == bid.value)
    }
}
