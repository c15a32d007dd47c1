//! The index of entities. The owner of an entity adds up its [`Profile`] and gathers its *postings*,
//! the windows that mention it. Each part sends only its first postings, so no owner holds all of a hub's.

use crate::exchange::Exchange;
use crate::messages::*;
use crate::needs::{declared, stored};
use crate::schema;
use crate::scope::{Profile, Scope};
use crate::selection::{self, Reach};
use crate::task::Task;
use anyhow::Result;
use oxigraph::model::GraphName;
use relweave_engine::corpus::{EntityId, EntityKind, WindowId};
use relweave_engine::plan::{MAX_POSTINGS, MAX_TIE_FREQUENCY};
use relweave_plugin::stages::{Role, known_triples, needs};
use rustc_hash::{FxHashMap, FxHashSet};

/// Reads the part's share of the graph: the rows of the queries, the known triples and the profiles.
pub fn survey(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let context = schema::context(task, exchange, &(task.model)()?, Vec::new())?;
    let (mut entities, needs) = (context.entities, needs(context.constraints.has_classes()));
    let (stored, mut profiles) = (stored(exchange)?, FxHashMap::<_, Profile>::default());
    for (node, quads) in &stored {
        for quad in declared(&needs, Role::FactEntity, quads, |_, _| ()) {
            if let Some(entity) = entities.add(node) {
                profiles.entry(entity).or_default().quads.push(quad.into());
            }
        }
    }
    let known = task.view(stored.into_values().flatten(), |view| {
        let aliases = entities.aliases.clone();
        selection::run(task, exchange, view, aliases, Reach::OneSubject)?;
        Ok(known_triples(view, &context.properties, &mut entities)?)
    })?;
    exchange.set_scope(Scope::new(task, entities.terms().to_vec()))?;
    for (triple, stated) in known {
        profiles.entry(triple.tail).or_default().triples += 1;
        let head = profiles.entry(triple.head).or_default();
        head.triples += 1;
        head.relations.insert(triple.relation);
        let quad = stated.in_graph(GraphName::DefaultGraph);
        if context.properties.is_described(triple.relation) {
            let part = exchange.scope.searcher(triple.head, triple.tail);
            exchange.send(part, KnownExample(triple, quad.clone()))?;
        }
        exchange.keep(Unrouted(triple, quad))?;
    }
    for (entity, profile) in profiles {
        if profile.triples > 0 {
            exchange.send(entity, AskEntity(entity, 0, task.part))?;
        }
        exchange.send(entity, Counted(entity, profile))?;
    }
    Ok(())
}

/// Tells the owners of entities about this part's windows, and asks for those of other parts.
pub fn register(task: &Task, exchange: &Exchange, numeric: &FxHashSet<EntityId>) -> Result<()> {
    let (scope, has_questions) = (&exchange.scope, task.job.pairs.is_some());
    let mut sent = FxHashSet::default();
    for entity in scope.entities() {
        let postings = scope.index.postings(entity);
        let share = Profile {
            windows: postings.len(),
            is_numeric: numeric.contains(&entity),
            ..Profile::default()
        };
        if share.windows > 0 || share.is_numeric {
            exchange.send(entity, Counted(entity, share))?;
        }
        // Where relweave chooses the pairs, only a rare named entity leads to other windows.
        let may_tie = !has_questions
            && scope.index.kind(entity) == EntityKind::Named
            && postings.len() <= MAX_TIE_FREQUENCY;
        for &window in postings.iter().take(MAX_POSTINGS) {
            if (has_questions || may_tie) && sent.insert((scope.owner(entity), window)) {
                exchange.send(entity, Posting(window))?;
            }
        }
        if !postings.is_empty() {
            let limit = if may_tie { MAX_TIE_FREQUENCY } else { 0 };
            exchange.send(entity, AskEntity(entity, limit, task.part))?;
        }
    }
    let mut windows = (0..scope.window_ranks.len()).map(WindowId::new);
    windows.try_for_each(|window| exchange.keep(OwnWindow(window)))
}

/// Answers [`AskEntity`]. The [`Posting`]s that were sent here are in the scope's window index.
pub fn look_up(_: &Task, exchange: &mut Exchange) -> Result<()> {
    let mut totals = vec![Profile::default(); exchange.scope.terms.len()];
    for Counted(entity, share) in exchange.receive()? {
        let total = &mut totals[entity.index()];
        total.windows += share.windows;
        total.triples += share.triples;
        total.relations.extend(share.relations);
        total.is_numeric |= share.is_numeric;
        total.quads.extend(share.quads);
    }
    let asks = exchange.receive()?;
    for &AskEntity(entity, ..) in &asks {
        let profile = &mut exchange.scope.profiles[entity.index()];
        profile.get_or_insert_with(|| totals[entity.index()].clone());
    }
    for AskEntity(entity, limit, asker) in asks {
        let mut windows = Vec::new();
        if totals[entity.index()].windows <= limit {
            windows.extend(
                exchange
                    .scope
                    .index
                    .postings(entity)
                    .iter()
                    .take(MAX_POSTINGS),
            );
            windows.retain(|&window| exchange.scope.owner(window) != asker);
        }
        exchange.send(asker, Postings(entity, windows))?;
    }
    Ok(())
}
