#![doc = include_str!("../README.md")]

mod additions;
mod algebra;
#[doc(hidden)]
pub mod arguments;
mod caches;
mod change;
mod described;
mod error;
mod explain;
pub mod format;
mod graph;
mod hash;
mod job;
mod jobs;
pub mod limits;
mod listing;
mod models;
mod notices;
mod plugin;
mod prepared;
#[doc(hidden)]
pub mod prose;
mod read;
mod run;
mod schema;
#[doc(hidden)]
pub mod scratch;
mod shared;
mod sparql;
#[doc(hidden)]
pub mod stages;
mod store_writer;
mod summary;
pub mod terms;
#[doc(hidden)]
pub mod training;
mod watchdog;
mod worker;
mod write;

pub use additions::Additions;
pub use algebra::evaluation::check_query;
pub use change::Change;
pub use error::{Error, Result};
pub use explain::{Explanation, explain};
pub use graph::entities::value_literal;
pub use job::{Argument, Job, JobOption};
pub use jobs::Ended;
pub use listing::{ListedProperty, Understood};
#[doc(hidden)]
pub use notices::counted;
pub use notices::{Notice, Notices};
pub use plugin::{Relweave, Settings};
pub use relweave_engine::{Device, Model, Progress, Stage};
pub use schema::{Obstacle, Vocabulary};
pub use sparql::SparqlOptions;
pub use summary::Summary;
pub use worker::Worker;
