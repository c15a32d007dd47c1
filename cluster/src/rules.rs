//! LogiRE across parts. A part searches the chains whose first step it owns, one step further in each
//! round, and fetches the ways on from where they end.
//!
//! A split head has its first steps on many parts. Each sends the steps of its best chains to the owner
//! of their two ends, whose search over only those steps finds the best of all.

use super::post::Post;
use super::premises::{AskRead, AskWays, AskedPair, Crowded, Known, Near, Premises};
use super::scope::Scope;
use super::{Task, schema, write};
use anyhow::Result;
use rayon::prelude::*;
use relweave_engine::corpus::EntityId;
use relweave_engine::plan::Question;
use relweave_engine::reason::ScoredTriple;
use relweave_engine::rules::{Atom, LONGEST_BODY, RuleMatch, Setting, Step};
use relweave_engine::{Model, ReadPair, Request};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;

// `STEPS` has a round for each step of a chain.
const _: () = assert!(LONGEST_BODY == 3);

/// A step on one of a split head's best chains.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Trodden {
    head: EntityId,
    from: EntityId,
    to: EntityId,
    atom: Atom,
}

relweave_engine::renumber_fields! { Trodden { head, from, to } }

struct Search {
    part: usize,
    scope: Scope,
    premises: Premises,
    /// Those with first steps on this part, in order.
    heads: Vec<EntityId>,
    crowded: FxHashSet<Crowded>,
    trodden: FxHashSet<Trodden>,
    asked: Vec<AskedPair>,
}

impl Search {
    fn open(task: &Task, post: &Post, model: &Model) -> Result<Self> {
        let (scope, (statements, known, pairs, near, crowded, trodden, asked)) = post.open::<(
            ScoredTriple,
            Known,
            ReadPair,
            Near,
            Crowded,
            Trodden,
            AskedPair,
        )>(
        )?;
        let near: FxHashSet<EntityId> = near.into_iter().map(|near| near.0).collect();
        let everywhere = task.job.request().completes(model);
        let heads = scope.entities().filter(|&head| {
            (everywhere || near.contains(&head))
                && (scope.is_split(head) || scope.owner_of_entity(head) == task.part)
        });
        Ok(Self {
            part: task.part,
            heads: heads.collect(),
            premises: Premises::new(&scope, statements, known, pairs),
            crowded: crowded.into_iter().collect(),
            trodden: trodden.into_iter().collect(),
            asked,
            scope,
        })
    }

    fn owns(&self, head: EntityId, tail: EntityId) -> bool {
        self.scope.owner_of_pair(head, tail) == self.part
    }

    fn is_possible(&self, head: EntityId, step: Step) -> bool {
        match step.steps_before {
            0 => self.owns(head, step.to),
            _ => !self.crowded.contains(&Crowded(step.from, step.atom)),
        }
    }

    fn passes(&self, head: EntityId, step: Step) -> bool {
        let is_read = || self.premises.reading.settings_from(head).of(step.to) != Setting::Unread;
        self.is_possible(head, step) && (step.is_unrestricted || is_read())
    }

    fn split_heads(&self) -> impl Iterator<Item = EntityId> {
        self.heads
            .iter()
            .copied()
            .filter(|&head| self.scope.is_split(head))
    }
}

