//! Reads training data from files and stores, and augments it.
//!
//! An [`Article`] is one labelled text. A [`Variation`] says how it is cut and which mentions it
//! keeps. A [`Sample`] puts several articles together into a small corpus, from which one training
//! example is made.

mod article;
mod catalogue;
pub mod codred;
pub mod denial;
mod described_dev;
mod docred;
mod excerpt;
mod files;
mod graph;
mod names;
mod passage;
pub mod relations;
mod sample;
mod sentences;
mod slots;
mod splits;
#[cfg(test)]
mod tests;
mod variation;
mod wordings;
mod written;

pub use crate::class::Class;
pub use article::{Article, Edit, Entity, Label};
pub use catalogue::Catalogue;
pub use described_dev::DescribedDev;
pub use excerpt::Excerpts;
pub use graph::Graph;
pub use names::RareNames;
pub use sample::Sample;
pub use sentences::Sentences;
pub use splits::{ArticleFiles, Splits, labelled_articles};
pub use variation::Variation;
pub use written::{BETWEEN_ITEMS, Written};
