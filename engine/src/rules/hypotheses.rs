//! Finds every triple that the text or a chain supports.

use super::chains::{
    Atom, BodyTrie, Chain, Edge, LONGEST_BODY, MAX_FAN_OUT, Premise, PremiseGraph,
};
use super::table::Rule;
use crate::corpus::{EntityId, RelationId, Triple};
use crate::plan::Setting;
use crate::reading::{Junction, Reading};
use crate::scored_triple::{LOWEST_SCORE, ScoredTriple};
use crate::sigmoid;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A scored triple is a premise from this score up, which is a probability of about one in four.
pub const PREMISE_SCORE: f32 = -1.0;

/// Where a premise comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PremiseSource {
    /// One of the user's own triples.
    Known(Triple),
    /// A position in [`Reading::scored_triples`].
    Scored(usize),
}

impl PremiseSource {
    pub fn is_known(self) -> bool {
        matches!(self, Self::Known(_))
    }
}

/// A triple with all its support, from which LogiRE's fact score is computed.
pub struct Hypothesis {
    pub triple: Triple,
    pub setting: Setting,
    /// A position in [`Reading::scored_triples`].
    pub scored_triple: Option<usize>,
    /// The network's score, or [`LOWEST_SCORE`] if there is no scored triple.
    pub score: f32,
    /// Whether the user's graph lacks the triple, but has one with the same head and relation.
    pub has_other_value: bool,
    pub matches: Vec<RuleMatch>,
}

/// A rule, with the best chain that matches its body.
#[derive(Clone, Copy)]
pub struct RuleMatch {
    /// A position in the list of rules.
    pub rule: usize,
    pub chain: Chain,
    /// Whether all its premises are the user's own triples.
    pub is_all_known: bool,
}

/// A step that a chain may take next.
#[derive(Clone, Copy)]
pub struct Step {
    pub from: EntityId,
    pub to: EntityId,
    pub atom: Atom,
    /// How many steps the chain has taken so far.
    pub steps_before: usize,
    /// If false, the step may lead only to an entity that the network read as a pair with the
    /// chain's head.
    pub is_unrestricted: bool,
}

/// Searches the premises for hypotheses, one head entity at a time.
pub struct HypothesisFinder<'a> {
    reading: &'a Reading,
    rules: &'a [Rule],
    bodies: BodyTrie<usize>,
    /// One for each premise of `graph`.
    premise_sources: Vec<PremiseSource>,
    graph: PremiseGraph,
    /// The heads and relations for which the user's graph has a value.
    known_values: FxHashSet<(EntityId, RelationId)>,
}

impl<'a> HypothesisFinder<'a> {
    pub fn new(reading: &'a Reading, known: &[Triple], rules: &'a [Rule]) -> Self {
        let high_scoring = reading
            .scored_triples
            .iter()
            .enumerate()
            .filter(|(_, scored_triple)| scored_triple.score >= PREMISE_SCORE);
        // Known triples come first, because the graph keeps the first of two equally probable
        // premises.
        let known_sources = known.iter().map(|&triple| PremiseSource::Known(triple));
        let premise_sources: Vec<PremiseSource> = known_sources
            .chain(high_scoring.map(|(index, _)| PremiseSource::Scored(index)))
            .collect();
        let graph = PremiseGraph::new(premise_sources.iter().map(|&source| match source {
            PremiseSource::Known(triple) => Premise {
                triple,
                probability: 1.0,
            },
            PremiseSource::Scored(index) => {
                let ScoredTriple { triple, score, .. } = reading.scored_triples[index];
                Premise {
                    triple,
                    probability: sigmoid(score),
                }
            }
        }));
        let bodies = rules.iter().enumerate();
        let bodies = BodyTrie::with_certainty(
            bodies.map(|(index, rule)| (&rule.body[..], index, rule.allows_scored_premises())),
        );
        Self {
            reading,
            rules,
            bodies,
            premise_sources,
            graph,
            known_values: known
                .iter()
                .map(|triple| (triple.head, triple.relation))
                .collect(),
        }
    }

    /// For a finder that was given only some of the user's triples: adds the heads and relations of
    /// the others.
    pub fn with_known_values(
        mut self,
        known_values: impl Iterator<Item = (EntityId, RelationId)>,
    ) -> Self {
        self.known_values.extend(known_values);
        self
    }

    /// The scored triple at `index`, as a hypothesis with no chain.
    pub fn scored(&self, index: usize) -> Hypothesis {
        let scored_triple = &self.reading.scored_triples[index];
        Hypothesis {
            scored_triple: Some(index),
            score: scored_triple.score,
            ..self.unscored(scored_triple.triple, scored_triple.setting())
        }
    }

