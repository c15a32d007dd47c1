//! Tells the user where training has gained nothing, and what to do instead.

use crate::metrics::Predictions;
use relweave_engine::corpus::RelationId;
use relweave_engine::model::Relation;

/// With fewer held-out examples than this, a gain may well be chance.
const FEWEST_TO_TELL: usize = 10;

/// How to extract a relation without a trained model.
pub const WITHOUT_TRAINING: &str = "Mark the property `a rw:Relation` and give it a label, if you have not yet: `relweave enrich` then \
     reads it from its description and already uses these examples, with no training";

/// The new model's marks on dev, and the baseline's.
pub struct Comparison<'a> {
    pub relations: &'a [Relation],
    /// The relations from this one on are new.
    pub first_new: usize,
    pub after: &'a Predictions,
    pub before: Option<&'a Predictions>,
}

impl Comparison<'_> {
    /// A new relation's threshold was chosen on dev, so both models are taken at their best one.
    fn f1(&self, predictions: &Predictions, index: usize) -> f32 {
        let counts = |relation: RelationId| relation.index() == index;
        let best = predictions
            .best_for(counts)
            .filter(|_| index >= self.first_new);
        predictions
            .tally_at(best.unwrap_or(predictions.threshold), counts)
            .f1()
    }

    /// None if the new model is better for every relation that dev has enough examples of.
    pub fn advice(&self) -> Option<String> {
        let held_out = |index| {
            self.after
                .tally(|relation| relation.index() == index)
                .wanted
        };
        let scored = Vec::from_iter((0..self.relations.len()).filter(|&index| held_out(index) > 0));
        let (mut no_better, mut has_new) = (Vec::new(), false);
        for &index in &scored {
            let before = self
                .before
                .map_or(0.0, |predictions| self.f1(predictions, index));
            let after = self.f1(self.after, index);
            if after <= before {
                has_new |= index >= self.first_new;
                let iri = &self.relations[index].iri;
                no_better.push(format!("<{iri}> has F1 {after:.1}, and had {before:.1}"));
            }
        }
        let count: usize = scored.iter().copied().map(held_out).sum();
        let more = "Train again when more of your texts have triples or verdicts; real text takes several hundred";
        if no_better.is_empty() {
            return (count < FEWEST_TO_TELL).then(|| {
                format!("Too few examples were held out ({count}) to tell whether this model is better than the one it began with. Compare the two with `relweave enrich --dry-run`. {more}.")
            });
        }
        let (extent, remedy) = if no_better.len() == scored.len() {
            ("", "Go on with the starting model")
        } else {
            (
                " for some relations",
                "Leave them out, by naming the others with --property",
            )
        };
        let instead = if has_new {
            format!(" {WITHOUT_TRAINING}.")
        } else {
            String::new()
        };
        Some(format!(
            "This model is no better than the one it began with{extent}: on held-out texts, {}. {remedy}.{instead} {more}.",
            no_better.join("; ")
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::relations::add;
    use crate::metrics::Answer;

    /// For each of two relations, this many right answers of `wanted`.
    fn predictions(right: [usize; 2], wanted: usize) -> Predictions {
        let answers = [0, 1].into_iter().flat_map(|index| {
            let answer = Answer {
                confidence: 0.9,
                relation: RelationId::new(index),
                right: true,
            };
            vec![answer; right[index]]
        });
        let wanted = [0, 1].map(RelationId::new).repeat(wanted);
        Predictions::new(String::new(), 0.5, answers.collect(), wanted)
    }

    #[test]
    fn the_advice_names_the_relations_that_gained_nothing() {
        let mut relations = Vec::new();
        for iri in ["urn:old", "urn:new"] {
            add(&mut relations, iri, None);
        }
        let advice = |after, before: Option<[usize; 2]>, wanted| {
            let comparison = Comparison {
                relations: &relations,
                first_new: 1,
                after: &predictions(after, wanted),
                before: None,
            };
            let before = before.map(|right| predictions(right, wanted));
            let before = before.as_ref();
            Comparison {
                before,
                ..comparison
            }
            .advice()
        };
        assert_eq!(advice([6, 6], Some([5, 5]), 10), None);
        assert!(
            advice([2, 2], Some([1, 1]), 2)
                .unwrap()
                .starts_with("Too few")
        );

        let both = advice([5, 4], Some([5, 5]), 10).unwrap();
        assert!(
            both.contains("began with: ") && both.contains("rw:Relation"),
            "{both}"
        );
        let old = advice([4, 6], Some([5, 5]), 10).unwrap();
        assert!(
            old.contains("<urn:old>") && old.contains("--property"),
            "{old}"
        );
        assert!(
            !old.contains("urn:new") && !old.contains("rw:Relation"),
            "{old}"
        );
        assert!(
            advice([1, 0], None, 10)
                .unwrap()
                .contains("<urn:new> has F1 0.0")
        );
    }
}
