//! Finds every triple that the text or a chain speaks for.

use super::chains::{Atom, Bodies, Chain, Edge, MOST_WAYS_ON, Premise, PremiseGraph};
use super::table::{Rule, Setting};
use crate::corpus::{EntityId, RelationId, Triple};
use crate::reading::{Junction, Reading};
use crate::reason::{LOWEST_SCORE, ScoredTriple};
use crate::sigmoid;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A statement is a premise from this score up: a probability of about one in four.
pub const PREMISE_SCORE: f32 = -1.0;

/// What a premise is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ground {
    /// One of the user's own triples.
    Known(Triple),
    /// A position in [`Reading::statements`].
    Stated(usize),
}

impl Ground {
    pub fn is_known(self) -> bool {
        matches!(self, Self::Known(_))
    }
}

/// A triple with all that speaks for it: what LogiRE's fact score is computed from.
pub struct Hypothesis {
    pub triple: Triple,
    pub setting: Setting,
    /// A position in [`Reading::statements`].
    pub statement: Option<usize>,
    /// LGCR's own score.
    pub score: f32,
    /// Whether the user's graph lacks the triple, and gives its head another value.
    pub is_contested: bool,
    pub chains: Vec<Instance>,
}

/// A rule with its best chain.
#[derive(Clone, Copy)]
pub struct Instance {
    /// A position in the list of rules.
    pub rule: usize,
    pub chain: Chain,
    /// Whether all its premises are the user's own triples.
    pub is_given: bool,
}

/// A step that a chain may take next.
#[derive(Clone, Copy)]
pub struct Step {
    pub from: EntityId,
    pub to: EntityId,
    pub atom: Atom,
    /// The steps before it.
    pub taken: usize,
    /// Unless it is open, it may lead only to an entity that was read with the chain's head.
    pub open: bool,
}

pub struct Finder<'a> {
    reading: &'a Reading,
    rules: &'a [Rule],
    bodies: Bodies<usize>,
    grounds: Vec<Ground>,
    graph: PremiseGraph,
    /// The heads and relations for which the user's graph has a value.
    valued: FxHashSet<(EntityId, RelationId)>,
}

impl<'a> Finder<'a> {
    pub fn new(reading: &'a Reading, known: &[Triple], rules: &'a [Rule]) -> Self {
        let likely = reading
            .statements
            .iter()
            .enumerate()
            .filter(|(_, statement)| statement.score >= PREMISE_SCORE);
        // The graph keeps the first of two equally probable premises, which is then the user's.
        let given = known.iter().map(|&triple| Ground::Known(triple));
        let grounds: Vec<Ground> = given
            .chain(likely.map(|(index, _)| Ground::Stated(index)))
            .collect();
        let graph = PremiseGraph::new(grounds.iter().map(|&ground| match ground {
            Ground::Known(triple) => Premise {
                triple,
                probability: 1.0,
            },
            Ground::Stated(index) => {
                let ScoredTriple { triple, score, .. } = reading.statements[index];
                Premise {
                    triple,
                    probability: sigmoid(score),
                }
            }
        }));
        let bodies = rules.iter().enumerate();
        let bodies = Bodies::with_needs(
            bodies.map(|(index, rule)| (&rule.body[..], index, rule.weights != [0.0; 3])),
        );
        Self {
            reading,
            rules,
            bodies,
            grounds,
            graph,
            valued: known
                .iter()
                .map(|triple| (triple.head, triple.relation))
                .collect(),
        }
    }

    /// For a finder that has only some of the user's triples: the heads and relations of the others.
    pub fn with_values(mut self, valued: impl Iterator<Item = (EntityId, RelationId)>) -> Self {
        self.valued.extend(valued);
        self
    }

    /// A statement as a candidate with no chain.
    pub fn stated(&self, index: usize) -> Hypothesis {
        let statement = &self.reading.statements[index];
        Hypothesis {
            statement: Some(index),
            score: statement.score,
            ..self.unstated(statement.triple, statement.setting())
        }
    }

