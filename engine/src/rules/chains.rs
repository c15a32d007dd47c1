//! LogiRE's rule score: the best product of probabilities along any chain that fits a rule's body.
//!
//! A chain visits no entity twice, so no premise can be a reason for itself.

use crate::corpus::{EntityId, RelationId, Triple};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const LONGEST_BODY: usize = 3;

/// A chain does not go on through an entity that has more ways on than this. Such a hub ("all who
/// live in this country") says nothing about where the chain should end.
pub const MOST_WAYS_ON: usize = 64;

/// One step of a rule's body: a relation, or its inverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Atom {
    pub relation: RelationId,
    pub inverse: bool,
}

impl Atom {
    pub fn forwards(relation: RelationId) -> Self {
        Self {
            relation,
            inverse: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Premise {
    pub triple: Triple,
    pub probability: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub atom: Atom,
    pub to: EntityId,
    pub(super) premise: u32,
    probability: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chain {
    pub score: f32,
    pub tail: EntityId,
    /// The entity after the first step.
    via: EntityId,
    length: usize,
    premises: [u32; LONGEST_BODY],
}

impl Chain {
    /// Positions in the list that the [`PremiseGraph`] was made from, step by step.
    pub fn premises(&self) -> impl Iterator<Item = usize> {
        self.premises[..self.length]
            .iter()
            .map(|&premise| premise as usize)
    }

    fn extended(mut self, edge: &Edge) -> Self {
        self.premises[self.length] = edge.premise;
        self.length += 1;
        self.score *= edge.probability;
        self.tail = edge.to;
        if self.length == 1 {
            self.via = edge.to;
        }
        self
    }
}

/// Rule bodies as a tree of their prefixes, so that a shared prefix is walked once.
pub struct Bodies<T> {
    ending_here: Vec<T>,
    longer: BTreeMap<Atom, Self>,
    /// Whether any body that goes through here has a use for premises that are not certain.
    takes_doubt: bool,
}

impl<T> Bodies<T> {
    fn empty() -> Self {
        Self {
            ending_here: Vec::new(),
            longer: BTreeMap::new(),
            takes_doubt: false,
        }
    }

    /// Each body has at most [`LONGEST_BODY`] atoms, and a label by which its chains are reported.
    pub fn new<'a>(bodies: impl IntoIterator<Item = (&'a [Atom], T)>) -> Self {
        Self::with_needs(bodies.into_iter().map(|(body, label)| (body, label, true)))
    }

    /// As [`Self::new`], where each body also says whether it has a use for premises that are not certain.
    pub fn with_needs<'a>(bodies: impl IntoIterator<Item = (&'a [Atom], T, bool)>) -> Self {
        let mut root = Self::empty();
        for (body, label, takes_doubt) in bodies {
            let node = body.iter().fold(&mut root, |node, &atom| {
                let next = node.longer.entry(atom).or_insert_with(Self::empty);
                next.takes_doubt |= takes_doubt;
                next
            });
            node.ending_here.push(label);
        }
        root
    }
}

pub struct PremiseGraph {
    /// Ordered by atom, then by target.
    edges: FxHashMap<EntityId, Vec<Edge>>,
}

impl PremiseGraph {
    /// Of two premises for one triple, the more probable counts.
    pub fn new(premises: impl IntoIterator<Item = Premise>) -> Self {
        let mut edges = FxHashMap::<EntityId, Vec<Edge>>::default();
        for (
            premise,
            Premise {
                triple,
                probability,
            },
        ) in (0..).zip(premises)
        {
            let Triple {
                head,
                tail,
                relation,
            } = triple;
            for (from, to, inverse) in [(head, tail, false), (tail, head, true)] {
                if from != to {
                    edges.entry(from).or_default().push(Edge {
                        atom: Atom { relation, inverse },
                        to,
                        premise,
                        probability,
                    });
                }
            }
        }
        for edges in edges.values_mut() {
            edges.sort_by(|a, b| {
                (a.atom, a.to)
                    .cmp(&(b.atom, b.to))
                    .then(b.probability.total_cmp(&a.probability))
            });
            edges.dedup_by_key(|edge| (edge.atom, edge.to));
        }
        Self { edges }
    }

    /// The entities that some premise touches, in ascending order.
    pub fn entities(&self) -> Vec<EntityId> {
        let mut entities: Vec<EntityId> = self.edges.keys().copied().collect();
        entities.sort_unstable();
        entities
    }

    pub fn edges(&self, from: EntityId) -> &[Edge] {
        self.edges.get(&from).map_or(&[], Vec::as_slice)
    }

    /// An entity's edges, atom by atom. The time does not grow with the edges of a hub.
    pub fn ways(&self, from: EntityId) -> impl Iterator<Item = &[Edge]> {
        let mut rest = self.edges(from);
        std::iter::from_fn(move || {
            let atom = rest.first()?.atom;
            rest.split_off(..rest.partition_point(|edge| edge.atom == atom))
        })
    }

    /// Reports, for each body and each tail that it reaches from `head`, the best chain among
    /// those whose every step `passes`.
    pub fn best_chains<T>(
        &self,
        head: EntityId,
        bodies: &Bodies<T>,
        passes: &impl Fn(&Chain, &Edge) -> bool,
        report: &mut impl FnMut(&T, Chain),
    ) {
        let start = Chain {
            score: 1.0,
            tail: head,
            via: head,
            length: 0,
            premises: [0; LONGEST_BODY],
        };
        self.descend(head, &[start], bodies, passes, report);
    }

    fn descend<T>(
        &self,
        head: EntityId,
        frontier: &[Chain],
        bodies: &Bodies<T>,
        passes: &impl Fn(&Chain, &Edge) -> bool,
        report: &mut impl FnMut(&T, Chain),
    ) {
        let mut steps = Vec::<(Atom, Chain)>::new();
        for chain in frontier {
            for ways in self.ways(chain.tail) {
                let atom = ways[0].atom;
                if let Some(next) = bodies.longer.get(&atom)
                    && (chain.length == 0 || ways.len() <= MOST_WAYS_ON)
                {
                    let fresh = ways.iter().filter(|edge| {
                        (next.takes_doubt || chain.score * edge.probability == 1.0)
                            && edge.to != head
                            && edge.to != chain.via
                            && passes(chain, edge)
                    });
                    steps.extend(fresh.map(|edge| (atom, chain.extended(edge))));
                }
            }
        }
        steps.sort_by(|(a, x), (b, y)| {
            (a, x.tail)
                .cmp(&(b, y.tail))
                .then(y.score.total_cmp(&x.score))
        });
        for steps in steps.chunk_by(|a, b| a.0 == b.0) {
            let node = &bodies.longer[&steps[0].0];
            let mut frontier = Vec::new();
            for rivals in steps.chunk_by(|a, b| a.1.tail == b.1.tail) {
                node.ending_here
                    .iter()
                    .for_each(|label| report(label, rivals[0].1));
                // The runner-up is the best way on to the entity that the winner went through.
                frontier.extend(rivals.iter().take(2).map(|&(_, chain)| chain));
            }
            if !node.longer.is_empty() {
                self.descend(head, &frontier, node, passes, report);
            }
        }
    }
}
