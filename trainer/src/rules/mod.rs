//! Learning LogiRE's rules and their weights.

pub mod beside_text;
pub mod caution;
pub mod em;
mod fitted;
mod generator;
pub mod given;
mod implications;
mod logistic;
pub mod mining;

pub use implications::Implications;
