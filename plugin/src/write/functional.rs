//! Chooses the one value that a job writes for a functional property.

use super::claims::Claim;
use crate::read::GraphContext;
use relweave_engine::corpus::{EntityId, Triple};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// One of the values that compete to be an entity's only value of a functional property.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct CompetingValue {
    /// An index into the schema's functional forms.
    form: usize,
    /// The entity that may have only one value.
    pub owner: EntityId,
    value: EntityId,
    confidence: f32,
    fact: Triple,
}

relweave_engine::renumber_fields! { CompetingValue { owner, value, fact } }

impl CompetingValue {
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

/// The surest value for each functional form and entity.
pub struct BestValues(FxHashMap<(usize, EntityId), CompetingValue>);

impl BestValues {
    /// Between two equally sure values, the one whose triple sorts first is chosen.
    pub fn among(values: impl IntoIterator<Item = CompetingValue>) -> Self {
        let mut best_values = FxHashMap::default();
        for competitor in values {
            let best = best_values
                .entry((competitor.form, competitor.owner))
                .or_insert(competitor);
            if (competitor.confidence, best.fact) > (best.confidence, competitor.fact) {
                *best = competitor;
            }
        }
        Self(best_values)
    }

    pub fn of(context: &GraphContext, claims: &[Claim]) -> Self {
        Self::among(
            claims
                .iter()
                .flat_map(|claim| CompetingValue::all(context, claim)),
        )
    }

    pub fn values(&self) -> impl Iterator<Item = CompetingValue> {
        self.0.values().copied()
    }

    /// The best value for the same form and entity as this one.
    pub fn best_like(&self, competitor: CompetingValue) -> CompetingValue {
        *self
            .0
            .get(&(competitor.form, competitor.owner))
            .unwrap_or(&competitor)
    }

    /// Whether a claim has the best value, or its property is not functional.
    pub fn allow(&self, context: &GraphContext, claim: &Claim) -> bool {
        CompetingValue::all(context, claim)
            .all(|competitor| self.best_like(competitor).value == competitor.value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use relweave_engine::corpus::RelationId;

    fn competitor(owner: usize, value: usize, confidence: f32) -> CompetingValue {
        let (owner, value) = (EntityId::new(owner), EntityId::new(value));
        let fact = Triple {
            head: owner,
            tail: value,
            relation: RelationId::new(0),
        };
        CompetingValue {
            form: 0,
            owner,
            value,
            confidence,
            fact,
        }
    }

    #[test]
    fn each_entity_keeps_its_surest_value_whatever_the_order() {
        let mut all = [
            competitor(0, 2, 0.5),
            competitor(0, 4, 0.9),
            competitor(0, 3, 0.9),
            competitor(1, 2, 0.1),
        ];
        for _ in 0..all.len() {
            all.rotate_left(1);
            let best_values = BestValues::among(all);
            let best = [0, 1].map(|owner| {
                best_values
                    .best_like(competitor(owner, 9, 0.0))
                    .value
                    .index()
            });
            assert_eq!(best, [3, 2]);
        }
    }
}
