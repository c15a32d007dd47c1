//! The rules stage: LogiRE's scorer (Ru et al. 2021) turns statements and the user's triples into
//! facts, each with a confidence and its best chains. Rules run once, never on their own results.

mod candidates;
mod chains;
mod table;

pub use candidates::{Candidate, Finder, Ground, PREMISE_SCORE};
pub use chains::{Atom, Bodies, Chain, Edge, LONGEST_BODY, Premise, PremiseGraph};
pub use table::{Rule, RuleTable, Setting, Weights};

use crate::corpus::Triple;
use crate::reading::Reading;
use crate::sigmoid;
use rayon::prelude::*;

/// A second chain, or a chain beside cited sentences, is shown if it adds this much to the score.
const NOTABLE_GAIN: f32 = 0.5;
const MOST_DERIVATIONS: usize = 2;

#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    pub triple: Triple,
    pub confidence: f32,
    /// The position in [`Reading::statements`] of its cited sentences.
    pub statement: Option<usize>,
    /// The strongest first. A fact without a statement has at least one.
    pub derivations: Vec<Derivation>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Derivation {
    /// A position in [`RuleTable::rules`].
    pub rule: usize,
    pub premises: Vec<Ground>,
}

/// Which candidates become facts.
pub struct Demand<'a> {
    pub least_confidence: f32,
    /// Also those with no sentence beneath them.
    pub complete: bool,
    pub wanted: &'a (dyn Fn(&Candidate) -> bool + Sync),
}

impl RuleTable {
    /// LogiRE's fact score, before the sigmoid: bias + Σ weight × rule score.
    pub fn score(&self, candidate: &Candidate) -> f32 {
        let (relation, setting) = (
            candidate.triple.relation.index(),
            candidate.setting as usize,
        );
        let chains = candidate
            .chains
            .iter()
            .map(|chain| self.gain(candidate, chain));
        self.biases[relation][setting]
            + self.text[relation][setting] * candidate.score
            + chains.sum::<f32>()
    }

    /// Whether a rule that counts has a chain of at least this score.
    pub fn has_chain(&self, candidate: &Candidate, score: f32) -> bool {
        candidate
            .chains
            .iter()
            .any(|chain| chain.1.score >= score && self.gain(candidate, chain) > 0.0)
    }

    fn gain(&self, candidate: &Candidate, (rule, chain): &(usize, Chain)) -> f32 {
        self.rules[*rule].weights[candidate.setting as usize] * chain.score
    }

    /// The facts, ordered by triple.
    pub fn conclude(&self, reading: &Reading, known: &[Triple], demand: &Demand) -> Vec<Fact> {
        let finder = Finder::new(reading, known, &self.rules);
        let heads = finder.heads(demand.complete).into_par_iter();
        let candidates = heads.flat_map_iter(|head| finder.candidates(head));
        let candidates = candidates.map(|candidate| {
            if demand.complete {
                self.at_its_best(&finder, candidate)
            } else {
                candidate
            }
        });
        candidates
            .filter_map(|candidate| self.fact(&finder, candidate, demand))
            .collect()
    }

    /// What the user's triples imply holds, even where the text was read and is silent.
    fn at_its_best(&self, finder: &Finder, candidate: Candidate) -> Candidate {
        let chains = candidate
            .chains
            .iter()
            .copied()
            .filter(|(_, chain)| !finder.has_text(chain))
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
        let confidence = sigmoid(self.score(&candidate));
        if confidence < demand.least_confidence || !(demand.wanted)(&candidate) {
            return None;
        }
        let gains = candidate
            .chains
            .iter()
            .map(|chain| (self.gain(&candidate, chain), chain));
        let mut chains: Vec<_> = gains.filter(|&(gain, _)| gain > 0.0).collect();
        chains.sort_by(|a, b| b.0.total_cmp(&a.0));
        // Sentences that LGCR found next to nothing in are no evidence for what a chain derived.
        let statement = candidate
            .statement
            .filter(|_| candidate.score >= PREMISE_SCORE || chains.is_empty());
        if statement.is_none() && !demand.complete {
            // It is written for the text beneath it, so the chain that leads must be one with text.

            chains
                .first()
                .filter(|(_, (_, chain))| finder.has_text(chain))?;
        }
        let notable = chains
            .iter()
            .take_while(|&&(gain, _)| gain >= NOTABLE_GAIN)
            .count();
        let shown = notable.clamp(usize::from(statement.is_none()), MOST_DERIVATIONS);
        let derivation = |&(_, (rule, chain)): &(f32, &(usize, Chain))| Derivation {
            rule: *rule,
            premises: finder.grounds(chain).collect(),
        };
        let derivations: Vec<Derivation> = chains.iter().take(shown).map(derivation).collect();
        (statement.is_some() || !derivations.is_empty()).then_some(Fact {
            triple: candidate.triple,
            confidence,
            statement,
            derivations,
        })
    }
}

#[cfg(test)]
mod tests;
