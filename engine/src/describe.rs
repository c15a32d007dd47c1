//! Relations that the user describes. A description becomes a vector, and examples move that vector
//! toward the meanings of their pairs. Neither takes any training.

use crate::model::Decision;
pub use crate::model::DescribedDecision;
use crate::network::Array;
use crate::reason::described::{DescribedScorer, Meaning, dot};
use crate::relation::Relation;
use serde::{Deserialize, Serialize};

/// A description is read up to this many tokens.
pub const MOST_DESCRIPTION_TOKENS: usize = 96;
/// With this many examples, they have half of their full effect.
const HALF_EFFECT: f32 = 2.0;
/// The weight of the examples' mean vector at full effect, against 1 for the description's.
const EXAMPLE_WEIGHT: f32 = 1.6;
/// The same for the counterexamples' mean vector, which is subtracted.
const COUNTEREXAMPLE_WEIGHT: f32 = 0.3;
/// Two relations whose descriptions have this cosine may mean much the same, and are no rivals.
const ALIKE: f32 = 0.5;

/// The text that stands for a relation, in training and in use.
pub fn description_text(labels: &[&str], comment: Option<&str>) -> String {
    let labels = labels.join(", ");
    match comment {
        Some(comment) => format!("{labels}: {comment}"),
        None => labels,
    }
}

/// A relation for [`Engine::with_relations`](crate::Engine::with_relations).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DescribedRelation {
    pub relation: Relation,
    /// From [`Engine::description_vector`](crate::Engine::description_vector).
    pub description: Vec<f32>,
    /// For each pair that has the relation, its [meanings](crate::Engine::meanings).
    pub examples: Vec<Vec<Meaning>>,
    /// The same for each pair that does not have it.
    pub counterexamples: Vec<Vec<Meaning>>,
}

impl DescribedRelation {
    /// How far the examples count: 0 with none, and near 1 with many.
    pub fn example_effect(&self) -> f32 {
        effect(&self.examples)
    }

    /// The relation's vector, of length 1.
    pub fn vector(&self) -> Vec<f32> {
        let mut vector = self.description.clone();
        let sides = [
            (&self.examples, EXAMPLE_WEIGHT),
            (&self.counterexamples, -COUNTEREXAMPLE_WEIGHT),
        ];
        for (pairs, weight) in sides {
            let best: Vec<&Meaning> = pairs.iter().filter_map(|pair| self.best(pair)).collect();
            let weight = weight * effect(pairs) / best.len() as f32;
            for meaning in best {
                for (sum, x) in vector.iter_mut().zip(&meaning.vector) {
                    *sum += weight * x;
                }
            }
        }
        let length = dot(&vector, &vector).sqrt().max(f32::MIN_POSITIVE);
        vector.into_iter().map(|x| x / length).collect()
    }

    /// Of the windows that name a pair, the one that fits the description best stands for it.
    fn best<'a>(&self, meanings: &'a [Meaning]) -> Option<&'a Meaning> {
        let score = |meaning: &Meaning| meaning.score(&self.description);
        meanings.iter().max_by(|a, b| score(a).total_cmp(&score(b)))
    }
}

fn effect(pairs: &[Vec<Meaning>]) -> f32 {
    let count = pairs.iter().filter(|meanings| !meanings.is_empty()).count() as f32;
    count / (count + HALF_EFFECT)
}

impl DescribedDecision {
    /// The scorer of `relations`. Its scores give the right confidences under `decision`, as LGCR's do.
    pub(crate) fn scorer(
        &self,
        relations: &[DescribedRelation],
        decision: Decision,
    ) -> DescribedScorer {
        let level = |relation: &DescribedRelation| {
            let effect = relation.example_effect();
            ((1.0 - effect) * self.shift + effect * self.shift_with_examples) / self.scale
        };
        let rivals = |own: &DescribedRelation| {
            let is_unlike =
                |&other: &usize| dot(&own.description, &relations[other].description) < ALIKE;
            (0..relations.len()).filter(is_unlike).collect()
        };
        let values: Vec<f32> = relations
            .iter()
            .flat_map(DescribedRelation::vector)
            .collect();
        DescribedScorer {
            vectors: Array {
                shape: vec![relations.len(), values.len() / relations.len()],
                values,
            },
            levels: relations.iter().map(level).collect(),
            rivals: relations.iter().map(rivals).collect(),
            scale: self.scale / decision.scale,
            shift: -decision.shift / decision.scale,
        }
    }
}
