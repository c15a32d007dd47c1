//! Scores hypotheses, and keeps those that are confident enough as facts.
//!
//! A hypothesis's score is the score of its text plus a *gain* for each chain. Its confidence is the
//! sigmoid of that, but a chain cannot raise the confidence above the chain's *ceiling*, which is the
//! confidence of its weakest premise.

use super::hypotheses::{Hypothesis, HypothesisFinder, PREMISE_SCORE, PremiseSource, RuleMatch};
use super::table::{Rule, RuleTable};
use crate::corpus::Triple;
use crate::plan::Setting;
use crate::sigmoid;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// A chain that is not the fact's only explanation is reported if it has at least this gain.
const NOTABLE_GAIN: f32 = 0.5;
/// The best chain of a fact that spans two windows is reported from this lower gain up. No single
/// sentence states such a fact, so the chain explains how the cited sentences fit together.
const NOTABLE_GAIN_ACROSS: f32 = 0.05;
const MAX_DERIVATIONS: usize = 2;

/// A triple that the engine extracted, with its confidence and the reasons for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub triple: Triple,
    pub confidence: f32,
    /// Whether it may be asserted without review. Otherwise it is a candidate, for a person to judge.
    pub is_sure: bool,
    /// The scored triple that holds its cited sentences, as a position in
    /// [`crate::Reading::scored_triples`].
    pub scored_triple: Option<usize>,
    /// The best first. A fact without a scored triple has at least one.
    pub derivations: Vec<Derivation>,
    /// The confidence that its text would give it without rules. It is set only for a sure fact that
    /// would then be a candidate by the model's own thresholds.
    pub unsure_without_rules: Option<f32>,
}

/// A rule, and the premises that match its body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Derivation {
    /// A position in [`RuleTable::rules`].
    pub rule: usize,
    pub premises: Vec<PremiseSource>,
}

/// Decides which hypotheses become facts.
pub(crate) struct FactCriteria<'a> {
    pub min_confidence: f32,
    pub sure_confidence: f32,
    /// A triple that one window states with this confidence is not penalised when the user's graph
    /// gives its head another value.
    pub overriding_confidence: f32,
    /// Whether to keep facts that follow from known triples alone.
    pub complete: bool,
    /// The table that scores a text without rules, if [`Fact::unsure_without_rules`] is to be set.
    pub without_rules: Option<&'a RuleTable>,
    pub wanted: &'a (dyn Fn(Triple) -> bool + Sync),
}

/// A chain that raises a hypothesis's score.
struct Support {
    rule_match: RuleMatch,
    gain: f32,
    ceiling: f32,
}

impl RuleTable {
    /// The score that the text alone gives a hypothesis, before the sigmoid.
    pub fn text_score(&self, hypothesis: &Hypothesis) -> f32 {
        let relation = hypothesis.triple.relation.index();
        let setting = hypothesis.setting as usize;
        self.biases[relation][setting] + self.text[relation][setting] * hypothesis.score
    }

    /// The confidence that a rule gives a pair that was not read, if all its premises are certain.
    pub fn confidence_alone(&self, rule: &Rule) -> f32 {
        let unread = Setting::Unread as usize;
        sigmoid(self.biases[rule.head.index()][unread] + rule.weights[unread])
    }

    /// Whether any rule can change the score of a pair that was read.
    pub fn affects_read_pairs(&self) -> bool {
        self.rules.iter().any(|rule| {
            rule.known_weight > 0.0 || rule.weights[..Setting::Unread as usize] != [0.0; 2]
        })
    }

    /// The hypotheses that meet the criteria, as facts.
    pub(crate) fn conclude(
        &self,
        finder: &HypothesisFinder,
        hypotheses: impl ParallelIterator<Item = Hypothesis>,
        criteria: &FactCriteria,
    ) -> Vec<Fact> {
        let scorer = Scorer {
            table: self,
            finder,
            criteria,
        };
        hypotheses
            .filter_map(|hypothesis| scorer.best_fact(hypothesis))
            .filter(|fact| (criteria.wanted)(fact.triple))
            .collect()
    }
}

