//! Runs the job's queries for documents and for pairs.

use crate::exchange::Exchange;
use crate::messages::*;
use crate::scope::{Scope, hashed};
use crate::task::Task;
use anyhow::{Result, bail};
use oxigraph::model::NamedNode;
use oxigraph::sparql::CancellationToken;
use relweave_plugin::Job;
use relweave_plugin::stages::{Aliases, Entities, Footprint, Selection, View, asked_pairs};
use rustc_hash::FxHashSet;

#[derive(PartialEq)]
pub enum Reach {
    /// All patterns of the query have the same subject, so it runs on every part by itself.
    OneSubject,
    /// The query runs on the first part, which gets all triples of the properties that it names.
    Joined,
}

/// The properties that the queries with [`Reach::Joined`] name. Refuses a query that needs more.
pub fn joined_properties(job: &Job) -> Result<FxHashSet<NamedNode>> {
    let mut joined = FxHashSet::default();
    for (what, query) in [("documents", &job.documents), ("pairs", &job.pairs)] {
        match query.as_deref().map(Footprint::of).transpose()? {
            None | Some(Footprint::OneSubject) => {}
            Some(Footprint::Properties(named)) => joined.extend(named),
            Some(Footprint::Everything(reason)) => {
                bail!("the query for {what} would need the whole input on one machine: {reason}")
            }
            Some(Footprint::Unsteady) => bail!(
                "the query for {what} would select otherwise in a task that runs again; put a constant in place of NOW, RAND, UUID or BNODE"
            ),
        }
    }
    Ok(joined)
}

/// Runs the queries on an empty store, to see that they can be divided and bind what they must.
pub fn check(task: &Task) -> Result<()> {
    joined_properties(task.job)?;
    task.view([], |view| {
        let token = &CancellationToken::new();
        if let Some(query) = &task.job.documents {
            Selection::rows(view, query, token)?;
        }
        if let Some(query) = &task.job.pairs {
            let entities = &mut Entities::new(Aliases::default());
            asked_pairs(view, query, token, entities, &mut Default::default())?;
        }
        Ok(())
    })
}

/// Runs the queries that have this reach, and sends their rows.
pub fn run(
    task: &Task,
    exchange: &mut Exchange,
    view: View,
    aliases: Aliases,
    reach: Reach,
) -> Result<()> {
    let is_due = |query: &&str| {
        matches!(Footprint::of(query), Ok(Footprint::OneSubject)) == (reach == Reach::OneSubject)
    };
    let token = &CancellationToken::new();
    if let Some(query) = task.job.documents.as_deref().filter(is_due) {
        for row in Selection::rows(view, query, token)? {
            let row = row?;
            if let (Some(document), text) = (row.get("document"), row.get("text")) {
                let holders = text.map(|text| view.quads(None, None, Some(text.as_ref())));
                let holder = holders.and_then(|mut quads| quads.next()).transpose()?;
                let row = Row(document.clone(), text.cloned(), holder);
                exchange.send(hashed(document), row)?;
            }
        }
    }
    let Some(query) = task.job.pairs.as_deref().filter(is_due) else {
        return Ok(());
    };
    let (mut entities, notices) = (Entities::new(aliases), &mut exchange.tally.notices);
    let rows = asked_pairs(view, query, token, &mut entities, notices)?;
    exchange.set_scope(Scope::new(task, entities.terms().to_vec()))?;
    // The part that searches a pair's paths gets the row, and the windows of both its entities.
    let mut requested = FxHashSet::default();
    for ([head, tail], [head_in, tail_in]) in rows {
        let searcher = exchange.scope.searcher(head, tail);
        for (entity, document) in [(head, head_in.clone()), (tail, tail_in.clone())] {
            if requested.insert((entity, searcher)) {
                exchange.send(entity, AskEntity(entity, usize::MAX, searcher))?;
            }
            if let Some(node) = document {
                exchange.send(hashed(&node), AskDocument(node, entity, searcher))?;
            }
        }
        exchange.send(searcher, Query(head, tail, head_in, tail_in))?;
    }
    Ok(())
}
