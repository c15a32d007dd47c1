//! Finds and reads the examples of described relations.
//!
//! Known triples and windows lie on different parts, so both are sent to a part that depends on the
//! pair alone. That part chooses among its pairs, and one part for each relation among those choices.
//! A chosen example is read by the part that has its window, and every part gets the result.

use crate::exchange::Exchange;
use crate::messages::*;
use crate::needs::grouped;
use crate::schema;
use crate::task::Task;
use anyhow::{Context, Result};
use relweave_engine::corpus::WindowId;
use relweave_engine::reason::described::Meaning;
use relweave_engine::{Engine, Model};
use relweave_plugin::stages::{Occurrence, Properties, RelationEncoder, VectorCache};
use relweave_plugin::stages::{choose, described_relations, locations, window_hash};
use rustc_hash::FxHashSet;

/// Sends the pairs in the part's windows that may be examples: those with a verdict, and those whose
/// head has a known triple of a described relation.
pub fn offer(task: &Task, exchange: &Exchange) -> Result<()> {
    let (scope, model) = (&exchange.scope, (task.model)()?);
    let properties = schema::properties(task, exchange, &model)?;
    if properties.descriptions().readable.is_empty() {
        return Ok(());
    }
    let context = schema::context(task, exchange, &model, Vec::new())?;
    let reviewed = context
        .examples()
        .map(|(triple, _)| (triple.head, triple.tail));
    let reviewed = FxHashSet::from_iter(reviewed);
    let heads = scope.profiled().filter(|(_, profile)| {
        let mut relations = profile.relations.iter();
        relations.any(|&relation| properties.is_described(relation))
    });
    let heads = FxHashSet::from_iter(heads.map(|(head, _)| head));
    let all = (0..scope.index.windows().len()).map(WindowId::new);
    for id in all.filter(|&id| scope.owns(id)) {
        let (window, mut is_needed) = (scope.index.window(id), false);
        for &head in &window.entities {
            for &tail in window.entities.iter().filter(|&&tail| tail != head) {
                if heads.contains(&head) || reviewed.contains(&(head, tail)) {
                    let together = Together(head, tail, window_hash(window, head, tail), task.part);
                    exchange.send(scope.searcher(head, tail), together)?;
                    is_needed = true;
                }
            }
        }
        if is_needed {
            exchange.keep(ExampleWindow(id))?;
        }
    }
    Ok(())
}

/// Joins the offered pairs with the known triples and the verdicts.
pub fn find(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let by_pair = |Together(head, tail, hash, part)| ((head, tail), (hash, part));
    let windows = grouped(exchange.receive_as(by_pair)?);
    if windows.is_empty() {
        return Ok(());
    }
    let known = exchange.receive_as(|KnownExample(triple, quad)| (triple, quad))?;
    let context = schema::context(task, exchange, &(task.model)()?, known)?;
    let mut found = Vec::new();
    for (triple, holds) in context.examples() {
        for (hash, part) in windows
            .get(&(triple.head, triple.tail))
            .into_iter()
            .flatten()
        {
            let occurrence = Occurrence::new(&context.entities, triple, holds, hash.clone());
            found.push((occurrence, (triple.head, triple.tail, *part)));
        }
    }
    for (occurrence, (head, tail, part)) in choose(found) {
        let chooser = occurrence.relation.index() % task.parts;
        exchange.send(chooser, Nominated(occurrence, head, tail, part))?;
    }
    Ok(())
}

/// Makes the final choice for the part's relations.
pub fn select(_: &Task, exchange: &mut Exchange) -> Result<()> {
    let all = exchange.receive_as(|Nominated(one, head, tail, part)| (one, (head, tail, part)))?;
    for (occurrence, (head, tail, part)) in choose(all) {
        exchange.send(part, AskMeaning(occurrence, head, tail))?;
    }
    Ok(())
}

/// Answers [`AskMeaning`].
pub fn read(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let (index, mut asked) = (&exchange.scope.index, Vec::new());
    for AskMeaning(occurrence, head, tail) in exchange.receive()? {
        let location = locations(index, head, tail)
            .find(|at| window_hash(index.window(at.window), head, tail) == occurrence.window_hash);
        asked.push((
            occurrence,
            location.context("an example's window is missing")?,
        ));
    }
    if asked.is_empty() {
        return Ok(());
    }
    let engine = Engine::new((task.model)()?, task.device)?;
    for (occurrence, meaning) in with_encoder(&engine, |encoder| encoder.meanings(index, asked))? {
        exchange.broadcast(ExampleMeaning(occurrence, meaning))?;
    }
    Ok(())
}

fn with_encoder<T>(engine: &Engine, work: impl FnOnce(RelationEncoder) -> T) -> T {
    work(RelationEncoder {
        engine,
        cache: &VectorCache::default(),
        progress: &(),
    })
}

/// In order.
fn meanings(exchange: &Exchange) -> Result<Vec<(Occurrence, Meaning)>> {
    let mut all = exchange.receive_as(|ExampleMeaning(one, meaning)| (one, meaning))?;
    all.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(all)
}

/// The job's engine, with the described relations.
pub fn engine(
    task: &Task,
    exchange: &Exchange,
    model: Model,
    properties: &Properties,
) -> Result<Engine> {
    let engine = Engine::new(model, task.device)?;
    let (descriptions, meanings) = (&properties.descriptions().readable, meanings(exchange)?);
    Ok(with_encoder(&engine, |encoder| {
        encoder.engine(descriptions, meanings)
    })?)
}

/// What [`engine`] has as its model, for a step that runs no network.
pub fn model(exchange: &Exchange, model: &Model, properties: &Properties) -> Result<Model> {
    let (descriptions, first) = (properties.descriptions(), model.manifest().relations.len());
    let relations = described_relations(&descriptions.readable, first, &meanings(exchange)?);
    Ok(model.with_relations(relations))
}
