//! Short rules that training assumes to be true, and uses to add the labels that its data lacks.

use super::{certain_graph, count};
use anyhow::{Context, Result};
use relweave_engine::corpus::{EntityId, RelationId, Triple};
use relweave_engine::model::Relation;
use relweave_engine::rules::{Atom, BodyTrie, Premise, PremiseGraph, Rule, RuleTable};
use std::collections::BTreeMap;

/// A mined rule must have held this often.
const MIN_HITS: usize = 8;
/// A consequence is kept from this probability up.
const MIN_PROBABILITY: f32 = 0.3;

pub struct Implications {
    /// Each rule, with the probability that its head holds if its body does.
    rules: Vec<(Rule, f32)>,
    bodies: BodyTrie<(RelationId, f32)>,
}

impl Implications {
    fn new(rules: Vec<(Rule, f32)>) -> Self {
        let bodies = rules
            .iter()
            .map(|(rule, probability)| (&rule.body[..], (rule.head, *probability)));
        Self {
            bodies: BodyTrie::new(bodies),
            rules,
        }
    }

    /// The rules of up to two steps that nearly always hold among `facts`.
    pub fn mine(facts: &[Triple]) -> Self {
        Self::with_precision(facts, 2, 0.8)
    }

    /// One-step rules for relations that often hold between the same two entities as another
    /// relation.
    pub fn companions(facts: &[Triple]) -> Self {
        Self::with_precision(facts, 1, 0.2)
    }

    fn with_precision(facts: &[Triple], longest: usize, min_precision: f32) -> Self {
        let graph = certain_graph(facts);
        let mut rules = Vec::new();
        for (body, counts) in count(&graph, &graph.entities(), longest) {
            for (&head, &hits) in &counts.heads {
                if hits >= MIN_HITS && hits as f32 >= min_precision * counts.pairs as f32 {
                    rules.push((Rule::new(head, body.clone()), 1.0));
                }
            }
        }
        Self::new(rules)
    }

    /// Parses lines that each have a probability and a rule. A rule that names a relation outside
    /// `relations` is skipped.
    pub fn parse(text: &str, relations: &[Relation]) -> Result<Self> {
        let is_known = |name: &str| relations.iter().any(|relation| relation.name == name);
        let mut rules = Vec::new();
        for (number, line) in (1..).zip(text.lines().map(str::trim)) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let (probability, rule) = line
                .split_once(char::is_whitespace)
                .and_then(|(first, rule)| Some((first.parse::<f32>().ok()?, rule)))
                .filter(|(probability, _)| (0.0..=1.0).contains(probability))
                .with_context(|| format!("line {number} does not start with a probability"))?;
            let mut names = rule.split(|c: char| c.is_whitespace() || "<-/^".contains(c));
            if names.all(|name| name.is_empty() || is_known(name)) {
                let table = RuleTable::parse(rule, relations)
                    .ok()
                    .with_context(|| format!("line {number} has no rule such as `A <- B/^C`"))?;
                let parsed = table.rules.into_iter();
                rules.extend(parsed.map(|rule| (rule, probability)));
            }
        }
        Ok(Self::new(rules))
    }

    pub fn rules(&self) -> impl Iterator<Item = (&Rule, f32)> {
        self.rules
            .iter()
            .map(|(rule, probability)| (rule, *probability))
    }

    /// Whether some rule has these two relations, both forwards, as its body.
    pub fn joins(&self, relations: [RelationId; 2]) -> bool {
        let body = relations.map(Atom::forwards);
        self.rules.iter().any(|(rule, _)| rule.body == body)
    }

    /// Whether these rules derive a rule's head from its body.
    pub fn entail(&self, rule: &Rule) -> bool {
        let triple = |from: usize, to: usize, relation| Triple {
            head: EntityId::new(from),
            tail: EntityId::new(to),
            relation,
        };
        let steps = (0..).zip(&rule.body).map(|(at, atom)| match atom.inverse {
            true => (triple(at + 1, at, atom.relation), 1.0),
            false => (triple(at, at + 1, atom.relation), 1.0),
        });
        let consequences = self.consequences(steps, 3);
        let head = triple(0, rule.body.len(), rule.head);
        consequences.contains_key(&head)
    }

    /// The new triples that follow from `facts` when the rules are applied `rounds` times, each
    /// with its probability.
    pub fn consequences(
        &self,
        facts: impl IntoIterator<Item = (Triple, f32)>,
        rounds: usize,
    ) -> BTreeMap<Triple, f32> {
        let initial = BTreeMap::from_iter(facts);
        let mut all = initial.clone();
        for _ in 0..rounds {
            let graph = PremiseGraph::new(all.iter().map(|(&triple, &probability)| Premise {
                triple,
                probability,
            }));
            for head in graph.entities() {
                let mut conclude =
                    |&(relation, probability): &(RelationId, f32), tail, score: f32| {
                        if probability * score >= MIN_PROBABILITY {
                            let triple = Triple {
                                head,
                                tail,
                                relation,
                            };
                            let best = all.entry(triple).or_default();
                            *best = best.max(probability * score);
                        }
                    };
                graph.best_chains(head, &self.bodies, &|_, _| true, &mut |rule, chain| {
                    conclude(rule, chain.tail, chain.score)
                });
            }
        }
        all.retain(|triple, _| !initial.contains_key(triple));
        all
    }
}
