//! Plain SPARQL: parsing it within the limits, analysing and rewriting its algebra, and evaluating
//! it so that it can be stopped. Nothing here runs the model; `sparql/` does that.

pub mod checkpoints;
pub mod evaluation;
pub mod expressions;
pub mod footprint;
pub mod merge;
pub mod order;
pub mod rewrite;
pub mod size;
pub mod syntax;
pub mod transfers;
pub mod update_scope;