struct Scorer<'a> {
    table: &'a RuleTable,
    finder: &'a HypothesisFinder<'a>,
    criteria: &'a FactCriteria<'a>,
}

impl Scorer<'_> {
    /// A low score from the network is no argument against a chain that the network could not see
    /// whole. So a hypothesis with such chains is also scored from them alone, as if its pair had not
    /// been read, and the higher confidence counts.
    fn best_fact(&self, mut hypothesis: Hypothesis) -> Option<Fact> {
        let as_read = self.fact(&hypothesis);
        let setting = hypothesis.setting;
        hypothesis.matches.retain(|rule_match| match setting {
            Setting::Unread => false,
            _ if rule_match.is_all_known => self.criteria.complete,
            Setting::Across => true,
            Setting::Within => self
                .finder
                .premises(&rule_match.chain)
                .any(PremiseSource::is_known),
        });
        if hypothesis.matches.is_empty() {
            return as_read;
        }
        hypothesis.setting = Setting::Unread;
        self.fact(&hypothesis)
            .filter(|fact| !fact.derivations.is_empty())
            .into_iter()
            .chain(as_read)
            .max_by(|a, b| a.confidence.total_cmp(&b.confidence))
    }

    fn fact(&self, hypothesis: &Hypothesis) -> Option<Fact> {
        let criteria = self.criteria;
        let base_score = self.base_score(hypothesis);
        let gains = self.gains(hypothesis);
        // Ceilings only lower the confidence, so most hypotheses are dropped before any is computed.
        let upper_bound = sigmoid(base_score + gains.iter().map(|(gain, _)| gain).sum::<f32>());
        if upper_bound < criteria.min_confidence {
            return None;
        }
        let support = |(gain, rule_match)| Support {
            gain,
            ceiling: self.ceiling(hypothesis.setting, &rule_match),
            rule_match,
        };
        let mut supports: Vec<Support> = gains.into_iter().map(support).collect();
        let confidence = rank_supports(&mut supports, base_score);
        let best = supports.first().map(|support| support.rule_match);
        let chain_cites_text = best.is_some_and(|best| !best.is_all_known);
        // Sentences that the network scored very low are not cited for a fact that a chain derived
        // from other sentences.
        let is_read = hypothesis.setting != Setting::Unread;
        let scored_triple = hypothesis
            .scored_triple
            .filter(|_| hypothesis.score >= PREMISE_SCORE || (is_read && !chain_cites_text));
        // Known triples alone are enough on request, or if one window mentions both entities.
        let known_triples_suffice = best.is_some_and(|best| {
            criteria.complete
                || (hypothesis.setting == Setting::Within
                    && self.table.rules[best.rule].known_weight > 0.0)
        });
        let has_evidence = scored_triple.is_some() || chain_cites_text || known_triples_suffice;
        if confidence < criteria.min_confidence || !has_evidence {
            return None;
        }
        let is_sure = confidence >= criteria.sure_confidence;
        let derivations = self.derivations(hypothesis, &supports, confidence);
        let unsure_without_rules = scored_triple
            .filter(|_| is_sure && !derivations.is_empty())
            .and_then(|index| self.unsure_without_rules(index));
        Some(Fact {
            triple: hypothesis.triple,
            confidence,
            is_sure,
            scored_triple,
            derivations,
            unsure_without_rules,
        })
    }

    /// The text score, with the penalty for another value in the user's graph where that applies.
    fn base_score(&self, hypothesis: &Hypothesis) -> f32 {
        let Hypothesis {
            triple, setting, ..
        } = *hypothesis;
        let score = self.table.text_score(hypothesis);
        let overrides_graph =
            || setting == Setting::Within && sigmoid(score) >= self.criteria.overriding_confidence;
        if hypothesis.has_other_value && !overrides_graph() {
            score + self.table.another_value[triple.relation.index()][setting as usize]
        } else {
            score
        }
    }

    /// The chains with a positive gain, which is LogiRE's weight × rule score. Among the chains of
    /// known triples only, the one with the highest [`Rule::known_weight`] also gains that weight.
    fn gains(&self, hypothesis: &Hypothesis) -> Vec<(f32, RuleMatch)> {
        let rules = &self.table.rules;
        let gain = |rule_match: &RuleMatch| {
            let weight = rules[rule_match.rule].weights[hypothesis.setting as usize];
            (weight * rule_match.chain.score, *rule_match)
        };
        let mut gains: Vec<(f32, RuleMatch)> = hypothesis.matches.iter().map(gain).collect();
        let known_weight = |rule_match: &RuleMatch| rules[rule_match.rule].known_weight;
        let text_connects_pair = match hypothesis.setting {
            Setting::Within => true,
            Setting::Across => hypothesis.scored_triple.is_some(),
            Setting::Unread => false,
        };
        let best_known = gains
            .iter_mut()
            .filter(|(_, rule_match)| rule_match.is_all_known && text_connects_pair)
            .max_by(|a, b| known_weight(&a.1).total_cmp(&known_weight(&b.1)));
        if let Some((gain, rule_match)) = best_known {
            *gain += known_weight(rule_match);
        }
        gains.retain(|&(gain, _)| gain > 0.0);
        gains
    }

    /// The confidence of a chain's weakest premise. For a pair that was not read, a chain with a
    /// premise from the text is also limited to its rule's [`RuleTable::confidence_alone`].
    fn ceiling(&self, setting: Setting, rule_match: &RuleMatch) -> f32 {
        let confidence = |premise| match premise {
            PremiseSource::Known(_) => 1.0,
            PremiseSource::Scored(index) => sigmoid(self.base_score(&self.finder.scored(index))),
        };
        let rule = &self.table.rules[rule_match.rule];
        let rule_limit = (setting == Setting::Unread && !rule_match.is_all_known)
            .then(|| self.table.confidence_alone(rule));
        let premises = self.finder.premises(&rule_match.chain).map(confidence);
        premises.chain(rule_limit).fold(1.0, f32::min)
    }

    /// The chains that are worth reporting. `supports` are in the order of [`rank_supports`].
    fn derivations(
        &self,
        hypothesis: &Hypothesis,
        supports: &[Support],
        confidence: f32,
    ) -> Vec<Derivation> {
        let is_needed_to_explain = |support: &Support| {
            hypothesis.score < PREMISE_SCORE
                || hypothesis.setting == Setting::Unread
                || (hypothesis.setting == Setting::Across && support.gain >= NOTABLE_GAIN_ACROSS)
        };
        let is_reported = |&(rank, support): &(usize, &Support)| match rank {
            0 => support.gain >= NOTABLE_GAIN || is_needed_to_explain(support),
            _ => support.gain >= NOTABLE_GAIN && support.ceiling >= confidence,
        };
        let derivation = |(_, Support { rule_match, .. }): (usize, &Support)| Derivation {
            rule: rule_match.rule,
            premises: self.finder.premises(&rule_match.chain).collect(),
        };
        let reported = supports.iter().enumerate().take_while(is_reported);
        reported.take(MAX_DERIVATIONS).map(derivation).collect()
    }

    /// The confidence of a scored triple without rules, if that is too low to be sure.
    fn unsure_without_rules(&self, scored_triple: usize) -> Option<f32> {
        let table = self.criteria.without_rules?;
        let confidence = sigmoid(table.text_score(&self.finder.scored(scored_triple)));
        (confidence < self.criteria.sure_confidence).then_some(confidence)
    }
}

/// Finds the subset of `supports` that gives the highest confidence, and returns that confidence. A
/// subset adds up its gains, but is limited by its lowest ceiling. The subset is moved to the front,
/// highest gain first.
fn rank_supports(supports: &mut [Support], base_score: f32) -> f32 {
    supports.sort_by(|a, b| {
        b.ceiling
            .total_cmp(&a.ceiling)
            .then(b.gain.total_cmp(&a.gain))
    });
    let (mut score, mut confidence, mut last_used) = (base_score, sigmoid(base_score), 0);
    for (index, support) in supports.iter().enumerate() {
        score += support.gain;
        if sigmoid(score).min(support.ceiling) > confidence {
            confidence = sigmoid(score).min(support.ceiling);
            last_used = index;
        }
    }
    if let Some(used) = supports.get_mut(..=last_used) {
        used.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    }
    confidence
}
