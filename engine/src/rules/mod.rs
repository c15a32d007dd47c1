//! The rules stage: LogiRE's scorer (Ru et al. 2021) turns statements and the user's triples into
//! facts, each with a confidence and its best chains. Rules run once, never on their own results.

mod candidates;
mod chains;
mod table;

pub use candidates::{Finder, Ground, Hypothesis, Instance, PREMISE_SCORE, Step};
pub use chains::{Atom, Bodies, Chain, Edge, LONGEST_BODY, MOST_WAYS_ON, Premise, PremiseGraph};
pub use table::{Rule, RuleTable, Setting, Weights};

use crate::corpus::Triple;
use crate::sigmoid;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// A second chain, or a chain beside cited sentences, is shown if it adds this much to the score.
const NOTABLE_GAIN: f32 = 0.5;
/// Across windows no sentence states the fact, and the best chain says how the cited ones fit together.
const TELLING_GAIN: f32 = 0.05;
const MOST_DERIVATIONS: usize = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub triple: Triple,
    pub confidence: f32,
    /// Whether it may be asserted unread. Otherwise it is a candidate, for a person to judge.
    pub is_sure: bool,
    /// The position in [`crate::Reading::statements`] of its cited sentences.
    pub statement: Option<usize>,
    /// The best first. A fact without a statement has at least one.
    pub derivations: Vec<Derivation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Derivation {
    /// A position in [`RuleTable::rules`].
    pub rule: usize,
    pub premises: Vec<Ground>,
}

/// Which candidates become facts.
pub(crate) struct Demand<'a> {
    pub least_confidence: f32,
    pub sure_confidence: f32,
    /// From this confidence up, what one window states stands against the user's graph.
    pub firm_confidence: f32,
    /// Also those with no sentence beneath them.
    pub complete: bool,
    pub wanted: &'a (dyn Fn(Triple) -> bool + Sync),
}

impl RuleTable {
    /// The score that the text alone gives a candidate, before the sigmoid.
    pub fn text_score(&self, candidate: &Hypothesis) -> f32 {
        let (relation, setting) = (
            candidate.triple.relation.index(),
            candidate.setting as usize,
        );
        self.biases[relation][setting] + self.text[relation][setting] * candidate.score
    }

    /// That score, less what the user's graph holds against it.
    fn own_score(&self, candidate: &Hypothesis, firm_confidence: f32) -> f32 {
        let score = self.text_score(candidate);
        let is_firm = candidate.setting == Setting::Within && sigmoid(score) >= firm_confidence;
        if candidate.is_contested && !is_firm {
            score
                + self.another_value[candidate.triple.relation.index()][candidate.setting as usize]
        } else {
            score
        }
    }

    /// What each chain adds to the score: LogiRE's weight × rule score and, for the best chain of the
    /// user's own triples, its given weight.
    fn gains(&self, candidate: &Hypothesis) -> Vec<(f32, Instance)> {
        let gain = |instance: &Instance| {
            let weight = self.rules[instance.rule].weights[candidate.setting as usize];
            (weight * instance.chain.score, *instance)
        };
        let mut gains: Vec<(f32, Instance)> = candidate.chains.iter().map(gain).collect();
        let given = |instance: &Instance| self.rules[instance.rule].given;
        let is_near = match candidate.setting {
            Setting::Within => true,
            Setting::Across => candidate.statement.is_some(),
            Setting::Unread => false,
        };
        let best = gains
            .iter_mut()
            .filter(|(_, instance)| instance.is_given && is_near)
            .max_by(|a, b| given(&a.1).total_cmp(&given(&b.1)));
        if let Some((gain, instance)) = best {
            *gain += given(instance);
        }
        gains.retain(|&(gain, _)| gain > 0.0);
        gains
    }

    /// The confidence that a rule gives a pair that was not read, from certain premises.
    pub fn confidence_alone(&self, rule: &Rule) -> f32 {
        let unread = Setting::Unread as usize;
        sigmoid(self.biases[rule.head.index()][unread] + rule.weights[unread])
    }

    /// Whether any rule has a weight beside a text.
    pub fn bears_on_text(&self) -> bool {
        let bears =
            |rule: &Rule| rule.given > 0.0 || rule.weights[..Setting::Unread as usize] != [0.0; 2];
        self.rules.iter().any(bears)
    }

