//! The loss functions. Each works on plain slices, and adds its gradient to a buffer.

use crate::example::{Hint, Question, Truth};
use relweave_engine::corpus::RelationId;
use relweave_engine::sigmoid;

/// Below this score, the loss for a relation that the text was not labelled for is too small to be
/// worth computing.
const NEGLIGIBLE: f32 = -12.0;

/// The loss of a pair on the model's own relations. `scores` has a row for each path.
pub fn pair_loss(
    scores: &[f32],
    relations: usize,
    question: &Question,
    gradient: &mut [f32],
) -> f32 {
    let truths = (0..relations).map(|relation| question.target.truth(RelationId::new(relation)));
    best_path_loss(scores, &Vec::from_iter(truths), question.weight, gradient)
}

/// The loss of a pair, on the best path for each relation. `scores` has a row for each path, and a
/// column for each of the `truths`.
pub fn best_path_loss(scores: &[f32], truths: &[Truth], weight: f32, gradient: &mut [f32]) -> f32 {
    let best = best_paths(scores, truths.len());
    let mut slope = |relation: usize, slope: f32| gradient[best[relation]] += weight * slope;
    let scores: Vec<f32> = best.iter().map(|&at| scores[at]).collect();
    let mut loss = circle_loss(&scores, truths, &mut slope);
    for (relation, &truth) in truths.iter().enumerate() {
        let (if_stated, if_not) = match truth {
            Truth::Hint(Hint { if_stated, if_not }) => (if_stated, if_not),
            Truth::Unchecked(doubt) if scores[relation] > NEGLIGIBLE => (doubt, 1.0),
            _ => continue,
        };
        let stated = sigmoid(scores[relation]);
        let likelihood = (if_stated * stated + if_not * (1.0 - stated)).max(f32::MIN_POSITIVE);
        slope(
            relation,
            (if_not - if_stated) * stated * (1.0 - stated) / likelihood,
        );
        loss -= likelihood.ln();
    }
    loss
}

/// The circle loss of equation 18, at threshold 0. A soft label counts partly as true and partly as
/// false, and its loss is lowest at a score of half its logit.
fn circle_loss(scores: &[f32], truths: &[Truth], slope: &mut impl FnMut(usize, f32)) -> f32 {
    // The weight of each relation as a negative, and as a positive.
    let weights = Vec::from_iter(truths.iter().map(|truth| match *truth {
        Truth::Label(label) => [1.0 - label, label],
        _ => [0.0; 2],
    }));
    let mut loss = 0.0;
    for (side, sign) in [1.0, -1.0].into_iter().enumerate() {
        let members = || (0..scores.len()).filter(|&relation| weights[relation][side] > 0.0);
        let most = members().fold(0.0_f32, |most, relation| most.max(sign * scores[relation]));
        let term = |relation: usize| {
            (
                relation,
                weights[relation][side] * (sign * scores[relation] - most).exp(),
            )
        };
        let terms: Vec<(usize, f32)> = members().map(term).collect();
        let total = (-most).exp() + terms.iter().map(|(_, term)| term).sum::<f32>();
        terms
            .into_iter()
            .for_each(|(relation, term)| slope(relation, sign * term / total));
        loss += most + total.ln();
    }
    loss
}

/// For each relation, the position in `scores` of its highest score.
pub fn best_paths(scores: &[f32], relations: usize) -> Vec<usize> {
    let best = |relation| {
        (relation..scores.len())
            .step_by(relations)
            .max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
    };
    (0..relations).filter_map(best).collect()
}

/// Adds the gradient of the cross-entropy between the probabilities `shares` and a uniform
/// distribution over the `wanted` indices.
pub fn cross_entropy_gradient(shares: &[f32], wanted: &[usize], weight: f32, gradient: &mut [f32]) {
    for &index in wanted {
        gradient[index] -= weight / (wanted.len() as f32 * (shares[index] + 1e-4));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::example::Target;
    use relweave_engine::corpus::EntityId;
    use relweave_engine::plan::Pair;

    fn judged(scores: &[f32], relations: usize, target: Target) -> (f32, Vec<f32>) {
        let pair = Pair {
            head: EntityId::new(0),
            tail: EntityId::new(1),
            paths: Vec::new(),
        };
        let mut gradient = vec![0.0; scores.len()];
        (
            pair_loss(
                scores,
                relations,
                &Question {
                    pair,
                    target,
                    weight: 1.0,
                },
                &mut gradient,
            ),
            gradient,
        )
    }

    #[test]
    fn equation_18_by_hand() {
        // The best scores are ln 2 (false), ln 4 (true) and 0 (false): ln(1 + 2 + 1) + ln(1 + 1/4).
        let scores = [2.0_f32.ln(), -3.0, -1.0, -5.0, 4.0_f32.ln(), 0.0];
        let (loss, gradient) = judged(
            &scores,
            3,
            Target {
                labels: [(RelationId::new(1), 1.0)].into(),
                ..Target::default()
            },
        );
        assert!((loss - 5.0_f32.ln()).abs() < 1e-6);
        crate::assert_close(&gradient, &[0.5, 0.0, 0.0, 0.0, -0.2, 0.25], 1e-6);
    }

    #[test]
    fn a_missing_triple_lowers_a_doubtful_score_and_leaves_a_sure_one() {
        let missing = Hint {
            if_stated: 0.2,
            if_not: 1.0,
        };
        let slope = |score| {
            judged(
                &[score],
                1,
                Target {
                    hints: [(RelationId::new(0), missing)].into(),
                    ..Target::default()
                },
            )
            .1[0]
        };
        crate::assert_close(&[slope(0.0), slope(10.0)], &[0.8 * 0.25 / 0.6, 0.0], 1e-3);
    }
}
