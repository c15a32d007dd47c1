//! Writes the result as N-Quads. Each line goes to the part that it hashes to, so none is written twice.

use crate::exchange::Exchange;
use crate::messages::{Claimed, Line};
use crate::scope::hashed;
use crate::task::Task;
use anyhow::Result;
use oxigraph::model::{NamedNode, Triple};
use relweave_plugin::format;
use relweave_plugin::stages::{Node, Standing};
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

/// Sends a fact or a candidate, with the nodes of its support that are not among those `seen`.
pub fn send_support<'a>(
    exchange: &Exchange,
    triple: &Triple,
    support: &'a Node,
    seen: &mut FxHashSet<&'a NamedNode>,
) -> Result<()> {
    if seen.is_empty() {
        send_line(exchange, format!("{} .\n", format::mark()))?;
    }
    let (triple, standing) = (triple.to_string(), Standing::of_support(support));
    exchange.send(hashed(&triple), Claimed(triple, standing == Standing::Fact))?;
    let mut lines = lines(support, seen).into_iter();
    lines.try_for_each(|line| send_line(exchange, line))
}

/// Writes the part's lines, sorted and each once. A triple that is a fact is not also a candidate.
pub fn write_lines(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let mut claims = FxHashMap::<String, bool>::default();
    for Claimed(triple, is_fact) in exchange.receive()? {
        *claims.entry(triple).or_default() |= is_fact;
    }
    let mut lines = exchange.receive_as(|Line(line)| line)?;
    for (triple, is_fact) in claims {
        let (standing, count) = match is_fact {
            true => (Standing::Fact, &mut exchange.tally.facts),
            false => (Standing::Candidate, &mut exchange.tally.candidates),
        };
        *count += 1;
        lines.push(format!("{triple} {} .\n", standing.graph()));
    }
    lines.sort_unstable();
    lines.dedup();
    let mut frames = lines.chunks(LINES_PER_FRAME);
    frames.try_for_each(|lines| exchange.write_frame(task.part as u32, lines.concat().into_bytes()))
}
