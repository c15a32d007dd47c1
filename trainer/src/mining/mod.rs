//! Counts, for each rule body, the pairs that it joins in a graph of true facts, and the relations
//! that hold between those pairs. A *hit* of a rule is such a pair that has the rule's head
//! relation.

mod implications;

pub use implications::Implications;

use crate::random;
use rand::seq::SliceRandom;
use relweave_engine::corpus::{EntityId, EntityKind, RelationId, Triple};
use relweave_engine::model::Relation;
use relweave_engine::rules::{Atom, MAX_FAN_OUT, Premise, PremiseGraph};
use std::collections::{BTreeMap, BTreeSet};

/// The facts as premises with probability 1.
pub fn certain_graph(facts: &[Triple]) -> PremiseGraph {
    PremiseGraph::new(facts.iter().map(|&triple| Premise {
        triple,
        probability: 1.0,
    }))
}

#[derive(Default)]
pub struct Counts {
    /// How many pairs the body joins.
    pub pairs: usize,
    /// How many of those hold each relation.
    pub heads: BTreeMap<RelationId, usize>,
}

pub type BodyCounts = BTreeMap<Vec<Atom>, Counts>;

/// Chains are followed from at most this many entities.
const MAX_HEADS: usize = 20_000;
/// At most this many chains are counted from one entity.
const MAX_CHAINS: usize = 20_000;
/// This many misses are added to every rule's count, so that a few lucky hits do not give it a high
/// precision.
const SMOOTHING: usize = 3;

/// A rule's smoothed precision.
pub fn precision(hits: usize, tries: usize) -> f32 {
    hits as f32 / (tries + SMOOTHING) as f32
}

/// A graph of true facts, and the entities from which chains are followed.
pub struct TrueFacts {
    pub all: Vec<Triple>,
    /// In random order.
    pub heads: Vec<EntityId>,
    /// The relations whose tails are dates or numbers.
    value_relations: BTreeSet<RelationId>,
}

impl TrueFacts {
    pub fn new(all: Vec<Triple>, relations: &[Relation], seed: u64) -> Self {
        let mut heads = certain_graph(&all).entities();
        heads.shuffle(&mut random::stream(seed, "heads"));
        heads.truncate(MAX_HEADS);
        let has_values = |relation: &RelationId| {
            let tails = &relations[relation.index()].tails;
            tails.iter().any(|&kind| kind != EntityKind::Named)
        };
        let value_relations = (0..relations.len())
            .map(RelationId::new)
            .filter(has_values)
            .collect();
        Self {
            all,
            heads,
            value_relations,
        }
    }

    /// Whether a body joins its ends through a date or a number, as no rule may.
    pub fn joins_by_value(&self, body: &[Atom]) -> bool {
        let has_values = |atom: &Atom| self.value_relations.contains(&atom.relation);
        body.windows(2).any(|steps| {
            (has_values(&steps[0]) && !steps[0].inverse)
                || (has_values(&steps[1]) && steps[1].inverse)
        })
    }

    /// The counts for every body of up to `longest` atoms.
    pub fn count(&self, longest: usize) -> BodyCounts {
        let mut counts = count(&certain_graph(&self.all), &self.heads, longest);
        counts.retain(|body, _| !self.joins_by_value(body));
        counts
    }
}

fn count(graph: &PremiseGraph, heads: &[EntityId], longest: usize) -> BodyCounts {
    let mut counts = BodyCounts::new();
    for &head in heads {
        let mut ends = BTreeSet::new();
        // Shorter chains come first, so that an entity that reaches the limit loses only its
        // longest ones.
        (1..=longest)
            .for_each(|length| walk(graph, &mut vec![head], &mut Vec::new(), length, &mut ends));
        for (body, tail) in ends {
            let outward = graph
                .edges_by_atom(head)
                .filter(|edges| !edges[0].atom.inverse);
            let held = outward.filter_map(|edges| {
                Some(edges[edges.binary_search_by_key(&tail, |edge| edge.to).ok()?])
            });
            let held: Vec<RelationId> = held
                .filter(|edge| body != [edge.atom])
                .map(|edge| edge.atom.relation)
                .collect();
            let counts = counts.entry(body).or_default();
            counts.pairs += 1;
            held.into_iter()
                .for_each(|relation| *counts.heads.entry(relation).or_default() += 1);
        }
    }
    counts
}

/// Adds to `ends` the body and tail of each chain that continues `visited` by `steps_left` steps.
fn walk(
    graph: &PremiseGraph,
    visited: &mut Vec<EntityId>,
    body: &mut Vec<Atom>,
    steps_left: usize,
    ends: &mut BTreeSet<(Vec<Atom>, EntityId)>,
) {
    let edges = graph.edges_by_atom(visited[visited.len() - 1]);
    let at_start = body.is_empty();
    for edge in edges
        .filter(|edges| at_start || edges.len() <= MAX_FAN_OUT)
        .flatten()
    {
        if ends.len() < MAX_CHAINS && !visited.contains(&edge.to) {
            visited.push(edge.to);
            body.push(edge.atom);
            if steps_left > 1 {
                walk(graph, visited, body, steps_left - 1, ends);
            } else {
                ends.insert((body.clone(), edge.to));
            }
            visited.pop();
            body.pop();
        }
    }
}