    fn unstated(&self, triple: Triple, setting: Setting) -> Hypothesis {
        let is_known = || {
            let edges = self.graph.edges(triple.head);
            let wanted = (Atom::forwards(triple.relation), triple.tail);
            let found = edges.binary_search_by_key(&wanted, |edge| (edge.atom, edge.to));
            found.is_ok_and(|at| self.is_known(&edges[at]))
        };
        Hypothesis {
            triple,
            setting,
            statement: None,
            score: LOWEST_SCORE,
            is_contested: self.valued.contains(&(triple.head, triple.relation)) && !is_known(),
            chains: Vec::new(),
        }
    }

    fn is_known(&self, edge: &Edge) -> bool {
        self.grounds[edge.premise as usize].is_known()
    }

    pub fn grounds(&self, chain: &Chain) -> impl Iterator<Item = Ground> {
        chain.premises().map(|premise| self.grounds[premise])
    }

    /// The heads worth trying, in order: with `everywhere` all, and otherwise those near the text.
    pub fn heads(&self, everywhere: bool) -> Vec<EntityId> {
        let stated = self
            .reading
            .statements
            .iter()
            .flat_map(|statement| [statement.triple.head, statement.triple.tail]);
        let mut heads: FxHashSet<EntityId> = stated.collect();
        if everywhere {
            heads.extend(self.graph.entities());
        } else {
            for _ in 1..super::LONGEST_BODY {
                let edges = heads.iter().flat_map(|&entity| self.ways_on(entity));
                let next: Vec<EntityId> = edges.map(|(to, _)| to).collect();
                heads.extend(next);
            }
        }
        let mut heads: Vec<EntityId> = heads.into_iter().collect();
        heads.sort_unstable();
        heads
    }

    /// Where a chain that has come to an entity may go on to, and by which premise.
    pub fn ways_on(&self, from: EntityId) -> impl Iterator<Item = (EntityId, Ground)> {
        let ways = self.graph.ways(from);
        ways.filter(|ways| ways.len() <= MOST_WAYS_ON)
            .flatten()
            .map(|edge| (edge.to, self.grounds[edge.premise as usize]))
    }

    /// The atoms by which an entity has too many ways on.
    pub fn crowded(&self, from: EntityId) -> impl Iterator<Item = Atom> {
        let ways = self.graph.ways(from);
        ways.filter(|ways| ways.len() > MOST_WAYS_ON)
            .map(|ways| ways[0].atom)
    }

    /// The candidates with this head, ordered by triple.
    pub fn candidates(&self, head: EntityId) -> Vec<Hypothesis> {
        let settings = self.reading.settings_from(head);
        self.candidates_by(head, |step| step.open || settings.pair(step.to).is_some())
    }

    /// As [`Self::candidates`], with chains of the steps that `pass`.
    pub fn candidates_by(&self, head: EntityId, pass: impl Fn(Step) -> bool) -> Vec<Hypothesis> {
        let settings = self.reading.settings_from(head);
        let mut found = BTreeMap::new();
        let first = self
            .reading
            .statements
            .partition_point(|statement| statement.triple.head < head);
        for (index, statement) in (first..)
            .zip(&self.reading.statements[first..])
            .take_while(|(_, statement)| statement.triple.head == head)
        {
            found.insert(statement.triple, self.stated(index));
        }
        let passes = |chain: &Chain, edge: &Edge| {
            let open = match self.reading.junction(chain.tail) {
                _ if chain.tail == head => true,
                Junction::Rare => true,
                // One misreading about a hub must not spread to all the documents that mention it.
                Junction::Hub => self.is_known(edge),
                // Two things that share a date or a number have nothing else in common.
                Junction::Value => return false,
            };
            pass(Step {
                from: chain.tail,
                to: edge.to,
                atom: edge.atom,
                taken: chain.premises().count(),
                open,
            })
        };
        self.graph
            .best_chains(head, &self.bodies, &passes, &mut |&rule, chain| {
                let triple = Triple {
                    head,
                    tail: chain.tail,
                    relation: self.rules[rule].head,
                };
                let is_given = self.grounds(&chain).all(Ground::is_known);
                if is_given || self.rules[rule].weights != [0.0; 3] {
                    let unstated = || self.unstated(triple, settings.of(triple.tail));
                    let candidate = found.entry(triple).or_insert_with(unstated);
                    candidate.chains.push(Instance {
                        rule,
                        chain,
                        is_given,
                    });
                }
            });
        found.into_values().collect()
    }
}
