//! Ways to look at a store snapshot, which the schema, the read stage and the write stage share.

pub mod aliases;
pub mod entities;
pub mod graph_reader;
pub mod language;
pub mod names;
pub mod needs;
pub mod output_graphs;
#[cfg(test)]
pub mod samples;
pub mod view;
