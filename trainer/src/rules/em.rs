//! LogiRE's EM algorithm, on a graph of true facts. In each round the generator proposes rules,
//! weights are fitted to them, and the generator is trained on the rules' posterior, which is high
//! for those that explain the labels.

use super::generator::Generator;
use super::logistic::Feature;
use super::relation_fit::{BASE_SCORE, RelationFit};
use crate::mining::{BodyCounts, TrueFacts, certain_graph};
use crate::random::{self, Random};
use rand::Rng;
use rayon::prelude::*;
use relweave_engine::corpus::{EntityId, RelationId, Triple};
use relweave_engine::rules::{
    Atom, BodyTrie, LONGEST_BODY, PremiseGraph, Rule, RuleTable, Setting,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// The paper's N: how many rules are drawn in each round, and the most that a relation keeps.
const RULES_PER_ROUND: usize = 50;
const ROUNDS: usize = 10;

pub struct EmSettings {
    /// For each share, a random sample of that many of the facts is one graph of premises. These
    /// graphs are incomplete, so a rule must predict well without the others that would fire with
    /// it in a complete graph.
    premise_shares: &'static [f64],
    /// Scales the penalties on all weights.
    regularization: f32,
}

/// For rules that are used with a text. A text gives few premises, and each rule costs time in
/// every job, so fewer rules are kept.
pub const FOR_TEXT: EmSettings = EmSettings {
    premise_shares: &[0.2, 0.5, 0.9],
    regularization: 1.0,
};
/// For rules that predict a graph's missing triples from its other ones.
pub const FOR_COMPLETION: EmSettings = EmSettings {
    premise_shares: &[0.7, 0.7, 0.7, 0.8, 0.8, 0.8, 0.9, 0.9, 0.9],
    regularization: 0.3,
};

/// A body is proposed for a relation if at least this many of the pairs that it joins have the
/// relation.
const MIN_HITS: usize = 3;

struct RuleExamples<'a> {
    truth: FxHashSet<Triple>,
    graphs: Vec<PremiseGraph>,
    facts: &'a TrueFacts,
    settings: &'a EmSettings,
}

/// Learns rules for the `wanted` relations. A triple that is not in `facts` is taken to be false.
#[tracing::instrument(name = "learn_rules", skip_all)]
pub fn learn(
    facts: &TrueFacts,
    counts: &BodyCounts,
    relations: usize,
    wanted: &(dyn Fn(RelationId) -> bool + Sync),
    settings: &EmSettings,
    seed: u64,
) -> RuleTable {
    let mut random = random::stream(seed, "premises");
    let sample_premises = |&share: &f64| {
        certain_graph(
            &facts
                .all
                .iter()
                .copied()
                .filter(|_| random.random_bool(share))
                .collect::<Vec<_>>(),
        )
    };
    let examples = RuleExamples {
        graphs: settings
            .premise_shares
            .iter()
            .map(sample_premises)
            .collect(),
        settings,
        facts,
        truth: facts.all.iter().copied().collect(),
    };

    let learned: Vec<(f32, Vec<Rule>)> = (0..relations)
        .into_par_iter()
        .map(|head| {
            if !wanted(RelationId::new(head)) {
                return (BASE_SCORE, Vec::new());
            }
            examples.learn(
                RelationId::new(head),
                counts,
                &mut random::stream(seed, &format!("rules {head}")),
            )
        })
        .collect();
    let mut table = RuleTable::scaled(relations, 1.0, 0.0);
    for (biases, (bias, rules)) in table.biases.iter_mut().zip(learned) {
        biases[Setting::Unread as usize] = bias;
        table.rules.extend(rules);
    }
    table
}

