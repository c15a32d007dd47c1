//! Where premises are kept. The owner of a pair has those that join it, in either direction: they are
//! the first steps of chains. The owner of an entity has its ways on, and tells those that ask.

use super::Task;
use super::post::{Outbox, Post};
use super::scope::Scope;
use super::spelling::SentQuad;
use anyhow::Result;
use relweave_engine::corpus::{EntityId, Triple};
use relweave_engine::reason::ScoredTriple;
use relweave_engine::rules::{
    Atom, HypothesisFinder, MAX_FAN_OUT, PREMISE_SCORE, PremiseSource, Rule,
};
use relweave_engine::{ReadPair, Reading};
use relweave_plugin::stages::GraphContext;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// One of the user's triples, in one form that the graph has it in.
#[derive(Clone, Serialize, Deserialize)]
pub struct Known {
    pub triple: Triple,
    pub given: SentQuad,
}

/// An asked pair, for its owner.
#[derive(Serialize, Deserialize)]
pub struct AskedPair(pub EntityId, pub EntityId);

/// An entity near the text, from which chains are worth trying. For its owner.
#[derive(Clone, Serialize, Deserialize)]
pub struct Near(pub EntityId);

#[derive(Serialize, Deserialize)]
pub struct AskWays {
    pub entity: EntityId,
    pub from: usize,
}

/// Asks the owner of a pair whether it was read.
#[derive(Serialize, Deserialize)]
pub struct AskRead {
    pub head: EntityId,
    pub tail: EntityId,
    pub from: usize,
}

/// An entity has too many ways on by an atom, though a part may know of only a few.
#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Crowded(pub EntityId, pub Atom);

relweave_engine::renumber_fields! {
    Known { triple } AskedPair { 0, 1 } Near { 0 } AskWays { entity } AskRead { head, tail } Crowded { 0 }
}

/// Finds the parts that keep a premise. The owner of a split entity gets only enough of each part's to
/// see that they are too many.
struct Keepers<'a> {
    scope: &'a Scope,
    ways: FxHashMap<(EntityId, Atom), FxHashSet<EntityId>>,
}

impl<'a> Keepers<'a> {
    fn new(scope: &'a Scope) -> Self {
        Self {
            scope,
            ways: FxHashMap::default(),
        }
    }

    fn of(
        &mut self,
        Triple {
            head,
            tail,
            relation,
        }: Triple,
    ) -> BTreeSet<usize> {
        let mut parts = BTreeSet::new();
        for (from, to, inverse) in [(head, tail, false), (tail, head, true)] {
            parts.insert(self.scope.owner_of_pair(from, to));
            if self.scope.is_split(from) && from != to {
                let ways = self
                    .ways
                    .entry((from, Atom { relation, inverse }))
                    .or_default();
                ways.extend((ways.len() <= MAX_FAN_OUT).then_some(to));
                parts.extend(ways.contains(&to).then(|| self.scope.owner_of_entity(from)));
            }
        }
        parts
    }
}

pub fn publish_statements(
    outbox: &mut Outbox,
    scope: &Scope,
    statements: Vec<ScoredTriple>,
) -> Result<()> {
    let ends = statements
        .iter()
        .flat_map(|statement| [statement.triple.head, statement.triple.tail]);
    send_near(outbox, scope, ends.collect())?;
    let mut keepers = Keepers::new(scope);
    for statement in statements {
        let triple = statement.triple;
        if statement.score < PREMISE_SCORE {
            outbox.send(scope.owner_of_pair(triple.head, triple.tail), statement)?;
        } else {
            keepers
                .of(triple)
                .into_iter()
                .try_for_each(|part| outbox.send(part, statement.clone()))?;
        }
    }
    Ok(())
}

pub fn publish_known(
    outbox: &mut Outbox,
    scope: &Scope,
    input: &GraphContext,
    known: Vec<Known>,
) -> Result<()> {
    let mut keepers = Keepers::new(scope);
    for known in known {
        // The other tails of such a head may be found on any part.
        if scope.is_split(known.triple.head)
            && input.bears_on_other_tails(known.triple.relation, &known.given.0.object)
        {
            outbox.send_to_all(known)?;
        } else {
            keepers
                .of(known.triple)
                .into_iter()
                .try_for_each(|part| outbox.send(part, known.clone()))?;
        }
    }
    Ok(())
}

fn send_near(outbox: &mut Outbox, scope: &Scope, entities: FxHashSet<EntityId>) -> Result<()> {
    entities
        .into_iter()
        .try_for_each(|entity| outbox.send(scope.owner_of_entity(entity), Near(entity)))
}

