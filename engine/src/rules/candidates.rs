//! Finds every triple that the text or a chain speaks for.

use super::chains::{Atom, Bodies, Chain, Edge, MOST_WAYS_ON, Premise, PremiseGraph};
use super::table::{Rule, Setting};
use crate::corpus::{EntityId, Triple};
use crate::reading::{Junction, Reading};
use crate::reason::{LOWEST_SCORE, Statement};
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

/// A triple with all that speaks for it: what LogiRE's fact score is computed from.
pub struct Candidate {
    pub triple: Triple,
    pub setting: Setting,
    /// Whether it was read in windows that surely belong together.
    pub close: bool,
    /// A position in [`Reading::statements`].
    pub statement: Option<usize>,
    /// LGCR's own score.
    pub score: f32,
    /// Positions in the list of rules, each with its best chain.
    pub chains: Vec<(usize, Chain)>,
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
}

impl<'a> Finder<'a> {
    pub fn new(reading: &'a Reading, known: &[Triple], rules: &'a [Rule]) -> Self {
        let likely = reading
            .statements
            .iter()
            .enumerate()
            .filter(|(_, statement)| statement.score >= PREMISE_SCORE);
        // The graph keeps the first of two equally probable premises, which is then the user's.
        let known = known.iter().map(|&triple| Ground::Known(triple));
        let grounds: Vec<Ground> = known
            .chain(likely.map(|(index, _)| Ground::Stated(index)))
            .collect();
        let graph = PremiseGraph::new(grounds.iter().map(|&ground| match ground {
            Ground::Known(triple) => Premise {
                triple,
                probability: 1.0,
            },
            Ground::Stated(index) => {
                let Statement { triple, score, .. } = reading.statements[index];
                Premise {
                    triple,
                    probability: sigmoid(score),
                }
            }
        }));
        let bodies = Bodies::new(
            rules
                .iter()
                .enumerate()
                .map(|(index, rule)| (&rule.body[..], index)),
        );
        Self {
            reading,
            rules,
            bodies,
            grounds,
            graph,
        }
    }

    pub fn grounds(&self, chain: &Chain) -> impl Iterator<Item = Ground> {
        chain.premises().map(|premise| self.grounds[premise])
    }

    /// How many of a chain's premises were read in a text.
    pub fn readings(&self, chain: &Chain) -> usize {
        self.grounds(chain)
            .filter(|ground| matches!(ground, Ground::Stated(_)))
            .count()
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
    pub fn candidates(&self, head: EntityId) -> Vec<Candidate> {
        let settings = self.reading.settings_from(head);
        self.candidates_by(head, |step| step.open || settings.pair(step.to).is_some())
    }

    /// As [`Self::candidates`], with chains of the steps that `pass`.
    pub fn candidates_by(&self, head: EntityId, pass: impl Fn(Step) -> bool) -> Vec<Candidate> {
        let settings = self.reading.settings_from(head);
        let blank = |triple: Triple| {
            let pair = settings.pair(triple.tail);
            Candidate {
                triple,
                setting: pair.map_or(Setting::Unread, |pair| pair.setting),
                close: pair.is_some_and(|pair| pair.close),
                statement: None,
                score: LOWEST_SCORE,
                chains: Vec::new(),
            }
        };
        let mut found = BTreeMap::new();
        let first = self
            .reading
            .statements
            .partition_point(|statement| statement.triple.head < head);
        for (index, statement) in (first..)
            .zip(&self.reading.statements[first..])
            .take_while(|(_, statement)| statement.triple.head == head)
        {
            found.insert(
                statement.triple,
                Candidate {
                    statement: Some(index),
                    score: statement.score,
                    ..blank(statement.triple)
                },
            );
        }
        // One misreading about a hub must not spread to all the strangers that mention it,
        // and two things that share a date have nothing else in common.
        let passes = |chain: &Chain, edge: &Edge| {
            let open = match self.reading.junction(chain.tail) {
                Junction::Telling => true,
                Junction::Hub => matches!(self.grounds[edge.premise as usize], Ground::Known(_)),
                Junction::Value => false,
            };
            pass(Step {
                from: chain.tail,
                to: edge.to,
                atom: edge.atom,
                taken: chain.premises().count(),
                open: open || chain.tail == head,
            })
        };
        self.graph
            .best_chains(head, &self.bodies, &passes, &mut |&rule, chain| {
                let triple = Triple {
                    head,
                    tail: chain.tail,
                    relation: self.rules[rule].head,
                };
                found
                    .entry(triple)
                    .or_insert_with(|| blank(triple))
                    .chains
                    .push((rule, chain));
            });
        found.into_values().collect()
    }
}
