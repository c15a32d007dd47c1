//! Finds the pairs and their paths, in an index of a part's own windows and those that it fetched.
//! A *hub* is an entity with more windows than a search for paths looks at.

use crate::examples;
use crate::exchange::Exchange;
use crate::messages::*;
use crate::needs::grouped;
use crate::task::Task;
use anyhow::Result;
use relweave_engine::corpus::{EntityId, WindowId};
use relweave_engine::plan::{MAX_POSTINGS, Pair};
use relweave_plugin::stages::questions;
use rustc_hash::FxHashSet;

/// Asks for the profiles of the entities in the fetched windows, and for the windows of those that may
/// be a bridge to a hub. Also starts the search for examples.
pub fn widen(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let (scope, index) = (&exchange.scope, &exchange.scope.index);
    let mut rarer_ends = FxHashSet::default();
    for Query(head, tail, ..) in exchange.receive()? {
        if index.is_hub(head) || index.is_hub(tail) {
            let frequency = |&end: &EntityId| index.window_frequency(end);
            rarer_ends.insert(std::cmp::min_by_key(head, tail, frequency));
        }
    }
    let mut bridges = FxHashSet::<EntityId>::default();
    for end in rarer_ends {
        let windows = index.postings(end).iter().take(MAX_POSTINGS);
        bridges.extend(windows.flat_map(|&window| &index.window(window).entities));
    }
    for entity in scope.entities() {
        if bridges.contains(&entity) {
            exchange.send(entity, AskEntity(entity, MAX_POSTINGS, task.part))?;
        } else if scope.profiles[entity.index()].is_none() {
            exchange.send(entity, AskEntity(entity, 0, task.part))?;
        }
    }
    examples::offer(task, exchange)?;
    match task.job.pairs {
        Some(_) => send_windows_for_questions(exchange),
        None => Ok(()),
    }
}

/// Sends the windows that an asked pair may need though they are not among its entities' first:
/// those in a document that its row names, and those with two hubs.
fn send_windows_for_questions(exchange: &Exchange) -> Result<()> {
    let (scope, index) = (&exchange.scope, &exchange.scope.index);
    let texts = grouped(exchange.receive_as(|TextNode(node, text)| (node, text))?);
    for AskDocument(node, entity, asker) in exchange.receive()? {
        let texts = texts.get(&node).into_iter().flatten();
        for window in texts.flat_map(|&text| index.postings_in(text, entity)) {
            exchange.send(asker, InDocument(node.clone(), window))?;
        }
    }
    let has_two_hubs = |window| {
        let entities = index.window(window).entities.iter();
        scope.owns(window) && entities.filter(|&&entity| index.is_hub(entity)).count() > 1
    };
    let mut sent = FxHashSet::default();
    for pair in index.pairs_within(has_two_hubs) {
        let part = scope.searcher(pair.head, pair.tail);
        for window in pair.windows() {
            if index.is_hub(pair.head) && index.is_hub(pair.tail) && sent.insert((part, window)) {
                exchange.send(part, HubWindow(window))?;
            }
        }
    }
    Ok(())
}

/// Finds the paths of the asked pairs or, without a query for pairs, those that start in own windows.
pub fn plan(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let (scope, index) = (&exchange.scope, &exchange.scope.index);
    if task.job.pairs.is_none() {
        let pairs = index.pairs_from(|window| scope.owns(window));
        return send_to_owners(exchange, pairs, false);
    }
    let texts = exchange.receive_as(|InDocument(node, at)| (node, index.window(at).document))?;
    let rows = exchange.receive_as(|Query(head, tail, a, b)| ([head, tail], [a, b]))?;
    let pairs = index.question_pairs(&questions(rows, FxHashSet::from_iter(texts)));
    for pair in &pairs {
        let [head, tail] = [pair.head, pair.tail].map(|end| &scope.terms[end.index()]);
        match pair.paths[..] {
            [] => exchange.tally.notices.add_pathless(head, tail),
            _ => exchange.tally.pairs += 1,
        }
    }
    if !task.job.request().for_reading(&(task.model)()?).no_rules {
        for window in FxHashSet::from_iter(pairs.iter().flat_map(Pair::windows)) {
            exchange.send(window, OnPath(window))?;
        }
    }
    send_to_owners(exchange, pairs, true)
}

/// Adds the pairs within the windows on asked pairs' paths, which rules can use as premises.
pub fn plan_premises(_: &Task, exchange: &mut Exchange) -> Result<()> {
    let on_path = exchange.receive_as(|OnPath(window)| window)?;
    let on_path = FxHashSet::<WindowId>::from_iter(on_path);
    let index = &exchange.scope.index;
    let pairs = index.pairs_within(|window| on_path.contains(&window));
    send_to_owners(exchange, pairs, false)
}

fn send_to_owners(exchange: &Exchange, pairs: Vec<Pair>, are_asked: bool) -> Result<()> {
    let mut pairs = pairs.into_iter();
    pairs.try_for_each(|pair| exchange.send((pair.head, pair.tail), Planned(pair, are_asked)))
}