/// The premises that a task has.
pub struct Premises {
    pub reading: Reading,
    /// Ordered by triple.
    pub known: Vec<Known>,
    triples: Vec<Triple>,
}

impl Premises {
    pub fn new(
        scope: &Scope,
        mut statements: Vec<ScoredTriple>,
        mut known: Vec<Known>,
        mut pairs: Vec<ReadPair>,
    ) -> Self {
        statements.sort_unstable_by_key(|statement| statement.triple);
        statements.dedup_by_key(|statement| statement.triple);
        pairs.sort_unstable();
        pairs.dedup();
        known.sort_by_key(|known| known.triple);
        Self {
            reading: Reading::new(&scope.window_index, pairs, statements),
            triples: known.iter().map(|known| known.triple).collect(),
            known,
        }
    }

    pub fn finder<'a>(&'a self, rules: &'a [Rule]) -> HypothesisFinder<'a> {
        HypothesisFinder::new(&self.reading, &self.triples, rules)
    }

    pub fn triple(&self, ground: PremiseSource) -> Triple {
        match ground {
            PremiseSource::Known(triple) => triple,
            PremiseSource::Scored(index) => self.reading.scored_triples[index].triple,
        }
    }

    pub fn send(
        &self,
        outbox: &mut Outbox,
        grounds: FxHashSet<(usize, PremiseSource)>,
    ) -> Result<()> {
        grounds
            .into_iter()
            .try_for_each(|(part, ground)| match ground {
                PremiseSource::Scored(index) => {
                    outbox.send(part, self.reading.scored_triples[index].clone())
                }
                PremiseSource::Known(triple) => {
                    let rest = &self.known[self.triples.partition_point(|&other| other < triple)..];
                    let mut forms = rest.iter().take_while(|known| known.triple == triple);
                    forms.try_for_each(|known| outbox.send(part, known.clone()))
                }
            })
    }
}

/// Takes [`Near`] one step further.
pub fn spread(_: &Task, post: &mut Post) -> Result<()> {
    let (scope, (statements, known, near)) = post.open::<(ScoredTriple, Known, Near)>()?;
    let premises = Premises::new(&scope, statements, known, Vec::new());
    let finder = premises.finder(&[]);
    let near: FxHashSet<EntityId> = near.into_iter().map(|near| near.0).collect();
    let next = near
        .iter()
        .flat_map(|&entity| finder.next_steps(entity))
        .map(|(to, _)| to);
    let new = next.filter(|entity| !near.contains(entity)).collect();
    post.send(&scope, |outbox| send_near(outbox, &scope, new))
}

/// A split entity has its first steps on every part, so all must know that it is near.
pub fn announce(_: &Task, post: &mut Post) -> Result<()> {
    let (scope, (near,)) = post.open::<(Near,)>()?;
    let split = near
        .into_iter()
        .map(|near| near.0)
        .filter(|&entity| scope.is_split(entity));
    post.send(&scope, |outbox| {
        BTreeSet::from_iter(split)
            .into_iter()
            .try_for_each(|entity| outbox.send_to_all(Near(entity)))
    })
}

/// Answers [`AskWays`] and [`AskRead`].
pub fn answer(_: &Task, post: &mut Post) -> Result<()> {
    let (scope, (statements, known, asks)) = post.open::<(ScoredTriple, Known, AskWays)>()?;
    let premises = Premises::new(&scope, statements, known, Vec::new());
    let finder = premises.finder(&[]);
    post.send(&scope, |outbox| {
        let mut grounds = FxHashSet::default();
        for AskWays { entity, from } in asks {
            grounds.extend(finder.next_steps(entity).map(|(_, ground)| (from, ground)));
            finder
                .atoms_over_fan_out(entity)
                .try_for_each(|atom| outbox.send(from, Crowded(entity, atom)))?;
        }
        premises.send(outbox, grounds)
    })?;
    let (scope, (pairs, asks)) = post.open::<(ReadPair, AskRead)>()?;
    let pairs: FxHashMap<_, _> = pairs
        .into_iter()
        .map(|pair| ((pair.head, pair.tail), pair))
        .collect();
    post.send(&scope, |outbox| {
        let mut read = asks
            .iter()
            .filter_map(|ask| Some((ask.from, *pairs.get(&(ask.head, ask.tail))?)));
        read.try_for_each(|(part, pair)| outbox.send(part, pair))
    })
}
