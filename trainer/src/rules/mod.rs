//! Learning LogiRE's rules and their weights.

pub mod beside_text;
pub mod caution;
pub mod em;
mod fitted;
mod generator;
mod logistic;
pub mod mining;