    fn unscored(&self, triple: Triple, setting: Setting) -> Hypothesis {
        let is_known = || {
            let edges = self.graph.edges(triple.head);
            let wanted = (Atom::forwards(triple.relation), triple.tail);
            let found = edges.binary_search_by_key(&wanted, |edge| (edge.atom, edge.to));
            found.is_ok_and(|at| self.is_known(&edges[at]))
        };
        Hypothesis {
            triple,
            setting,
            scored_triple: None,
            score: LOWEST_SCORE,
            has_other_value: self.known_values.contains(&(triple.head, triple.relation))
                && !is_known(),
            matches: Vec::new(),
        }
    }

    fn is_known(&self, edge: &Edge) -> bool {
        self.premise_sources[edge.premise as usize].is_known()
    }

    pub fn premises(&self, chain: &Chain) -> impl Iterator<Item = PremiseSource> {
        chain
            .premises()
            .map(|premise| self.premise_sources[premise])
    }

    /// The entities to search from, in ascending order. With `everywhere` these are all that have a
    /// premise or a scored triple. Otherwise they are those from which a chain can reach a scored
    /// triple.
    pub fn heads(&self, everywhere: bool) -> Vec<EntityId> {
        let scored = self
            .reading
            .scored_triples
            .iter()
            .flat_map(|scored_triple| [scored_triple.triple.head, scored_triple.triple.tail]);
        let mut heads: FxHashSet<EntityId> = scored.collect();
        if everywhere {
            heads.extend(self.graph.entities());
        } else {
            for _ in 1..LONGEST_BODY {
                let edges = heads.iter().flat_map(|&entity| self.next_steps(entity));
                let next: Vec<EntityId> = edges.map(|(to, _)| to).collect();
                heads.extend(next);
            }
        }
        let mut heads: Vec<EntityId> = heads.into_iter().collect();
        heads.sort_unstable();
        heads
    }

    /// The entities that a chain can continue to from `from`, each with the premise that leads
    /// there.
    pub fn next_steps(&self, from: EntityId) -> impl Iterator<Item = (EntityId, PremiseSource)> {
        self.graph
            .edges_by_atom(from)
            .filter(|group| group.len() <= MAX_FAN_OUT)
            .flatten()
            .map(|edge| (edge.to, self.premise_sources[edge.premise as usize]))
    }

    /// The atoms that have more than [`MAX_FAN_OUT`] edges from an entity.
    pub fn atoms_over_fan_out(&self, from: EntityId) -> impl Iterator<Item = Atom> {
        self.graph
            .edges_by_atom(from)
            .filter(|group| group.len() > MAX_FAN_OUT)
            .map(|group| group[0].atom)
    }

    /// The hypotheses with this head, ordered by triple.
    pub fn hypotheses(&self, head: EntityId) -> Vec<Hypothesis> {
        let settings = self.reading.settings_from(head);
        self.hypotheses_where(head, |step| {
            step.is_unrestricted || settings.pair(step.to).is_some()
        })
    }

    /// As [`Self::hypotheses`], where `allows` decides which steps a chain may take.
    pub fn hypotheses_where(
        &self,
        head: EntityId,
        allows: impl Fn(Step) -> bool,
    ) -> Vec<Hypothesis> {
        let settings = self.reading.settings_from(head);
        let mut found = BTreeMap::new();
        let first = self
            .reading
            .scored_triples
            .partition_point(|scored_triple| scored_triple.triple.head < head);
        for (index, scored_triple) in (first..)
            .zip(&self.reading.scored_triples[first..])
            .take_while(|(_, scored_triple)| scored_triple.triple.head == head)
        {
            found.insert(scored_triple.triple, self.scored(index));
        }
        let allows_edge = |chain: &Chain, edge: &Edge| {
            let is_unrestricted = match self.reading.junction(chain.tail) {
                _ if chain.tail == head => true,
                Junction::Rare => true,
                // One wrong triple about a hub must not spread to all the documents that mention
                // it.
                Junction::Hub => self.is_known(edge),
                // Two things that share a date or a number have nothing else in common.
                Junction::Value => return false,
            };
            allows(Step {
                from: chain.tail,
                to: edge.to,
                atom: edge.atom,
                steps_before: chain.premises().count(),
                is_unrestricted,
            })
        };
        self.graph
            .best_chains(head, &self.bodies, &allows_edge, &mut |&rule, chain| {
                let triple = Triple {
                    head,
                    tail: chain.tail,
                    relation: self.rules[rule].head,
                };
                let is_all_known = self.premises(&chain).all(PremiseSource::is_known);
                if is_all_known || self.rules[rule].allows_scored_premises() {
                    let unscored = || self.unscored(triple, settings.of(triple.tail));
                    let hypothesis = found.entry(triple).or_insert_with(unscored);
                    hypothesis.matches.push(RuleMatch {
                        rule,
                        chain,
                        is_all_known,
                    });
                }
            });
        found.into_values().collect()
    }
}
