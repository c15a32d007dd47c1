//! Counts the chains in a graph of true facts, and what each kind of chain comes with.

use crate::random;
use rand::seq::SliceRandom;
use relweave_engine::corpus::{EntityId, EntityKind, RelationId, Triple};
use relweave_engine::model::Relation;
use relweave_engine::rules::{Atom, MOST_WAYS_ON, Premise, PremiseGraph};
use std::collections::{BTreeMap, BTreeSet};

pub fn certain(facts: &[Triple]) -> PremiseGraph {
    PremiseGraph::new(facts.iter().map(|&triple| Premise {
        triple,
        probability: 1.0,
    }))
}

#[derive(Default)]
pub struct Counts {
    /// The pairs that the body joins.
    pub pairs: usize,
    /// How many of those hold each relation.
    pub heads: BTreeMap<RelationId, usize>,
}

pub type BodyCounts = BTreeMap<Vec<Atom>, Counts>;

/// The entities that chains are followed from, at most.
const MOST_HEADS: usize = 20_000;
/// The chains that are counted from one entity, at most.
const MOST_CHAINS: usize = 20_000;
/// A rule's record is charged this many misses, so that a few lucky hits do not make it.
const DOUBT: usize = 3;

/// How often a rule is right.
pub fn record(hits: usize, tries: usize) -> f32 {
    hits as f32 / (tries + DOUBT) as f32
}

/// A graph of true facts, and the heads whose facts are learned from.
pub struct Facts {
    pub all: Vec<Triple>,
    /// In random order.
    pub heads: Vec<EntityId>,
    /// The relations whose tails are dates or numbers.
    valued: BTreeSet<RelationId>,
}

impl Facts {
    pub fn new(all: Vec<Triple>, relations: &[Relation], seed: u64) -> Self {
        let mut heads = certain(&all).entities();
        heads.shuffle(&mut random::stream(seed, "heads"));
        heads.truncate(MOST_HEADS);
        let has_values = |relation: &RelationId| {
            let tails = &relations[relation.index()].tails;
            tails.iter().any(|&kind| kind != EntityKind::Named)
        };
        let valued = (0..relations.len())
            .map(RelationId::new)
            .filter(has_values)
            .collect();
        Self { all, heads, valued }
    }

    /// Whether a body joins its ends through a date or a number, as no rule may.
    pub fn joins_by_value(&self, body: &[Atom]) -> bool {
        let is_valued = |atom: &Atom| self.valued.contains(&atom.relation);
        body.windows(2).any(|steps| {
            (is_valued(&steps[0]) && !steps[0].inverse)
                || (is_valued(&steps[1]) && steps[1].inverse)
        })
    }

    /// The counts for every body of up to `longest` atoms.
    pub fn count(&self, longest: usize) -> BodyCounts {
        let mut counts = count(&certain(&self.all), &self.heads, longest);
        counts.retain(|body, _| !self.joins_by_value(body));
        counts
    }
}

pub(super) fn count(graph: &PremiseGraph, heads: &[EntityId], longest: usize) -> BodyCounts {
    let mut counts = BodyCounts::new();
    for &head in heads {
        let mut ends = BTreeSet::new();
        // Shorter chains first, so that a crowded place loses only its longest.
        (1..=longest)
            .for_each(|length| walk(graph, &mut vec![head], &mut Vec::new(), length, &mut ends));
        for (body, tail) in ends {
            let outward = graph.ways(head).filter(|ways| !ways[0].atom.inverse);
            let held = outward.filter_map(|ways| {
                Some(ways[ways.binary_search_by_key(&tail, |edge| edge.to).ok()?])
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

fn walk(
    graph: &PremiseGraph,
    visited: &mut Vec<EntityId>,
    body: &mut Vec<Atom>,
    left: usize,
    ends: &mut BTreeSet<(Vec<Atom>, EntityId)>,
) {
    let ways = graph.ways(visited[visited.len() - 1]);
    let at_start = body.is_empty();
    for edge in ways
        .filter(|ways| at_start || ways.len() <= MOST_WAYS_ON)
        .flatten()
    {
        if ends.len() < MOST_CHAINS && !visited.contains(&edge.to) {
            visited.push(edge.to);
            body.push(edge.atom);
            if left > 1 {
                walk(graph, visited, body, left - 1, ends);
            } else {
                ends.insert((body.clone(), edge.to));
            }
            visited.pop();
            body.pop();
        }
    }
}
