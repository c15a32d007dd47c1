//! Chooses the new model's relations.

use super::Readable;
use crate::data::Graph;
use anyhow::{Result, bail};
use relweave_engine::corpus::{RelationId, Triple};
use std::collections::BTreeSet;

/// A relation that nobody asked for is learned once the texts could state this many of its triples.
pub const FEWEST_EXAMPLES: usize = 20;

/// When the starting model's relations stay. In texts of another field they would be noise, but a
/// job that goes on with a model without them withdraws their facts.
#[derive(Clone, Copy, Debug)]
pub enum OldRelations {
    Always,
    /// If the store has a triple or a verdict of one of them, or a job has written a fact of one.
    IfUsed,
    /// If the store has a triple or a verdict of one of them.
    IfTaught,
}

impl OldRelations {
    /// They are the graph's first `old` relations.
    pub(super) fn stay(self, graph: &Graph, old: usize, has_facts: bool) -> bool {
        let mut labels = graph.known.iter().copied().chain(graph.verdicts());
        if old == 0 || labels.any(|triple| triple.relation.index() < old) {
            return old > 0;
        }
        let stay = match self {
            Self::Always => true,
            Self::IfUsed => has_facts,
            Self::IfTaught => false,
        };
        let fate = if stay {
            "kept; --drop-relations drops them, which suits texts of another field"
        } else {
            "dropped; --keep-relations keeps them"
        };
        eprintln!(
            "the store has no triple or verdict of the starting model's {old} relations. They are {fate}"
        );
        stay
    }
}

/// The relations that the graph's triples will teach: those that the user asked for, or else those with
/// enough examples, or else the new one that has the most. The first `old` can also learn from verdicts alone.
pub fn surveyed(graph: &Graph, readable: &Readable, old: usize) -> Result<BTreeSet<RelationId>> {
    let mut counts = vec![0; graph.relations.len()];
    let is_counted = |fact: &Triple| fact.relation.index() >= old || graph.known.contains(fact);
    for fact in readable.among(graph.facts().filter(is_counted)) {
        counts[fact.relation.index()] += 1;
    }
    let reviewed: BTreeSet<RelationId> = readable
        .among(graph.verdicts())
        .map(|verdict| verdict.relation)
        .filter(|relation| relation.index() < old)
        .collect();
    let count = |relation: &RelationId| counts[relation.index()];
    let counted = |relation: &RelationId| {
        let iri = &graph.relations[relation.index()].iri;
        format!("<{iri}> has {}", count(relation))
    };
    let all = (0..counts.len()).map(RelationId::new);
    let stated = BTreeSet::from_iter(all.filter(|relation| count(relation) > 0));
    let mut learned = stated.clone();
    learned.retain(|relation| match graph.asked.is_empty() {
        true => count(relation) >= FEWEST_EXAMPLES,
        false => graph.asked.contains(relation),
    });
    if learned.is_empty() && reviewed.is_empty() && graph.asked.is_empty() {
        let by_rank = |relation: &&RelationId| (relation.index() >= old, count(relation));
        learned.extend(stated.iter().max_by_key(by_rank));
    }

    let refuse = |why: String| {
        bail!(
            "too few examples: {why}. An example is a triple or an accepted fact whose two ends a text names; add triples, texts, or labels that the texts use. \
             To do without examples, mark the property `a rw:Relation`, give it a label, and run `relweave enrich`"
        )
    };
    let mut unmet = graph.asked.difference(&learned);
    if let Some(relation) = unmet.find(|relation| !reviewed.contains(relation)) {
        return refuse(counted(relation));
    }
    if learned.is_empty() && reviewed.is_empty() {
        return refuse("no text names both ends of any triple or verdict".into());
    }
    for relation in stated.difference(&learned) {
        if relation.index() >= old {
            eprintln!(
                "not learned unless --property names it: {}",
                counted(relation)
            );
        }
    }
    for relation in &learned {
        eprintln!("learning from examples: {}", counted(relation));
    }
    Ok(learned)
}

/// Leaves the graph with its `first` relations and the `surveyed` ones. Returns the new numbers of those.
pub fn narrow(
    graph: &mut Graph,
    surveyed: &BTreeSet<RelationId>,
    first: usize,
) -> BTreeSet<RelationId> {
    let kept: Vec<RelationId> = (0..graph.relations.len())
        .map(RelationId::new)
        .filter(|relation| relation.index() < first || surveyed.contains(relation))
        .collect();
    graph.keep(&kept);
    (0..kept.len())
        .filter(|&index| surveyed.contains(&kept[index]))
        .map(RelationId::new)
        .collect()
}
