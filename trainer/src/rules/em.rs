//! LogiRE's EM on graphs of true facts: the generator proposes rules, weights are fitted to them,
//! and the generator is trained on the posterior of the rules that explain the labels.

use super::generator::Generator;
use super::logistic::{self, Feature};
use super::mining::{BodyCounts, Facts, certain};
use crate::random::{self, Random};
use rand::Rng;
use rayon::prelude::*;
use relweave_engine::corpus::{EntityId, RelationId, Triple};
use relweave_engine::rules::{Atom, Bodies, LONGEST_BODY, PremiseGraph, Rule, RuleTable, Setting};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// N: the rules in one draw, and the most that a relation keeps.
const DRAW: usize = 50;
const ROUNDS: usize = 10;

pub struct Regime {
    /// Each of these shares of the facts serves as the premises once. Premises are incomplete, so a
    /// rule must earn its weight without the others that fire beside it in a complete graph.
    shown: &'static [f64],
    /// Scales the cost of every weight.
    caution: f32,
}

/// A text gives few premises, and each rule costs time in every job.
pub const BESIDE_TEXT: Regime = Regime {
    shown: &[0.2, 0.5, 0.9],
    caution: 1.0,
};
pub const TO_COMPLETE: Regime = Regime {
    shown: &[0.7, 0.7, 0.7, 0.8, 0.8, 0.8, 0.9, 0.9, 0.9],
    caution: 0.3,
};

/// A body is proposed for a relation once it has come with it this often.
const LEAST_HITS: usize = 3;
/// A rule's record is charged this many misses, so that a few lucky hits do not make it.
const DOUBT: usize = 3;
/// A sum shares the weight among rules that mostly fire together, so that none makes a fact alone and
/// some get none. A rule that is right at least this often keeps the weight of its own record.
const TRUSTED: f32 = 0.8;
/// The bias of a triple that no chain speaks for.
const BASE_SCORE: f32 = -3.0;

struct Lessons<'a> {
    truth: FxHashSet<Triple>,
    graphs: Vec<PremiseGraph>,
    heads: Vec<EntityId>,
    regime: &'a Regime,
}

