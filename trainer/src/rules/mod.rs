//! Learning LogiRE's rules and their weights.

pub mod beside_text;
pub mod caution;
pub mod command;
pub mod em;
mod generator;
mod logistic;
pub mod mining;
