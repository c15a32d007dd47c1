//! What every part gets from the graph: the schema, the aliases and people's verdicts.

use crate::exchange::Exchange;
use crate::messages::*;
use crate::needs::{FIRST_PART, schema_quads};
use crate::output::{send_output_mark, send_support};
use crate::selection::{self, Reach};
use crate::task::Task;
use anyhow::{Result, bail};
use oxigraph::model::Quad;
use relweave_engine::Model;
use relweave_engine::corpus::Triple;
use relweave_plugin::stages::{Aliases, Constraints, Entities, GraphContext, Properties, Verdicts};
use relweave_plugin::stages::{
    SupportKind, acceptance, faults, needs, note_public_statements, note_unwritten,
};

/// The first part checks the schema and sends it to all, and runs the queries that join subjects.
pub fn share(task: &Task, exchange: &mut Exchange) -> Result<()> {
    if task.part != FIRST_PART {
        return Ok(());
    }
    let seen = exchange.receive_as(|GraphSeen(graph)| graph)?;
    let mut graphs = task.job.from_graphs.iter();
    if let Some(graph) = graphs.find(|&graph| !seen.contains(&graph.clone().into())) {
        bail!("the input has no graph {graph}");
    }
    send_output_mark(task, exchange)?;
    let model = (task.model)()?;
    let relations = &model.manifest().relations;
    let schema = schema_quads(&needs(true), exchange.receive_as(|MaybeShared(quad)| quad)?);
    let fetched = exchange.receive_as(|Fetched(quad)| quad)?;
    let (aliases, has_classes) = task.view(schema.iter().chain(&fetched).cloned(), |view| {
        if let Some(fault) = faults(view.snapshot)?.pop() {
            bail!(fault);
        }
        note_public_statements(view, &mut exchange.tally.notices)?;
        for triple in Verdicts::read(view.snapshot, relations)?.accepted {
            let support = acceptance(&triple);
            send_support(
                exchange,
                &triple,
                SupportKind::Accepts,
                &support,
                &mut Default::default(),
            )?;
        }
        let only = &task.job.properties;
        let properties = Properties::of_model(view, &model, only)?;
        note_unwritten(view, &properties, only, &mut exchange.tally.notices)?;
        task.job.check_properties(&properties)?;
        task.job
            .note_unwritable_properties(&properties, &mut exchange.tally.notices);
        let constraints = Constraints::of_schema(view, &properties)?;
        Ok((Aliases::read(view)?, constraints.has_classes()))
    })?;
    let schema = schema_quads(&needs(has_classes), schema);
    for quad in schema.into_iter().chain(fetched) {
        exchange.broadcast(Shared(quad))?;
    }
    task.view(exchange.receive_as(|Joined(quad)| quad)?, |view| {
        selection::run(task, exchange, view, aliases, Reach::Joined)
    })
}

/// The model's relations and the described ones, in the user's terms.
pub fn properties(task: &Task, exchange: &Exchange, model: &Model) -> Result<Properties> {
    task.view(exchange.receive_as(|Shared(quad)| quad)?, |view| {
        Ok(Properties::of_model(view, model, &task.job.properties)?)
    })
}

/// What the graph says about the entities of the task's scope, given some of the known triples.
pub fn context(
    task: &Task,
    exchange: &Exchange,
    model: &Model,
    known: Vec<(Triple, Quad)>,
) -> Result<GraphContext> {
    let mut quads = exchange.receive_as(|Shared(quad)| quad)?;
    let mut numeric = rustc_hash::FxHashSet::default();
    for (entity, profile) in exchange.scope.profiled() {
        numeric.extend(profile.is_numeric.then_some(entity));
        for quad in &profile.quads {
            quads.push(quad.clone().try_into()?);
        }
    }
    task.view(quads, |view| {
        let relations = &model.manifest().relations;
        let properties = Properties::of_model(view, model, &task.job.properties)?;
        let entities = Entities::listed(Aliases::read(view)?, exchange.scope.terms.clone());
        let known = known.into_iter().map(|(ids, quad)| (ids, quad.into()));
        Ok(GraphContext::read(
            view, relations, properties, entities, known, numeric,
        )?)
    })
}
