//! One file for each command. `serve` is in `server/`.

pub mod backup;
pub mod cluster;
pub mod completions;
pub mod dump;
pub mod enrich;
pub mod explain;
pub mod load;
pub mod query;
pub mod relations;
pub mod rules;
pub mod setup;
mod sparql_input;
pub mod update;
