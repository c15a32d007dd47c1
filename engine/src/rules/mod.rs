//! The rules stage: LogiRE's scorer (Ru et al. 2021) turns statements and the user's triples into
//! facts, each with a confidence and its best chains. Rules run once, never on their own results.

mod candidates;
mod chains;
mod table;

pub use candidates::{Candidate, Finder, Ground, PREMISE_SCORE, Step};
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
/// The weights were fitted on pairs from one article. Between texts that may be strangers, and with
/// nobody asking, a fact is far less likely: its score is this much lower.
const STRANGERS: f32 = 3.5;
/// A chain that joins several statements, for a pair that was not read, needs this score.
const SURE: f32 = 0.95;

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
    /// Also those with no sentence beneath them.
    pub complete: bool,
    pub wanted: &'a (dyn Fn(Triple) -> bool + Sync),
    /// Nobody asked for the pairs, so their windows may be strangers.
    pub unasked: bool,
}

impl Demand<'_> {
    /// What a candidate's score loses where it may join strangers. None rules it out.
    fn doubt(
        &self,
        finder: &Finder,
        candidate: &Candidate,
        leading: Option<&Chain>,
    ) -> Option<f32> {
        match (self.unasked, candidate.setting, leading) {
            (true, Setting::Across, _) if !candidate.close => Some(STRANGERS),
            (true, Setting::Unread, Some(chain)) if finder.readings(chain) > 1 => {
                (chain.score >= SURE).then_some(STRANGERS)
            }
            _ => Some(0.0),
        }
    }
}

impl RuleTable {
    /// LogiRE's fact score, before the sigmoid: bias + Σ weight × rule score.
    pub fn score(&self, candidate: &Candidate) -> f32 {
        let relation = candidate.triple.relation.index();
        let setting = candidate.setting as usize;
        let chains = candidate
            .chains
            .iter()
            .map(|chain| self.gain(candidate, chain));
        self.biases[relation][setting]
            + self.text[relation][setting] * candidate.score
            + chains.sum::<f32>()
    }

    /// The confidence that a rule gives a pair that was not read, from certain premises.
    pub fn confidence_alone(&self, rule: &Rule) -> f32 {
        let unread = Setting::Unread as usize;
        sigmoid(self.biases[rule.head.index()][unread] + rule.weights[unread])
    }

    /// Whether any rule has a weight beside a text.
    pub fn bears_on_text(&self) -> bool {
        self.rules
            .iter()
            .any(|rule| rule.weights[..Setting::Unread as usize] != [0.0; 2])
    }

    fn gain(&self, candidate: &Candidate, (rule, chain): &(usize, Chain)) -> f32 {
        self.rules[*rule].weights[candidate.setting as usize] * chain.score
    }

    /// The candidates that are facts.
    pub(crate) fn conclude(
        &self,
        finder: &Finder,
        candidates: impl ParallelIterator<Item = Candidate>,
        demand: &Demand,
    ) -> Vec<Fact> {
        let candidates = candidates.map(|candidate| {
            if demand.complete {
                self.at_its_best(finder, candidate)
            } else {
                candidate
            }
        });
        candidates
            .filter_map(|candidate| self.fact(finder, candidate, demand))
            .collect()
    }

    /// What the user's triples imply holds, even where the text was read and is silent.
    fn at_its_best(&self, finder: &Finder, candidate: Candidate) -> Candidate {
        let chains = candidate
            .chains
            .iter()
            .copied()
            .filter(|(_, chain)| finder.readings(chain) == 0)
            .collect();
        let alone = Candidate {
            setting: Setting::Unread,
            chains,
            ..candidate
        };
        if self.score(&alone) > self.score(&candidate) {
            alone
        } else {
            candidate
        }
    }

    fn fact(&self, finder: &Finder, candidate: Candidate, demand: &Demand) -> Option<Fact> {
        let score = self.score(&candidate);
        if sigmoid(score) < demand.least_confidence || !(demand.wanted)(candidate.triple) {
            return None;
        }
        let gains = candidate
            .chains
            .iter()
            .map(|chain| (self.gain(&candidate, chain), chain));
        let mut chains: Vec<_> = gains.filter(|&(gain, _)| gain > 0.0).collect();
        // A chain that gains much from a doubtful premise is a poor thing to show.
        let merit = |(gain, (_, chain)): &(f32, &(usize, Chain))| gain * chain.score * chain.score;
        chains.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        let leading = chains.first().map(|(_, (_, chain))| chain);
        let confidence = Some(sigmoid(score - demand.doubt(finder, &candidate, leading)?));
        let confidence = confidence.filter(|&confidence| confidence >= demand.least_confidence)?;
        // Sentences that LGCR found next to nothing in are no evidence for what a chain derived.
        let statement = candidate
            .statement
            .filter(|_| candidate.score >= PREMISE_SCORE || chains.is_empty());
        if statement.is_none() && !demand.complete {
            // It is written for the text beneath it, so the chain that leads must be one with text.
            leading.filter(|chain| finder.readings(chain) > 0)?;
        }
        let notable = chains
            .iter()
            .take_while(|&&(gain, _)| gain >= NOTABLE_GAIN)
            .count();
        let tells = candidate.setting == Setting::Across
            && chains
                .first()
                .is_some_and(|&(gain, _)| gain >= TELLING_GAIN);
        let shown = notable.clamp(usize::from(statement.is_none() || tells), MOST_DERIVATIONS);
        let derivation = |&(_, (rule, chain)): &(f32, &(usize, Chain))| Derivation {
            rule: *rule,
            premises: finder.grounds(chain).collect(),
        };
        let derivations: Vec<Derivation> = chains.iter().take(shown).map(derivation).collect();
        (statement.is_some() || !derivations.is_empty()).then_some(Fact {
            triple: candidate.triple,
            confidence,
            is_sure: confidence >= demand.sure_confidence,
            statement,
            derivations,
        })
    }
}

#[cfg(test)]
mod tests;
