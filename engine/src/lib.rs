//! Extracts facts, each with its evidence, from text. The entry point is [`Engine`].
//!
//! The engine does not depend on a store, and does no training. Each stage is a module: [`link`] →
//! [`plan`] → [`encode`] → [`reason`] → [`rules`].

pub mod corpus;
pub mod describe;
pub mod encode;
mod error;
pub mod link;
pub mod model;
pub mod network;
mod pipeline;
pub mod plan;
mod progress;
mod reading;
pub mod reason;
mod relation;
pub mod renumber;
mod request;
pub mod rules;
pub mod runtime;
mod scored_triple;

pub use error::{Error, ModelError};
pub use model::Model;
pub use pipeline::{Engine, Extraction};
pub use progress::{Progress, Stage};
pub use reading::{ReadPair, Reading};
pub use request::Request;
pub use runtime::Device;

pub fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
