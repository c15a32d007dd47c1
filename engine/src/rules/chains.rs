//! LogiRE's rule score: the best product of probabilities along any chain that fits a rule's body.
//!
//! A chain visits no entity twice, so no premise can be used to derive itself.

use crate::corpus::{EntityId, RelationId, Triple};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The most atoms that a rule's body may have.
pub const LONGEST_BODY: usize = 3;

/// After its first step, a chain does not follow an atom that has more edges than this from one
/// entity. Such a step ("everyone who lives in this country") says nothing about where the chain
/// should end.
pub const MAX_FAN_OUT: usize = 64;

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

/// A premise, seen from one of its two entities.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub atom: Atom,
    pub to: EntityId,
    pub(super) premise: u32,
    probability: f32,
}

/// A path of premises. Its `score` is the product of their probabilities.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chain {
    pub score: f32,
    pub tail: EntityId,
    /// The entity that the first step leads to.
    first_entity: EntityId,
    length: usize,
    premises: [u32; LONGEST_BODY],
}

impl Chain {
    /// Its premises in order, as positions in the list that the [`PremiseGraph`] was made from.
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
            self.first_entity = edge.to;
        }
        self
    }
}

/// Rule bodies in a prefix tree, so that a prefix that several share is searched once.
pub struct BodyTrie<T> {
    ending_here: Vec<T>,
    children: BTreeMap<Atom, Self>,
    /// Whether any body with this prefix may use premises whose probability is below 1.
    allows_uncertain: bool,
}

impl<T> BodyTrie<T> {
    fn empty() -> Self {
        Self {
            ending_here: Vec::new(),
            children: BTreeMap::new(),
            allows_uncertain: false,
        }
    }

    /// Each body has at most [`LONGEST_BODY`] atoms, and a label by which its chains are reported.
    pub fn new<'a>(bodies: impl IntoIterator<Item = (&'a [Atom], T)>) -> Self {
        Self::with_certainty(bodies.into_iter().map(|(body, label)| (body, label, true)))
    }

    /// As [`Self::new`], where each body also says whether it may use uncertain premises. The
    /// search skips such premises if no body with the same prefix may use them.
    pub fn with_certainty<'a>(bodies: impl IntoIterator<Item = (&'a [Atom], T, bool)>) -> Self {
        let mut root = Self::empty();
        for (body, label, allows_uncertain) in bodies {
            let node = body.iter().fold(&mut root, |node, &atom| {
                let next = node.children.entry(atom).or_insert_with(Self::empty);
                next.allows_uncertain |= allows_uncertain;
                next
            });
            node.ending_here.push(label);
        }
        root
    }
}

/// The premises as a graph, with an edge in each direction for each premise.
pub struct PremiseGraph {
    /// Each entity's edges, ordered by atom and then by target, so that both can be found by binary
    /// search.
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

    /// An entity's edges, in one group for each atom. A large group is skipped in logarithmic time.
    pub fn edges_by_atom(&self, from: EntityId) -> impl Iterator<Item = &[Edge]> {
        let mut rest = self.edges(from);
        std::iter::from_fn(move || {
            let atom = rest.first()?.atom;
            rest.split_off(..rest.partition_point(|edge| edge.atom == atom))
        })
    }

    /// For each body, and each tail that it reaches from `head`, calls `report` with the body's
    /// label and the best chain. `allows` says whether a chain may be extended by an edge.
    pub fn best_chains<T>(
        &self,
        head: EntityId,
        bodies: &BodyTrie<T>,
        allows: &impl Fn(&Chain, &Edge) -> bool,
        report: &mut impl FnMut(&T, Chain),
    ) {
        let start = Chain {
            score: 1.0,
            tail: head,
            first_entity: head,
            length: 0,
            premises: [0; LONGEST_BODY],
        };
        self.descend(head, &[start], bodies, allows, report);
    }

    /// Extends the chains of `frontier`, which all match the prefix of `bodies`, by one step.
    fn descend<T>(
        &self,
        head: EntityId,
        frontier: &[Chain],
        bodies: &BodyTrie<T>,
        allows: &impl Fn(&Chain, &Edge) -> bool,
        report: &mut impl FnMut(&T, Chain),
    ) {
        let mut steps = Vec::<(Atom, Chain)>::new();
        for chain in frontier {
            for group in self.edges_by_atom(chain.tail) {
                let atom = group[0].atom;
                if let Some(next) = bodies.children.get(&atom)
                    && (chain.length == 0 || group.len() <= MAX_FAN_OUT)
                {
                    let usable = group.iter().filter(|edge| {
                        (next.allows_uncertain || chain.score * edge.probability == 1.0)
                            && edge.to != head
                            && edge.to != chain.first_entity
                            && allows(chain, edge)
                    });
                    steps.extend(usable.map(|edge| (atom, chain.extended(edge))));
                }
            }
        }
        steps.sort_by(|(a, x), (b, y)| {
            (a, x.tail)
                .cmp(&(b, y.tail))
                .then(y.score.total_cmp(&x.score))
        });
        for steps in steps.chunk_by(|a, b| a.0 == b.0) {
            let node = &bodies.children[&steps[0].0];
            let mut frontier = Vec::new();
            for same_tail in steps.chunk_by(|a, b| a.1.tail == b.1.tail) {
                node.ending_here
                    .iter()
                    .for_each(|label| report(label, same_tail[0].1));
                // The best chain may not return to an entity that it went through. The second best
                // is kept too, so that this entity can still be reached.
                frontier.extend(same_tail.iter().take(2).map(|&(_, chain)| chain));
            }
            if !node.children.is_empty() {
                self.descend(head, &frontier, node, allows, report);
            }
        }
    }
}