impl RuleExamples<'_> {
    fn learn(
        &self,
        head: RelationId,
        counts: &BodyCounts,
        random: &mut Random,
    ) -> (f32, Vec<Rule>) {
        let chains = counts.iter().filter_map(|(body, counts)| {
            let hits = *counts.heads.get(&head).filter(|&&hits| hits >= MIN_HITS)? as f32;
            Some((&body[..], hits * (hits / counts.pairs as f32).powi(2)))
        });
        let mut generator = Generator::fit(chains.clone());
        // The best short bodies are always tried, because a random draw may miss them.
        let mut short: Vec<_> = chains
            .filter(|(body, _)| body.len() < LONGEST_BODY)
            .collect();
        short.sort_by(|a, b| b.1.total_cmp(&a.1));
        let best_short = short
            .iter()
            .take(RULES_PER_ROUND)
            .map(|(body, _)| Rule::new(head, body.to_vec()));
        let mut kept = Vec::from_iter(best_short);
        let mut bias = BASE_SCORE;
        for _ in 0..ROUNDS {
            let drawn = (0..RULES_PER_ROUND).map(|_| generator.draw(random));
            let mut bodies: Vec<Vec<Atom>> = drawn
                .chain(kept.into_iter().map(|rule| rule.body))
                .collect();
            bodies.retain(|body| {
                !body.is_empty()
                    && *body != [Atom::forwards(head)]
                    && !self.facts.joins_by_value(body)
            });
            bodies.sort_unstable();
            bodies.dedup();
            let fitted = self.fit(head, &bodies);
            let priors: Vec<f32> = bodies
                .iter()
                .map(|body| generator.probability(body))
                .collect();
            let posterior = fitted.posterior(&priors);
            generator = generator.moved_towards(bodies.iter().map(Vec::as_slice).zip(posterior));
            let rules = bodies.into_iter().enumerate().map(|(index, body)| Rule {
                weights: [0.0, 0.0, fitted.weight(index)],
                ..Rule::new(head, body)
            });
            kept = rules.filter(|rule| weight(rule) > 0.05).collect();
            kept.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
            kept.truncate(RULES_PER_ROUND);
            bias = fitted.bias();
        }
        (bias, kept)
    }

    /// Fits weights to the triples of `relation` that the bodies reach.
    fn fit(&self, relation: RelationId, bodies: &[Vec<Atom>]) -> RelationFit {
        let trie = BodyTrie::new(bodies.iter().map(Vec::as_slice).zip(0..));
        // A longer body is penalised more, because it is more likely to fit by chance.
        let mut features: Vec<Feature> = bodies
            .iter()
            .map(|body| {
                Feature::non_negative(
                    0.2 * self.settings.regularization,
                    self.settings.regularization * body.len() as f32,
                )
            })
            .collect();
        let mut labels = Vec::new();
        for graph in &self.graphs {
            for &head in &self.facts.heads {
                let mut examples = FxHashMap::default();
                // Rules are to predict the triples that a graph lacks, so a premise is not an
                // example.
                let edges = graph.edges(head).iter();
                let premise_tails = edges.filter(|edge| edge.atom == Atom::forwards(relation));
                let premise_tails: Vec<EntityId> = premise_tails.map(|edge| edge.to).collect();
                graph.best_chains(head, &trie, &|_, _| true, &mut |&rule: &usize, chain| {
                    if premise_tails.binary_search(&chain.tail).is_ok() {
                        return;
                    }
                    let example = *examples.entry(chain.tail).or_insert_with(|| {
                        labels.push(self.truth.contains(&Triple {
                            head,
                            tail: chain.tail,
                            relation,
                        }));
                        labels.len() - 1
                    });
                    features[rule].values.push((example, chain.score));
                });
            }
        }
        RelationFit::new(features, labels)
    }
}

fn weight(rule: &Rule) -> f32 {
    rule.weights[Setting::Unread as usize]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn atom(relation: usize, inverse: bool) -> Atom {
        Atom {
            relation: RelationId::new(relation),
            inverse,
        }
    }

    #[test]
    fn planted_rules_are_recovered() {
        // 0 to 3 are random. 4 is 0 then 1 backwards, 5 is 2, 3, 0, and 6 is noise.
        let mut random = random::stream(7, "graph");
        let maps = [(); 5].map(|()| {
            (0..300)
                .map(|_| random.random_range(0..300))
                .collect::<Vec<usize>>()
        });
        let mut facts = Vec::new();
        let mut add = |head, relation, tail| {
            facts.push(Triple {
                head: EntityId::new(head),
                tail: EntityId::new(tail),
                relation: RelationId::new(relation),
            });
        };
        for entity in 0..300 {
            (0..4).for_each(|relation| add(entity, relation, maps[relation][entity]));
            (0..300)
                .filter(|&other| maps[1][other] == maps[0][entity])
                .for_each(|other| add(entity, 4, other));
            add(entity, 5, maps[0][maps[3][maps[2][entity]]]);
            add(entity, 6, maps[4][entity]);
        }
        let facts = TrueFacts::new(facts, &[], 0);
        let table = learn(&facts, &facts.count(3), 7, &|_| true, &FOR_TEXT, 0);
        let convincing = |head: usize| {
            let enough = |rule: &&Rule| {
                rule.head.index() == head && weight(rule) + table.biases[head][2] > 0.0
            };
            table
                .rules
                .iter()
                .filter(enough)
                .map(|rule| rule.body.clone())
                .collect::<Vec<_>>()
        };
        assert_eq!(convincing(4)[0], [atom(0, false), atom(1, true)]);
        assert_eq!(
            convincing(5)[0],
            [atom(2, false), atom(3, false), atom(0, false)]
        );
        assert!(convincing(6).is_empty());
    }
}
