//! The losses, each with its gradient, on plain numbers.

use crate::data::Target;

/// Equation 18 at threshold 0, on the best path for each relation. `scores` has a row for each
/// path. A label between 0 and 1 counts on both sides, and is best met by half its logit.
pub fn circle(
    scores: &[f32],
    relations: usize,
    target: Option<&Target>,
    gradient: &mut [f32],
) -> f32 {
    let mut labels = vec![0.0; relations];
    for (relation, &probability) in target.iter().flat_map(|target| &target.relations) {
        labels[relation.index()] = probability;
    }
    let best = best_paths(scores, relations);
    let mut loss = 0.0;
    for sign in [1.0, -1.0] {
        let weight = |relation: usize| {
            if sign > 0.0 {
                1.0 - labels[relation]
            } else {
                labels[relation]
            }
        };
        let side = || {
            best.iter()
                .enumerate()
                .filter(|&(relation, _)| weight(relation) > 0.0)
        };
        let most = side().fold(0.0_f32, |most, (_, &at)| most.max(sign * scores[at]));
        let terms: Vec<(usize, f32)> = side()
            .map(|(relation, &at)| (at, weight(relation) * (sign * scores[at] - most).exp()))
            .collect();
        let total = (-most).exp() + terms.iter().map(|(_, term)| term).sum::<f32>();
        terms
            .into_iter()
            .for_each(|(at, term)| gradient[at] += sign * term / total);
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

/// The gradient of the cross-entropy between `shares` and an even spread over `wanted`.
pub fn spread(shares: &[f32], wanted: &[usize], weight: f32, gradient: &mut [f32]) {
    for &index in wanted {
        gradient[index] -= weight / (wanted.len() as f32 * (shares[index] + 1e-4));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use relweave_engine::corpus::RelationId;

    #[test]
    fn equation_18_by_hand() {
        // The best scores are ln 2 (false), ln 4 (true) and 0 (false): ln(1 + 2 + 1) + ln(1 + 1/4).
        let scores = [2.0_f32.ln(), -3.0, -1.0, -5.0, 4.0_f32.ln(), 0.0];
        let target = Target {
            relations: [(RelationId::new(1), 1.0)].into(),
            evidence: Vec::new(),
        };
        let mut gradient = [0.0; 6];
        assert!((circle(&scores, 3, Some(&target), &mut gradient) - 5.0_f32.ln()).abs() < 1e-6);
        crate::assert_close(&gradient, &[0.5, 0.0, 0.0, 0.0, -0.2, 0.25], 1e-6);
    }
}
