//! Learns LogiRE's rules and their weights. [`relweave_engine::rules`] defines the terms.
//!
//! [`crate::mining`] counts how often each body predicts each relation, and `em` chooses rules from those
//! counts. A rule then gets three kinds of weight: for pairs that were not read (`standalone`), for
//! pairs that were (`text_weights`), and for chains of the user's own triples (`known_weights`).

pub mod em;
mod generator;
pub mod known_weights;
mod logistic;
mod relation_fit;
pub mod standalone;
pub mod text_weights;
