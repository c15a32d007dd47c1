//! Applies the rules. A part searches the chains whose first step it owns. In each round it makes them
//! one step longer, and fetches the premises by which they can continue.
//!
//! A split head has its first steps on many parts. Each of them sends the steps of its best chains to
//! the owner of the chain's two ends, which searches only those steps to find the best chain of all.

use crate::exchange::Exchange;
use crate::messages::*;
use crate::premises::{self, Premises};
use crate::scope::Scope;
use crate::task::Task;
use crate::{examples, schema, write};
use anyhow::Result;
use rayon::prelude::*;
use relweave_engine::Model;
use relweave_engine::corpus::EntityId;
use relweave_engine::plan::Question;
use relweave_engine::rules::{Atom, Rule, Setting, Step};
use rustc_hash::FxHashSet;
use std::cell::RefCell;

struct Search<'a> {
    scope: &'a Scope,
    model: Model,
    rules: Vec<Rule>,
    premises: Premises,
    /// The entities whose chains may start on this part, in order.
    heads: Vec<EntityId>,
    over_fan_out: FxHashSet<(EntityId, Atom)>,
}

impl<'a> Search<'a> {
    fn receive(task: &Task, exchange: &'a Exchange) -> Result<Self> {
        let (scope, model, request) = (&exchange.scope, (task.model)()?, task.job.request());
        let (near_text, everywhere) = (premises::heads(exchange)?, request.completes(&model));
        let heads = scope.entities().filter(|&head| {
            (everywhere || near_text.contains(&head)) && (scope.is_split(head) || scope.owns(head))
        });
        let over_fan_out = exchange.receive_as(|OverFanOut(entity, atom)| (entity, atom))?;
        Ok(Self {
            scope,
            rules: request.rules(&model).rules.clone(),
            model,
            premises: Premises::receive(exchange)?,
            heads: heads.collect(),
            over_fan_out: over_fan_out.into_iter().collect(),
        })
    }

    /// Whether this part may take a step, if its end is one that the chain may lead to.
    fn may_take(&self, head: EntityId, step: Step) -> bool {
        match step.steps_before {
            0 => self.scope.owns((head, step.to)),
            _ => !self.over_fan_out.contains(&(step.from, step.atom)),
        }
    }

    fn allows(&self, head: EntityId, step: Step) -> bool {
        let was_read = || self.premises.reading.settings_from(head).of(step.to) != Setting::Unread;
        self.may_take(head, step) && (step.is_unrestricted || was_read())
    }
}

/// In round `n` the first `n` steps of each chain are settled. This asks for what it takes to settle
/// the next one, and for the premises that can follow it.
pub fn extend(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let (search, settled) = (Search::receive(task, exchange)?, exchange.step.round());
    let (scope, finder) = (search.scope, search.premises.finder(&search.rules));
    let bodies = search.rules.iter().map(|rule| &rule.body);
    let longer = bodies.filter(|body| body.len() > settled + 1);
    let continued = FxHashSet::from_iter(longer.map(|body| body[settled]));
    let entities = RefCell::new(FxHashSet::default());
    let pairs = RefCell::new(FxHashSet::default());
    for &head in &search.heads {
        if continued.is_empty() && !scope.is_split(head) {
            continue;
        }
        finder.hypotheses_where(head, |step| {
            if step.steps_before < settled {
                return search.allows(head, step);
            }
            // A restricted step needs its pair to have been read, which only the pair's owner knows.
            let is_open = !step.is_unrestricted
                && !scope.owns((head, step.to))
                && search.may_take(head, step);
            if is_open {
                pairs.borrow_mut().insert((head, step.to));
            }
            if continued.contains(&step.atom) && (is_open || search.allows(head, step)) {
                entities.borrow_mut().insert(step.to);
            }
            false
        });
    }
    for entity in entities.take().into_iter().filter(|&id| !scope.owns(id)) {
        exchange.send(entity, AskPremises(entity, task.part))?;
    }
    let mut pairs = pairs.take().into_iter();
    pairs.try_for_each(|(head, tail)| exchange.send((head, tail), AskRead(head, tail, task.part)))
}

/// Sends the steps of the split heads' best chains, with their premises.
pub fn trace(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let search = Search::receive(task, exchange)?;
    let (scope, finder) = (search.scope, search.premises.finder(&search.rules));
    let (mut steps_sent, mut premises_sent) = (FxHashSet::default(), FxHashSet::default());
    for &head in search.heads.iter().filter(|&&head| scope.is_split(head)) {
        for found in finder.hypotheses_where(head, |step| search.allows(head, step)) {
            let part = scope.owner((head, found.triple.tail));
            let steps = found.matches.iter().flat_map(|matched| {
                let body = search.rules[matched.rule].body.iter();
                body.zip(finder.premises(&matched.chain))
            });
            for (&atom, premise) in steps {
                let (from, to) = search.premises.ends(premise, atom);
                if steps_sent.insert((part, head, from, to, atom)) {
                    exchange.send(part, ChainStep(head, from, to, atom))?;
                }
                if premises_sent.insert((part, premise)) {
                    search.premises.send(exchange, part, premise)?;
                }
            }
        }
    }
    Ok(())
}

/// The owner of each pair decides which of its triples are facts.
pub fn conclude(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let (search, scope) = (Search::receive(task, exchange)?, &exchange.scope);
    let context = schema::context(task, exchange, &search.model, Vec::new())?;
    let admits = |triple| context.admits(triple);
    let questions = exchange.receive_as(|Asked(head, tail)| Question {
        head,
        tail,
        documents: [None; 2],
    })?;
    let mut request = task.job.request();
    request.questions = task.job.pairs.is_some().then_some(&questions);
    request.admits = Some(&admits);

    let known_values = scope.profiled().flat_map(|(head, profile)| {
        let relations = profile.relations.iter();
        relations.map(move |&relation| (head, relation))
    });
    let finder = search.premises.finder(&search.rules);
    let finder = finder.with_known_values(known_values);
    let traced = exchange.receive_as(|ChainStep(head, from, to, atom)| (head, from, to, atom))?;
    let traced = FxHashSet::from_iter(traced);
    let hypotheses = search.heads.par_iter().flat_map_iter(|&head| {
        finder.hypotheses_where(head, |step| match scope.is_split(head) {
            true => traced.contains(&(head, step.from, step.to, step.atom)),
            false => search.allows(head, step),
        })
    });
    let own = hypotheses.filter(|found| scope.owns((found.triple.head, found.triple.tail)));
    let model = examples::model(exchange, &search.model, &context.properties)?;
    let facts = request.facts(&model, &scope.index, &finder, own);
    write::prepare(task, exchange, &context, &search.premises, facts)
}
