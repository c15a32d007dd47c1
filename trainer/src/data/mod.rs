//! Data sets in files and stores, and the samples that training makes of their articles.

mod article;
pub mod codred;
pub mod denial;
mod docred;
mod excerpt;
mod files;
mod graph;
mod names;
mod passage;
pub mod relations;
mod sample;
mod slots;
mod splits;
#[cfg(test)]
mod tests;
mod variation;
mod wordings;
mod written;

pub use article::{Article, Class, Edit, Entity, Label};
pub use excerpt::Excerpts;
pub use graph::Graph;
pub use names::RareNames;
pub use sample::Sample;
pub use splits::{ArticleFiles, Splits, labelled_articles};
pub use variation::Variation;
pub use written::{BETWEEN_ITEMS, Written};