/// Asks for all that deciding on a chain's next step needs, and the step after, where `taken` are decided.
pub fn reach(task: &Task, post: &mut Post, taken: usize) -> Result<()> {
    let model = (task.model)()?;
    let search = Search::open(task, post, &model)?;
    let table = task.job.request().rules(&model);
    let finder = search.premises.finder(&table.rules);
    let longer = table
        .rules
        .iter()
        .filter(|rule| rule.body.len() > taken + 1);
    let going_on: FxHashSet<Atom> = longer.map(|rule| rule.body[taken]).collect();
    let ways = RefCell::new(FxHashSet::default());
    let pairs = RefCell::new(FxHashSet::default());
    for &head in search
        .heads
        .iter()
        .filter(|&&head| !going_on.is_empty() || search.scope.is_split(head))
    {
        finder.hypotheses_where(head, |step| {
            if step.steps_before < taken {
                return search.passes(head, step);
            }
            let in_doubt = !step.is_unrestricted
                && !search.owns(head, step.to)
                && search.is_possible(head, step);
            if in_doubt {
                pairs.borrow_mut().insert((head, step.to));
            }
            if going_on.contains(&step.atom) && (in_doubt || search.passes(head, step)) {
                ways.borrow_mut().insert(step.to);
            }
            false
        });
    }
    let (scope, from) = (&search.scope, task.part);
    post.send(scope, |outbox| {
        for entity in ways
            .take()
            .into_iter()
            .filter(|&entity| scope.owner_of_entity(entity) != from)
        {
            outbox.send(scope.owner_of_entity(entity), AskWays { entity, from })?;
        }
        let mut pairs = pairs.take().into_iter();
        pairs.try_for_each(|(head, tail)| {
            outbox.send(
                scope.owner_of_pair(head, tail),
                AskRead { head, tail, from },
            )
        })
    })
}

/// Sends the steps of split heads' best chains, with their premises.
pub fn trace(task: &Task, post: &mut Post) -> Result<()> {
    let model = (task.model)()?;
    let search = Search::open(task, post, &model)?;
    let table = task.job.request().rules(&model);
    let finder = search.premises.finder(&table.rules);
    let (mut steps, mut grounds) = (FxHashSet::default(), FxHashSet::default());
    for head in search.split_heads() {
        for candidate in finder.hypotheses_where(head, |step| search.passes(head, step)) {
            let part = search.scope.owner_of_pair(head, candidate.triple.tail);
            for RuleMatch { rule, chain, .. } in &candidate.matches {
                for (&atom, ground) in table.rules[*rule].body.iter().zip(finder.premises(chain)) {
                    let triple = search.premises.triple(ground);
                    let (from, to) = if atom.inverse {
                        (triple.tail, triple.head)
                    } else {
                        (triple.head, triple.tail)
                    };
                    steps.insert((
                        part,
                        Trodden {
                            head,
                            from,
                            to,
                            atom,
                        },
                    ));
                    grounds.insert((part, ground));
                }
            }
        }
    }
    post.send(&search.scope, |outbox| {
        steps
            .into_iter()
            .try_for_each(|(part, step)| outbox.send(part, step))?;
        search.premises.send(outbox, grounds)
    })
}

/// The owner of a pair decides on its facts.
pub fn conclude(task: &Task, post: &mut Post) -> Result<()> {
    let model = (task.model)()?;
    let search = Search::open(task, post, &model)?;
    let table = task.job.request().rules(&model);
    let input = schema::input(task, post, &model, &search.scope, Vec::new())?;
    let admits = |triple| input.admits(triple);
    let questions = search.asked.iter().map(|&AskedPair(head, tail)| Question {
        head,
        tail,
        documents: [None; 2],
    });
    let questions = Vec::from_iter(questions);
    let request = Request {
        questions: task.job.pairs.is_some().then_some(&questions),
        admits: Some(&admits),
        ..task.job.request()
    };
    let finder = search.premises.finder(&table.rules);
    let finder = finder.with_known_values(search.scope.valued());
    let candidates = search.heads.par_iter().flat_map_iter(|&head| {
        let is_split = search.scope.is_split(head);
        finder.hypotheses_where(head, |step @ Step { from, to, atom, .. }| match is_split {
            true => search.trodden.contains(&Trodden {
                head,
                from,
                to,
                atom,
            }),
            false => search.passes(head, step),
        })
    });
    let own =
        candidates.filter(|candidate| search.owns(candidate.triple.head, candidate.triple.tail));
    let facts = request.facts(&model, &search.scope.window_index, &finder, own);
    post.send(&search.scope, |outbox| {
        write::prepare(task, outbox, &search.scope, &input, &search.premises, facts)
    })
}
