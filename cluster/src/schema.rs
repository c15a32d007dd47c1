//! What every part gets from the graph: the schema, the aliases and people's verdicts.

use crate::exchange::Exchange;
use crate::messages::*;
use crate::needs::{FIRST_PART, receive_input, schema_quads};
use crate::output::{send_output_mark, send_support};
use crate::selection::{self, Reach};
use crate::task::Task;
use anyhow::{Result, bail};
use oxigraph::model::Quad;
use relweave_engine::Model;
use relweave_engine::corpus::Triple;
use relweave_plugin::stages::{Aliases, Constraints, Entities, GraphContext, Properties, Verdicts};
use relweave_plugin::stages::{SupportKind, acceptance, check_graphs};
use relweave_plugin::stages::{faults, needs, note_public_statements, note_unwritten};

/// The first part checks the schema and sends it to all, and runs the queries that join subjects.
pub fn share(task: &Task, exchange: &mut Exchange) -> Result<()> {
    if task.part != FIRST_PART {
        return Ok(());
    }
    check_named_graphs(task, exchange)?;
    send_output_mark(task, exchange)?;
    let model = (task.model)()?;
    let relations = &model.manifest().relations;
    let schema = receive_input(exchange, |MaybeShared(quad)| quad)?;
    let schema = schema_quads(&needs(true), schema);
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
    task.view(receive_input(exchange, |Joined(quad)| quad)?, |view| {
        selection::run(task, exchange, view, aliases, Reach::Joined)
    })
}

/// The model's relations and the described ones, in the user's terms.
pub fn properties(task: &Task, exchange: &Exchange, model: &Model) -> Result<Properties> {
    task.view(exchange.receive_as(|Shared(quad)| quad)?, |view| {
        Ok(Properties::of_model(view, model, &task.job.properties)?)
    })
}

/// Fails unless the job can read and write the graphs that it names.
fn check_named_graphs(task: &Task, exchange: &Exchange) -> Result<()> {
    let mut quads = exchange.receive_as(|GraphSeen(quad)| quad)?;
    for graph in &task.job.from_graphs {
        if !quads
            .iter()
            .any(|quad| quad.graph_name.as_ref() == graph.into())
        {
            bail!("the input has no graph {graph}");
        }
    }
    quads.extend(exchange.receive_as(|OutputMark(quad)| quad)?);
    task.view(quads, |view| Ok(check_graphs(view.snapshot, task.job)?))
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
