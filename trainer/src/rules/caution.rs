//! Where no text was read, a chain is all that speaks for a fact. EM spreads the weight over rules
//! that fire together, and keeps some that hold only half the time; in a user's sparse graph the
//! first would derive nothing and the second nonsense. So there, each rule stands on its own record.

use super::mining::BodyCounts;
use relweave_engine::rules::{RuleTable, Setting};

/// Low enough that several weak chains do not add up to a fact.
const BIAS: f32 = -8.0;
const LEAST_PRECISION: f32 = 0.7;
/// Every rule is charged this many misses, so that a few lucky hits make no rule.
const DOUBT: usize = 3;

pub fn stand_alone(table: &mut RuleTable, counts: &BodyCounts) {
    let unread = Setting::Unread as usize;
    table
        .biases
        .iter_mut()
        .for_each(|biases| biases[unread] = BIAS);
    for rule in &mut table.rules {
        let record = counts
            .get(&rule.body)
            .and_then(|counts| Some((*counts.heads.get(&rule.head)?, counts.pairs)));
        let precision = record.map_or(0.0, |(hits, pairs)| hits as f32 / (pairs + DOUBT) as f32);
        rule.weights[unread] = if precision < LEAST_PRECISION {
            0.0
        } else {
            (precision / (1.0 - precision)).ln() - BIAS
        };
    }
    table
        .rules
        .retain(|rule| rule.weights.iter().any(|&weight| weight >= 0.01));
}
