//! Writes the result as N-Quads. Each line goes to the part that it hashes to, so none is written twice.

use crate::exchange::Exchange;
use crate::messages::{Claimed, Line};
use crate::scope::hashed;
use crate::task::Task;
use anyhow::Result;
use oxigraph::model::{NamedNode, Triple};
use relweave_plugin::format;
use relweave_plugin::stages::{Node, SupportKind, graphs_for, output_mark};
use relweave_plugin::terms::rw;
use rustc_hash::{FxHashMap, FxHashSet};

const LINES_PER_FRAME: usize = 10_000;

/// The lines of a provenance node, and of the nodes below it that are not among those `seen`.
pub fn lines<'a>(node: &'a Node, seen: &mut FxHashSet<&'a NamedNode>) -> Vec<String> {
    let mut quads = Vec::new();
    node.quads(seen, &mut quads);
    quads.iter().map(|quad| format!("{quad} .\n")).collect()
}

pub fn send_line(exchange: &Exchange, line: String) -> Result<()> {
    exchange.send(hashed(&line), Line(line))
}

/// Sends the record of the job's output graph, which it owns even if it finds no fact.
pub fn send_output_mark(task: &Task, exchange: &Exchange) -> Result<()> {
    if let Some(graph) = task.job.output_graph() {
        send_line(exchange, format!("{} .\n", output_mark(graph)))?;
        send_line(exchange, format!("{} .\n", format::mark()))?;
    }
    Ok(())
}

/// Sends a fact or a candidate, with the nodes of its support that are not among those `seen`.
pub fn send_support<'a>(
    exchange: &Exchange,
    triple: &Triple,
    kind: SupportKind,
    support: &'a Node,
    seen: &mut FxHashSet<&'a NamedNode>,
) -> Result<()> {
    if seen.is_empty() {
        send_line(exchange, format!("{} .\n", format::mark()))?;
    }
    let triple = triple.to_string();
    exchange.send(hashed(&triple), Claimed(triple, kind))?;
    let mut lines = lines(support, seen).into_iter();
    lines.try_for_each(|line| send_line(exchange, line))
}

/// Writes the part's lines, sorted and each once. A triple's supports decide which graph it is in.
pub fn write_lines(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let mut supports = FxHashMap::<String, Vec<_>>::default();
    for Claimed(triple, kind) in exchange.receive()? {
        let support = (kind, task.job.facts_graph().into_owned());
        supports.entry(triple).or_default().push(support);
    }
    let mut lines = exchange.receive_as(|Line(line)| line)?;
    for (triple, supports) in supports {
        for graph in graphs_for(&supports) {
            exchange.tally.candidates += usize::from(graph == rw::CANDIDATES);
            exchange.tally.facts += usize::from(graph != rw::CANDIDATES);
            lines.push(format!("{triple} {graph} .\n"));
        }
    }
    lines.sort_unstable();
    lines.dedup();
    let mut frames = lines.chunks(LINES_PER_FRAME);
    frames.try_for_each(|lines| exchange.write_frame(task.part as u32, lines.concat().into_bytes()))
}
