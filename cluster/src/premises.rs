//! Stores the premises of rules, which are scored and known triples, and hands them out.
//!
//! The owner of a pair has the premises between its two entities, in either direction: they are the
//! first steps of chains. The owner of an entity has those by which a chain can continue from it.

use crate::exchange::Exchange;
use crate::messages::*;
use crate::task::Task;
use anyhow::Result;
use relweave_engine::Reading;
use relweave_engine::corpus::{EntityId, Triple};
use relweave_engine::reason::ScoredTriple;
use relweave_engine::rules::{Atom, HypothesisFinder, MAX_FAN_OUT, PREMISE_SCORE};
use relweave_engine::rules::{PremiseSource, Rule};
use relweave_plugin::stages::GraphContext;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Sends a part's scored and known triples to the parts that store them.
pub fn distribute(
    exchange: &Exchange,
    context: &GraphContext,
    scored: Vec<ScoredTriple>,
) -> Result<()> {
    let scope = &exchange.scope;
    let ends = |scored: &ScoredTriple| [scored.triple.head, scored.triple.tail];
    send_heads(exchange, scored.iter().flat_map(ends))?;
    // The owner of a split entity gets only enough premises of an atom to see that there are too many.
    let mut sent = FxHashMap::<_, FxHashSet<EntityId>>::default();
    let mut parts_for = |triple: Triple| {
        let (head, tail, mut parts) = (triple.head, triple.tail, BTreeSet::new());
        for (from, to, inverse) in [(head, tail, false), (tail, head, true)] {
            parts.insert(scope.owner((from, to)));
            if scope.is_split(from) && from != to {
                let others = sent.entry((from, triple.relation, inverse)).or_default();
                others.extend((others.len() <= MAX_FAN_OUT).then_some(to));
                parts.extend(others.contains(&to).then(|| scope.owner(from)));
            }
        }
        parts
    };
    for scored in scored {
        let parts = match scored.score < PREMISE_SCORE {
            true => [scope.owner((scored.triple.head, scored.triple.tail))].into(),
            false => parts_for(scored.triple),
        };
        for part in parts {
            exchange.send(part, Scored(scored.clone()))?;
        }
    }
    for Unrouted(triple, quad) in exchange.receive()? {
        // The facts about a split head are on all parts, and each may have to be compared with this.
        let is_for_all = scope.is_split(triple.head)
            && context.affects_other_tails(triple.relation, &quad.object);
        let parts = match is_for_all {
            true => (0..scope.parts).collect(),
            false => parts_for(triple),
        };
        for part in parts {
            exchange.send(part, Known(triple, quad.clone()))?;
        }
    }
    Ok(())
}

fn send_heads(exchange: &Exchange, entities: impl Iterator<Item = EntityId>) -> Result<()> {
    let mut distinct = FxHashSet::from_iter(entities).into_iter();
    distinct.try_for_each(|entity| exchange.send(entity, Head(entity)))
}

pub fn heads(exchange: &Exchange) -> Result<FxHashSet<EntityId>> {
    Ok(FxHashSet::from_iter(exchange.receive_as(|Head(id)| id)?))
}

/// The premises that a task has received.
pub struct Premises {
    pub reading: Reading,
    /// Ordered by triple. The graph may state one triple in several ways.
    pub known: Vec<Known>,
}

impl Premises {
    pub fn receive(exchange: &Exchange) -> Result<Self> {
        let mut scored = exchange.receive_as(|Scored(scored)| scored)?;
        scored.sort_unstable_by_key(|scored| scored.triple);
        scored.dedup_by_key(|scored| scored.triple);
        let pairs = BTreeSet::from_iter(exchange.receive_as(|WasRead(pair)| pair)?);
        let reading = Reading::new(&exchange.scope.index, Vec::from_iter(pairs), scored);
        let mut known = exchange.receive()?;
        known.sort_by_key(|&Known(triple, _)| triple);
        Ok(Self { reading, known })
    }

    pub fn finder<'a>(&'a self, rules: &'a [Rule]) -> HypothesisFinder<'a> {
        let known = Vec::from_iter(self.known.iter().map(|&Known(triple, _)| triple));
        HypothesisFinder::new(&self.reading, &known, rules)
    }

    /// The two entities of a premise, in the order in which a chain passes them by `atom`.
    pub fn ends(&self, premise: PremiseSource, atom: Atom) -> (EntityId, EntityId) {
        let Triple { head, tail, .. } = match premise {
            PremiseSource::Known(triple) => triple,
            PremiseSource::Scored(index) => self.reading.scored_triples[index].triple,
        };
        if atom.inverse {
            (tail, head)
        } else {
            (head, tail)
        }
    }

    pub fn send(&self, exchange: &Exchange, part: usize, premise: PremiseSource) -> Result<()> {
        match premise {
            PremiseSource::Scored(index) => {
                exchange.send(part, Scored(self.reading.scored_triples[index].clone()))
            }
            PremiseSource::Known(triple) => {
                let rest = &self.known[self.known.partition_point(|known| known.0 < triple)..];
                let mut forms = rest.iter().take_while(|known| known.0 == triple);
                forms.try_for_each(|known| exchange.send(part, known.clone()))
            }
        }
    }
}

/// Adds the entities that are one premise away from a [`Head`].
pub fn find_heads(_: &Task, exchange: &mut Exchange) -> Result<()> {
    let (premises, heads) = (Premises::receive(exchange)?, heads(exchange)?);
    let finder = premises.finder(&[]);
    let steps = heads.iter().flat_map(|&head| finder.next_steps(head));
    let reached = steps.map(|(entity, _)| entity);
    send_heads(exchange, reached.filter(|entity| !heads.contains(entity)))
}

/// A split entity has first steps on every part, so all parts must know that it is a [`Head`].
pub fn share_heads(_: &Task, exchange: &mut Exchange) -> Result<()> {
    let heads = heads(exchange)?.into_iter();
    let mut split = heads.filter(|&head| exchange.scope.is_split(head));
    split.try_for_each(|head| exchange.broadcast(Head(head)))
}

/// Answers [`AskPremises`] and [`AskRead`].
pub fn supply(_: &Task, exchange: &mut Exchange) -> Result<()> {
    let premises = Premises::receive(exchange)?;
    let (finder, mut sent) = (premises.finder(&[]), FxHashSet::default());
    for AskPremises(entity, asker) in exchange.receive()? {
        for (_, premise) in finder.next_steps(entity) {
            if sent.insert((asker, premise)) {
                premises.send(exchange, asker, premise)?;
            }
        }
        for atom in finder.atoms_over_fan_out(entity) {
            exchange.send(asker, OverFanOut(entity, atom))?;
        }
    }
    let pairs = premises.reading.pairs();
    for AskRead(head, tail, asker) in exchange.receive()? {
        if let Ok(at) = pairs.binary_search_by_key(&(head, tail), |pair| (pair.head, pair.tail)) {
            exchange.send(asker, WasRead(pairs[at]))?;
        }
    }
    Ok(())
}