    /// The candidates that are facts.
    pub(crate) fn conclude(
        &self,
        finder: &Finder,
        candidates: impl ParallelIterator<Item = Hypothesis>,
        demand: &Demand,
    ) -> Vec<Fact> {
        let fact = |candidate: Hypothesis| {
            let read = self.fact(finder, &candidate, demand);
            // A chain that the network has not seen whole holds, even where the text was read and is silent.
            let is_unseen = |instance: &Instance| match candidate.setting {
                Setting::Unread => false,
                _ if instance.is_given => demand.complete,
                Setting::Across => true,
                Setting::Within => finder.grounds(&instance.chain).any(Ground::is_known),
            };
            let unread = Hypothesis {
                setting: Setting::Unread,
                chains: candidate.chains.iter().copied().filter(is_unseen).collect(),
                ..candidate
            };
            let implied = self
                .fact(finder, &unread, demand)
                .filter(|fact| !fact.derivations.is_empty());
            implied
                .into_iter()
                .chain(read)
                .max_by(|a, b| a.confidence.total_cmp(&b.confidence))
        };
        let wanted = |fact: &Fact| (demand.wanted)(fact.triple);
        candidates.filter_map(fact).filter(wanted).collect()
    }

    /// The most confidence that a chain can give: that of its weakest premise. Where the pair was not
    /// read, a chain through the text also gives no more than its rule does alone.
    fn ceiling(
        &self,
        finder: &Finder,
        setting: Setting,
        instance: &Instance,
        demand: &Demand,
    ) -> f32 {
        let premises = finder.grounds(&instance.chain).map(|ground| match ground {
            Ground::Known(_) => 1.0,
            Ground::Stated(index) => {
                sigmoid(self.own_score(&finder.stated(index), demand.firm_confidence))
            }
        });
        let is_alone = setting == Setting::Unread && !instance.is_given;
        let alone = is_alone.then(|| self.confidence_alone(&self.rules[instance.rule]));
        premises.chain(alone).fold(1.0, f32::min)
    }

    fn fact(&self, finder: &Finder, candidate: &Hypothesis, demand: &Demand) -> Option<Fact> {
        let own = self.own_score(candidate, demand.firm_confidence);
        let gains = self.gains(candidate);
        let summed = sigmoid(own + gains.iter().map(|(gain, _)| gain).sum::<f32>());
        if summed < demand.least_confidence {
            return None;
        }
        let reason = |(gain, instance)| Reason {
            gain,
            ceiling: self.ceiling(finder, candidate.setting, &instance, demand),
            instance,
        };
        let mut reasons: Vec<Reason> = gains.into_iter().map(reason).collect();
        let confidence = lead(&mut reasons, own);
        let leading = reasons.first();
        // Sentences that LGCR found next to nothing in are no evidence for what a chain through other
        // sentences derived.
        let has_other_text = leading.is_some_and(|reason| !reason.instance.is_given);
        let is_read = candidate.setting != Setting::Unread;
        let statement = candidate
            .statement
            .filter(|_| candidate.score >= PREMISE_SCORE || (is_read && !has_other_text));
        // The user's triples alone are enough on request, or for a pair that one window names.
        let is_implied = leading.is_some_and(|reason| {
            demand.complete
                || (candidate.setting == Setting::Within
                    && self.rules[reason.instance.rule].given > 0.0)
        });
        let is_founded = statement.is_some() || has_other_text || is_implied;
        if confidence < demand.least_confidence || !is_founded {
            return None;
        }
        let leads = |reason: &Reason| {
            candidate.score < PREMISE_SCORE
                || !is_read
                || (candidate.setting == Setting::Across && reason.gain >= TELLING_GAIN)
        };
        let shown = reasons
            .iter()
            .enumerate()
            .take_while(|&(rank, reason)| match rank {
                0 => reason.gain >= NOTABLE_GAIN || leads(reason),
                _ => reason.gain >= NOTABLE_GAIN && reason.ceiling >= confidence,
            });
        let derivation = |(_, Reason { instance, .. }): (usize, &Reason)| Derivation {
            rule: instance.rule,
            premises: finder.grounds(&instance.chain).collect(),
        };
        Some(Fact {
            triple: candidate.triple,
            confidence,
            is_sure: confidence >= demand.sure_confidence,
            statement,
            derivations: shown.take(MOST_DERIVATIONS).map(derivation).collect(),
        })
    }
}

/// A chain that speaks for a candidate.
struct Reason {
    instance: Instance,
    /// What it adds to the score.
    gain: f32,
    /// The most confidence that it can give.
    ceiling: f32,
}

/// The most confidence that some of the reasons give together, which is no more than the lowest of their
/// ceilings. Those reasons come first afterwards, the weightiest leading.
fn lead(reasons: &mut [Reason], own_score: f32) -> f32 {
    reasons.sort_by(|a, b| {
        b.ceiling
            .total_cmp(&a.ceiling)
            .then(b.gain.total_cmp(&a.gain))
    });
    let (mut score, mut confidence, mut leader) = (own_score, sigmoid(own_score), 0);
    for (index, reason) in reasons.iter().enumerate() {
        score += reason.gain;
        if sigmoid(score).min(reason.ceiling) > confidence {
            confidence = sigmoid(score).min(reason.ceiling);
            leader = index;
        }
    }
    if let Some(counted) = reasons.get_mut(..=leader) {
        counted.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    }
    confidence
}

#[cfg(test)]
mod tests;
