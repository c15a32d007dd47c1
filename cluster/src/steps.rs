//! The steps of a divided job, in order.

use super::post::Post;
use super::{Task, annotations, directory, documents, graph, plan, premises, reason, rules};
use super::{aliases, schema, shards, write};
use anyhow::Result;

pub struct Step {
    pub name: &'static str,
    /// The names of the steps whose frames it needs, with spaces between. `input` is [`Task::scatter`].
    pub reads: &'static str,
    pub(super) run: fn(&Task, &mut Post) -> Result<()>,
}

macro_rules! steps {
    ($($name:literal reads $reads:literal: $run:expr,)*) => {
        &[$(Step { name: $name, reads: $reads, run: $run }),*]
    };
}

/// The frames of the last one are N-Quads.
pub const STEPS: &[Step] = steps![
    // Read.
    "aliases" reads "input": aliases::send_names,
    "schema" reads "input aliases": schema::share,
    "graph" reads "input schema": |task, post| {
        annotations::forward(task, post)?;
        graph::survey(task, post)
    },
    "select" reads "input schema graph": documents::select,
    "describe-1" reads "input select": shards::describe,
    "follow" reads "schema select describe-1": documents::follow,
    "describe-2" reads "input follow": shards::describe,
    // Link and plan.
    "link" reads "schema graph select describe-1 describe-2": documents::link,
    "look-up-1" reads "schema graph link": directory::answer,
    "widen" reads "schema graph link look-up-1": plan::widen,
    "look-up-2" reads "graph link widen": directory::answer_more,
    "plan" reads "schema graph link look-up-1 widen look-up-2": plan::plan,
    "surround" reads "look-up-1 plan": plan::surround,
    "choose" reads "plan surround": reason::choose,
    // Encode and reason.
    "encode" reads "link choose": reason::encode,
    "score" reads "schema graph look-up-1 choose encode": reason::score,
    // Apply rules.
    "near-1" reads "score": premises::spread,
    "near-2" reads "score near-1": premises::spread,
    "near-3" reads "score near-1 near-2": premises::announce,
    "reach-1" reads "score near-1 near-2 near-3": |task, post| rules::reach(task, post, 0),
    "ways-1" reads "score reach-1": premises::answer,
    "reach-2" reads "score near-1 near-2 near-3 ways-1": |task, post| rules::reach(task, post, 1),
    "ways-2" reads "score reach-2": premises::answer,
    "reach-3" reads "score near-1 near-2 near-3 ways-1 ways-2": |task, post| rules::reach(task, post, 2),
    "ways-3" reads "score reach-3": premises::answer,
    "trace" reads "score near-1 near-2 near-3 ways-1 ways-2 ways-3": rules::trace,
    "conclude" reads "schema score near-1 near-2 near-3 ways-1 ways-2 trace": rules::conclude,
    // Write.
    "quote" reads "select link conclude": write::quote,
    "supports" reads "schema conclude quote": write::supports,
    "write" reads "schema supports": write::lines,
];