/// Rules from a graph in which every true fact is present, and the counts of its chains.
pub fn learn(
    facts: &Facts,
    counts: &BodyCounts,
    relations: usize,
    wanted: &(dyn Fn(RelationId) -> bool + Sync),
    regime: &Regime,
    seed: u64,
) -> RuleTable {
    let mut random = random::stream(seed, "premises");
    let shown = |&share: &f64| {
        certain(
            &facts
                .all
                .iter()
                .copied()
                .filter(|_| random.random_bool(share))
                .collect::<Vec<_>>(),
        )
    };
    let lessons = Lessons {
        graphs: regime.shown.iter().map(shown).collect(),
        regime,
        heads: facts.heads.clone(),
        truth: facts.all.iter().copied().collect(),
    };

    let learned: Vec<(f32, Vec<Rule>)> = (0..relations)
        .into_par_iter()
        .map(|head| {
            if !wanted(RelationId::new(head)) {
                return (BASE_SCORE, Vec::new());
            }
            lessons.learn(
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

/// Labelled triples with their rule scores, and the weights that fit them.
struct Fitted {
    labels: Vec<bool>,
    /// One for each body, then the bias.
    features: Vec<Feature>,
    weights: Vec<f32>,
}

impl Lessons<'_> {
    fn learn(
        &self,
        head: RelationId,
        counts: &BodyCounts,
        random: &mut Random,
    ) -> (f32, Vec<Rule>) {
        let chains = counts.iter().filter_map(|(body, counts)| {
            let hits = *counts
                .heads
                .get(&head)
                .filter(|&&hits| hits >= LEAST_HITS)? as f32;
            Some((&body[..], hits * (hits / counts.pairs as f32).powi(2)))
        });
        let mut generator = Generator::fit(chains.clone());
        // The plainest rules are tried for certain, since a draw may miss them.
        let mut short: Vec<_> = chains
            .filter(|(body, _)| body.len() < LONGEST_BODY)
            .collect();
        short.sort_by(|a, b| b.1.total_cmp(&a.1));
        let plainest = short.iter().take(DRAW).map(|(body, _)| Rule {
            head,
            body: body.to_vec(),
            weights: [0.0; 3],
        });
        let (mut kept, mut bias) = (Vec::from_iter(plainest), BASE_SCORE);
        for _ in 0..ROUNDS {
            let drawn = (0..DRAW).map(|_| generator.draw(random));
            let mut bodies: Vec<Vec<Atom>> = drawn
                .chain(kept.into_iter().map(|rule| rule.body))
                .collect();
            bodies.retain(|body| {
                !body.is_empty()
                    && *body
                        != [Atom {
                            relation: head,
                            inverse: false,
                        }]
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
                head,
                body,
                weights: [0.0, 0.0, fitted.weight(index)],
            });
            kept = rules.filter(|rule| weight(rule) > 0.05).collect();
            kept.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
            kept.truncate(DRAW);
            bias = fitted.bias();
        }
        (bias, kept)
    }

    /// The M-step of the weights.
    fn fit(&self, relation: RelationId, bodies: &[Vec<Atom>]) -> Fitted {
        let tree = Bodies::new(bodies.iter().map(Vec::as_slice).zip(0..));
        // A long body has more ways to fit by chance.
        let mut features: Vec<Feature> = bodies
            .iter()
            .map(|body| {
                Feature::in_favour(
                    0.2 * self.regime.caution,
                    self.regime.caution * body.len() as f32,
                )
            })
            .collect();
        let mut labels = Vec::new();
        for graph in &self.graphs {
            for &head in &self.heads {
                let mut examples = FxHashMap::default();
                // Rules are for the triples that a graph lacks, so one that is shown is no example.
                let shown = graph.edges(head).iter().filter(|edge| {
                    edge.atom
                        == Atom {
                            relation,
                            inverse: false,
                        }
                });
                let shown: Vec<EntityId> = shown.map(|edge| edge.to).collect();
                graph.best_chains(head, &tree, &|_, _| true, &mut |&rule: &usize, chain| {
                    if shown.binary_search(&chain.tail).is_ok() {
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
        // These stand for the pairs that no chain reaches, nearly all of which are unrelated.
        labels.resize(2 * labels.len() + 200, false);
        features.push(Feature {
            values: (0..labels.len()).map(|example| (example, 1.0)).collect(),
            ..Feature::free(0.01)
        });
        Fitted {
            weights: logistic::fit(&features, &labels),
            features,
            labels,
        }
    }
}

/// How often a rule is right.
pub fn record(hits: usize, tries: usize) -> f32 {
    hits as f32 / (tries + DOUBT) as f32
}

fn weight(rule: &Rule) -> f32 {
    rule.weights[Setting::Unread as usize]
}

impl Fitted {
    fn bias(&self) -> f32 {
        self.weights[self.weights.len() - 1].min(BASE_SCORE)
    }

    fn weight(&self, rule: usize) -> f32 {
        let fired = &self.features[rule].values;
        let hits = fired
            .iter()
            .filter(|&&(example, _)| self.labels[example])
            .count();
        let record = record(hits, fired.len());
        let own = if record >= TRUSTED {
            (record / (1.0 - record)).ln() - self.bias()
        } else {
            0.0
        };
        own.max(self.weights[rule])
    }

    /// The E-step, averaged over the triples that some rule reaches. For each, a rule's posterior is
    /// its prior times exp(y/2 × weight × rule score); the bias's share is the same for all, and cancels.
    fn posterior(&self, priors: &[f32]) -> Vec<f32> {
        let excess = |rule: usize, &(example, score): &(usize, f32)| {
            let half = if self.labels[example] { 0.5 } else { -0.5 };
            priors[rule] * (half * self.weights[rule] * score).exp_m1()
        };
        let all: f32 = priors.iter().sum();
        let mut totals = BTreeMap::<usize, f32>::new();
        for rule in 0..priors.len() {
            self.features[rule]
                .values
                .iter()
                .for_each(|value| *totals.entry(value.0).or_insert(all) += excess(rule, value));
        }
        let idle: f32 = totals.values().map(|total| total.recip()).sum();
        let summed = |rule: usize| {
            let fired = self.features[rule]
                .values
                .iter()
                .map(|value| excess(rule, value) / totals[&value.0]);
            priors[rule] * idle + fired.sum::<f32>()
        };
        (0..priors.len())
            .map(|rule| summed(rule) / totals.len().max(1) as f32)
            .collect()
    }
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
    fn the_posterior_by_hand() {
        // One true triple, on which only the first rule fires: exp(ln 9 / 2) = 3, so 3 : 1.
        let fired = Feature {
            values: vec![(0, 1.0)],
            ..Feature::default()
        };
        let fitted = Fitted {
            labels: vec![true],
            features: vec![fired, Feature::default()],
            weights: vec![9.0_f32.ln(), 5.0],
        };
        crate::assert_close(&fitted.posterior(&[0.5, 0.5]), &[0.75, 0.25], 1e-6);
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
        let facts = Facts::new(facts, 0);
        let table = learn(&facts, &facts.count(3), 7, &|_| true, &BESIDE_TEXT, 0);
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
